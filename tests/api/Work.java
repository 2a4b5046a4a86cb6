import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.util.concurrent.Callable;

/** Known amounts of work. It holds no string constants, which compiling it would allocate. */
final class Work {
    static final int KIB = 1024;
    static final long MIB = 1L << 20;
    static final long GIB = 1L << 30;
    static final long MILLISECOND = 1_000_000;

    private static final int KIB_LENGTH = Truth.lengthFor(KIB);
    private static final ThreadMXBean THREADS = ManagementFactory.getThreadMXBean();

    interface Step {
        void run() throws Exception;
    }

    private Work() {}

    /** Links what the methods use, so that their first calls allocate no more than later ones. */
    static void prepare() {
        allocate(KIB);
        burn(1);
        Thread.yield();
    }

    /** In objects of 1 KiB. */
    static void allocate(long bytes) {
        for (long done = 0; done < bytes; done += KIB) {
            Truth.sink = new byte[KIB_LENGTH];
        }
    }

    /** Work that a test expects in the profile. */
    static void shown(long bytes, long cpuMillis) {
        allocate(bytes);
        burn(cpuMillis * MILLISECOND);
    }

    /** Work that it does not. */
    static void hidden(long bytes, long cpuMillis) {
        allocate(bytes);
        burn(cpuMillis * MILLISECOND);
    }

    /** A virtual thread has no clock, so it reads that of the only carrier. */
    static volatile Thread carrier;

    @SuppressWarnings("deprecation") // JDK 11 lacks getId's replacement
    static long cpuNanos() {
        return carrier == null
                ? THREADS.getCurrentThreadCpuTime()
                : THREADS.getThreadCpuTime(carrier.getId());
    }

    /** It seldom reads the CPU clock, so that the JDK's classes do not become hot. */
    static void burn(long nanos) {
        long end = nanos == 0 ? 0 : cpuNanos() + nanos;
        for (long left = nanos; left > 0; left = end - cpuNanos()) {
            long start = System.nanoTime();
            while (System.nanoTime() - start < left) {
                for (int i = 0; i < 100; i++) {
                    Truth.sink = null;
                }
            }
        }
    }

    private static volatile boolean held;

    /** Spins until `release`. A loop in a class with strings would allocate once it got hot. */
    static void hold() {
        held = true;
        while (held) {
            Truth.sink = null;
        }
    }

    static void awaitHeld() throws Exception {
        await(() -> held);
    }

    static void release() {
        held = false;
    }

    static Runnable unchecked(Step step) {
        return () -> {
            try {
                step.run();
            } catch (Exception failure) {
                throw new AssertionError(failure);
            }
        };
    }

    static Thread start(String name, Step step) {
        Thread thread = new Thread(unchecked(step), name);
        thread.start();
        return thread;
    }

    static void await(Callable<Boolean> condition) throws Exception {
        while (!condition.call()) {
            Thread.sleep(1);
        }
    }
}
