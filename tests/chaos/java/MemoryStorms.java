import java.util.Random;

/** Storms that use up the stack and the heap. */
final class MemoryStorms {
    /** Of heap, code cache or file descriptors. */
    static volatile boolean hasRunOut = Chaos.isSet("fewDescriptors");

    private static final int DEEP_FRAMES = 5_000;
    private static final Object[] KEPT = new Object[512];
    private static final Runnable PLUNGE_NATIVELY = MemoryStorms::plungeNatively;
    private static final Object FILLING = new Object();
    private static final boolean FILLS_HEAP = Chaos.isSet("fills");
    private static final boolean REFUSES_ARRAYS = Chaos.isSet("refusesArrays");
    private static volatile boolean isEnding;

    private MemoryStorms() {}

    static boolean mayRunOut() {
        return FILLS_HEAP || hasRunOut;
    }

    static void overflow(Random random) throws InterruptedException {
        Runnable plunge = random.nextBoolean() ? MemoryStorms::plunge : PLUNGE_NATIVELY;
        Thread thread = new Thread(null, () -> {
            try {
                plunge.run();
            } catch (StackOverflowError expected) {
                ThreadStorms.work();
            }
        }, "overflowing", (256 + random.nextInt(256)) << 10);
        thread.start();
        thread.join();
        Thread.sleep(random.nextInt(50));
    }

    private static void plunge() {
        Truth.sink = new Object();
        plunge();
    }

    private static void plungeNatively() {
        Truth.sink = new byte[200];
        NativeStorms.callBack(PLUNGE_NATIVELY);
    }

    static void deep(Random random) {
        Storm.expect(descend(DEEP_FRAMES) == DEEP_FRAMES, "every frame returns");
    }

    private static int descend(int depth) {
        if (depth > 0) {
            return descend(depth - 1) + 1;
        }
        for (int i = 0; i < 10; i++) {
            ThreadStorms.work();
        }
        return 0;
    }

    /** Of all sizes and lifetimes. */
    static void garbage(Random random) {
        for (int i = 0; i < 100; i++) {
            KEPT[random.nextInt(KEPT.length)] = new byte[random.nextInt(1 << random.nextInt(19))];
        }
    }

    static void exhaust(Random random) throws InterruptedException {
        Thread.sleep(random.nextInt(isEnding ? 100 : 2_000));
        try {
            Truth.sink = new long[Integer.MAX_VALUE - random.nextInt(REFUSES_ARRAYS ? 16 : 1)];
        } catch (OutOfMemoryError expected) {
            ThreadStorms.work();
        }
        synchronized (FILLING) {
            if (FILLS_HEAP && !isEnding && Chaos.STORMS.stream().allMatch(MemoryStorms::isWarm)) {
                fillHeap();
            }
        }
    }

    /** A class that fails to initialise would silence its storm. */
    private static boolean isWarm(Storm storm) {
        return storm.steps > 0;
    }

    private static void fillHeap() {
        hasRunOut = true;
        Object[] chain = null;
        try {
            while (!isEnding) {
                chain = new Object[] {chain, new byte[64 << 10]};
            }
        } catch (OutOfMemoryError expected) {
            chain = null;
        }
    }

    /** Returns once the heap has room again. */
    static void stopExhausting() {
        isEnding = true;
        synchronized (FILLING) {
            System.gc();
        }
    }
}
