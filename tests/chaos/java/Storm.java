import java.util.Random;
import java.util.concurrent.locks.LockSupport;

/** A thread that repeats one kind of mischief until the JVM ends. */
final class Storm extends Thread {
    interface Step {
        void run(Random random) throws Throwable;
    }

    private static final int MAX_REST_NANOS = 20_000_000;

    volatile long steps;

    private final Step step;
    private final Random random;

    Storm(String name, Step step, long seed) {
        super("storm-".concat(name));
        this.step = step;
        random = new Random(seed);
        setDaemon(true);
    }

    @Override
    public void run() {
        while (true) {
            try {
                step.run(random);
            } catch (Throwable failure) {
                judge(failure);
            }
            steps++;
            LockSupport.parkNanos(random.nextInt(MAX_REST_NANOS));
        }
    }

    /** A full heap or code cache throws in any thread, and can leave a class unusable for good. */
    static void judge(Throwable failure) {
        if (failure instanceof AssertionError) {
            Chaos.fail(failure);
        }
        for (Throwable cause = failure; cause != null; cause = cause.getCause()) {
            if (cause instanceof VirtualMachineError) {
                MemoryStorms.hasRunOut = true;
            }
        }
        if (!MemoryStorms.hasRunOut) {
            Chaos.fail(failure);
        }
    }

    static void expect(boolean isTrue, String claim) {
        if (!isTrue) {
            throw new AssertionError(claim);
        }
    }

    static Thread startDaemon(String name, Runnable work) {
        Thread thread = new Thread(work, name);
        thread.setDaemon(true);
        thread.start();
        return thread;
    }
}
