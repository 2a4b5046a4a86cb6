import java.util.concurrent.Semaphore;

/** Usage: Crowd THREADS MEBIBYTES. The threads take turns to allocate 256 KiB each. */
public final class Crowd {
    private static final int TURNS_PER_MEBIBYTE = 4;
    static volatile Object sink;

    public static void main(String[] arguments) throws InterruptedException {
        Semaphore[] batons = new Semaphore[Integer.parseInt(arguments[0])];
        Semaphore done = new Semaphore(0);
        for (int i = 0; i < batons.length; i++) {
            Semaphore baton = batons[i] = new Semaphore(0);
            Thread thread = new Thread(null, () -> {
                for (;; done.release()) {
                    baton.acquireUninterruptibly();
                    allocate(20);
                }
            }, "worker-" + i, 256 << 10);
            thread.setDaemon(true);
            thread.start();
        }
        for (int turn = 0; turn < Integer.parseInt(arguments[1]) * TURNS_PER_MEBIBYTE; turn++) {
            batons[turn % batons.length].release();
            done.acquire();
        }
    }

    private static void allocate(int depth) {
        if (depth > 0) {
            allocate(depth - 1);
            return;
        }
        for (int i = 0; i < 256; i++) {
            sink = new byte[1008];
        }
    }
}
