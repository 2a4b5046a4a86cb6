import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.util.Random;

/** Threads that run one after another, and state what the JVM and the kernel counted for them. */
final class Witness extends Thread {
    private static int count;

    private long bytes;
    private long cpuNanos;

    private Witness() {
        super("witness-".concat(Integer.toString(count++)));
    }

    static void testify(Random random) throws InterruptedException, IOException {
        Witness witness = new Witness();
        witness.start();
        witness.join();
        if (witness.cpuNanos > 0) {
            Chaos.tell("witness", witness.getName(), witness.bytes, witness.cpuNanos);
        }
        Thread.sleep(random.nextInt(100));
    }

    @Override
    public void run() {
        outer();
        bytes = Truth.allocatedBytes();
        cpuNanos = ManagementFactory.getThreadMXBean().getCurrentThreadCpuTime();
    }

    private static void outer() {
        for (int i = 0; i < 4_000; i++) {
            inner(i);
        }
    }

    private static void inner(int size) {
        Truth.sink = new short[size % 512];
    }
}
