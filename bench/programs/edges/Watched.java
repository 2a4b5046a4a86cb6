import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;

/**
 * Usage: Watched STACKS. Answers each line of input with one line. For "fill" it allocates once
 * under each stack. For "watch" it allocates until the next line, which it answers with the longest
 * gap between two allocations, in nanoseconds.
 */
public final class Watched {
    /** Little enough garbage that no collection falls into a watch. */
    private static final long PACE_NANOS = 20_000;
    private static final int OBJECT_BYTES = 512;
    static volatile Object sink;
    private static volatile boolean isWatching;
    private static volatile long longestNanos;

    public static void main(String[] arguments) throws IOException, InterruptedException {
        BufferedReader input = new BufferedReader(new InputStreamReader(System.in));
        for (String line; (line = input.readLine()) != null; ) {
            if (line.equals("fill")) {
                Distinct.allocate(Integer.parseInt(arguments[0]));
            } else {
                watchUntilNextLine(input);
            }
            System.out.println(longestNanos);
        }
    }

    private static void watchUntilNextLine(BufferedReader input)
            throws IOException, InterruptedException {
        System.gc();
        isWatching = true;
        Thread allocator = new Thread(Watched::allocateSteadily);
        allocator.start();
        input.readLine();
        isWatching = false;
        allocator.join();
    }

    private static void allocateSteadily() {
        System.out.println(0);
        long longest = 0;
        for (long before = System.nanoTime(), due = before; isWatching; ) {
            if (before >= due) {
                sink = new byte[OBJECT_BYTES];
                due = before + PACE_NANOS;
            }
            long now = System.nanoTime();
            longest = Math.max(longest, now - before);
            before = now;
        }
        longestNanos = longest;
    }
}
