import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.locks.LockSupport;

/** Storms of threads that hardly live. */
final class ThreadStorms {
    private static final String[] NAMES = {
        "", "GC Thread#0", "[other]", "a;b c\n\"<d>", "\ud83e\uddf5\ud800", "long ".repeat(100),
    };
    private static final int VIRTUAL_PATIENCE_MILLIS = 500;
    private static final Object MONITOR = new Object();

    private ThreadStorms() {}

    static void platform(Random random) throws InterruptedException {
        List<Thread> threads = new ArrayList<>();
        for (int i = 0; i < 8; i++) {
            String later = NAMES[random.nextInt(NAMES.length)];
            threads.add(Storm.startDaemon("brief-".concat(Integer.toString(i)), () -> {
                work();
                Thread.currentThread().setName(later);
                work();
            }));
        }
        for (Thread thread : threads) {
            thread.join();
        }
    }

    static void virtual(Random random) throws ReflectiveOperationException, InterruptedException {
        if (Runtime.version().feature() < 21) {
            return;
        }
        Method start = Thread.class.getMethod("startVirtualThread", Runnable.class);
        Thread last = null;
        for (int i = 0; i < 30; i++) {
            int depth = random.nextInt(60);
            last = (Thread) start.invoke(null, (Runnable) () -> hop(depth));
            if (i % 4 == 0) {
                last.setName("named virtual");
            }
        }
        // A full heap can make the scheduler lose a task.
        last.join(MemoryStorms.mayRunOut() ? VIRTUAL_PATIENCE_MILLIS : 0);
    }

    /** Leaves its carrier at several depths, pinned and not. */
    private static void hop(int depth) {
        if (depth > 0) {
            hop(depth - 1);
        }
        if (depth % 16 == 0) {
            work();
            Thread.yield();
        } else if (depth == 7) {
            synchronized (MONITOR) {
                LockSupport.parkNanos(1_000);
            }
        }
    }

    static void attached(Random random) {
        NativeStorms.runAttached(ThreadStorms::work, 1 + random.nextInt(4));
    }

    static void work() {
        for (int i = 0; i < 50; i++) {
            Truth.sink = new byte[100];
        }
    }
}
