import java.util.Random;

/** Storms in native code; tests/native/chaos_storms.c has the other half. */
final class NativeStorms {
    private static final boolean HAS_HANDLER = !Chaos.setting("handler").equals("none");
    private static final boolean CHILDREN_EXIT = Chaos.isSet("childrenExit");
    private static Object nothing;

    private NativeStorms() {}

    @SuppressWarnings("restricted")
    static void load() {
        for (String library : Chaos.setting("libraries").split(",")) {
            System.load(library);
        }
    }

    /** False when the JVM refuses. */
    static native boolean redefine(Class<?> type, byte[] bytes);

    static native void retransform(Class<?> type);

    static native void callBack(Runnable work);

    /** On native threads, each of which attaches and detaches several times. */
    static native void runAttached(Runnable work, int threads);

    static native long processCpuNanos();

    static native void exit(int status);

    static native void installHandler();

    /** Native threads spin in malloc, while others load, run and unload the library. */
    private static native void churnLibrary(String path);

    /** Whether the child ended as told: by exit, or else by _exit. */
    private static native boolean fork(boolean runsExitHandlers);

    /** Whether the handler, if there is one yet, got the fault that was meant for it. */
    private static native boolean provokeHandler();

    static void libraries(Random random) {
        churnLibrary(Chaos.setting("plugin"));
    }

    /** Compiled code finds a null reference by faulting, so the JVM's handler must hear of it. */
    static void faults(Random random) {
        int caught = 0;
        for (int i = 0; i < 5_000; i++) {
            try {
                Truth.sink = (i % 1_000 == 0 ? nothing : random).getClass();
            } catch (NullPointerException expected) {
                caught++;
            }
        }
        Storm.expect(caught == 5, "each null reference throws");
        for (int i = 0; HAS_HANDLER && i < 200; i++) {
            Storm.expect(provokeHandler(), "another library's handler gets its faults");
        }
    }

    static void wild(Random random) {
        NativeWork.spinWildly();
    }

    static void forks(Random random) throws InterruptedException {
        Storm.expect(fork(CHILDREN_EXIT && random.nextBoolean()), "a forked child can exit");
        Thread.sleep(random.nextInt(300));
    }
}
