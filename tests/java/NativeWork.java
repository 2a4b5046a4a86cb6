/** Usage: NativeWork LIBRARY MILLIS (frames | profiler) */
public final class NativeWork {
    private static native void spin();

    static native void spinWildly();

    /** The JVM does not know this thread. It spins for that long, and as long again wildly. */
    private static native void runForeignThread(long millis);

    /** Takes SIGPROF, and has the kernel send it for each 10 ms of the process's CPU time. */
    private static native void startProfiler();

    private static native int profilerTicks();

    public static void main(String[] arguments) throws Exception {
        System.load(arguments[0]);
        long millis = Long.parseLong(arguments[1]);
        if (arguments[2].equals("frames")) {
            Cpu.onThread("wild", () -> Cpu.repeat(millis, NativeWork::spinWildly));
            Cpu.onThread("tame", () -> Cpu.repeat(millis, NativeWork::spin));
            runForeignThread(millis);
            return;
        }
        startProfiler();
        Cpu.repeat(millis, Cpu::spin);
        int before = profilerTicks();
        Cpu.onThread("later", () -> Cpu.repeat(millis, Cpu::spin));
        Truth.state("ticks", profilerTicks() - before);
        Truth.write();
    }
}
