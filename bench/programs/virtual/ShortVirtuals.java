import java.util.concurrent.Semaphore;

/** Usage: ShortVirtuals THREADS. Each allocates a little, yields once, and ends. */
public final class ShortVirtuals {
    private static final int AT_ONCE = 1000;
    static volatile Object sink;

    public static void main(String[] arguments) throws InterruptedException {
        Semaphore room = new Semaphore(AT_ONCE);
        for (int i = Integer.parseInt(arguments[0]); i > 0; i--) {
            room.acquire();
            Thread.startVirtualThread(() -> {
                sink = new byte[200];
                Thread.yield();
                room.release();
            });
        }
        room.acquire(AT_ONCE);
    }
}
