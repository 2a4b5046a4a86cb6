import java.io.IOException;
import java.nio.file.Path;
import jtally.Scope;
import jtally.Tally;

/**
 * Usage: Starved LIBRARY OPTIONS CYCLES
 *
 * <p>Uses every part of the agent, over and over, while tests/native/chaos_starve.c fails another
 * of its allocations each time. Stops early once there is none left to fail.
 */
public final class Starved {
    private static final String[] ENDINGS = {
        ".pb.gz", ".html", ".jfr", ".collapsed", ".txt", ".json",
    };
    private static final Object[] KEPT = new Object[64];

    private Starved() {}

    /** Whether an allocation has failed since the last call. */
    private static native boolean rearm();

    @SuppressWarnings("restricted")
    public static void main(String[] arguments) throws InterruptedException {
        System.load(arguments[0]);
        for (int cycle = 0; cycle < Integer.parseInt(arguments[2]); cycle++) {
            use(arguments[1], cycle);
            if (!rearm()) {
                break;
            }
        }
        System.out.println("survived");
    }

    private static void use(String options, int cycle) throws InterruptedException {
        try {
            if (!Tally.isRecording()) {
                Tally.start(options + ",file=cycle-" + cycle + ".pb.gz");
            }
            try (Scope scope = Tally.scope("tenant", "number " + cycle % 3)) {
                Thread guest = new Thread(scope.wrap((Runnable) Starved::work), "guest");
                Tally.setSamplingInterval(guest, 512);
                guest.start();
                guest.join();
            }
            Tally.assertAllocatesAtMost(1 << 30, Starved::work);
            Truth.sink = Tally.threadTotals();
            Truth.sink = Tally.totals("tenant");
            System.gc();
            for (String ending : ENDINGS) {
                Tally.dump(Path.of("dump-" + cycle + ending));
            }
        } catch (IOException | IllegalStateException | IllegalArgumentException
                | UnsupportedOperationException | OutOfMemoryError refusal) {
            System.out.println("refused: " + refusal);
        }
        Tally.stop();
    }

    private static void work() {
        for (int i = 0; i < 500; i++) {
            KEPT[i % KEPT.length] = new byte[i];
        }
    }
}
