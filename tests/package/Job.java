import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Random;
import java.util.zip.Deflater;
import jtally.Scope;
import jtally.Tally;

/**
 * Usage: Job [FILE]. Keeps 64 MiB, compresses, and ends when its input does. With a file, it
 * records itself into that.
 */
public final class Job {
    private static final byte[][] KEPT = new byte[1024][];
    private static final long CPU_NANOS = 300_000_000;

    private static void keep() {
        for (int i = 0; i < KEPT.length; i++) {
            KEPT[i] = new byte[(64 << 10) - 16];
        }
    }

    private static void compress(Scope scope) {
        byte[] input = new byte[1 << 18];
        byte[] output = new byte[2 * input.length];
        new Random(1).nextBytes(input);
        Deflater deflater = new Deflater();
        while (scope.cpuNanos() < CPU_NANOS) {
            deflater.reset();
            deflater.setInput(input);
            deflater.finish();
            deflater.deflate(output);
        }
    }

    public static void main(String[] arguments) throws Exception {
        if (arguments.length > 0) {
            Tally.start("alloc=4k,file=" + arguments[0]);
        }
        try (Scope scope = Tally.scope("step", "keep")) {
            keep();
            System.out.println("kept " + scope.allocatedBytes());
        }
        try (Scope scope = Tally.scope("step", "compress")) {
            compress(scope);
        }
        System.gc();
        Files.write(Path.of("maps"), Files.readAllBytes(Path.of("/proc/self/maps")));
        System.in.read();
    }
}
