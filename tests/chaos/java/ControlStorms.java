import java.io.IOException;
import java.util.Random;
import java.util.concurrent.atomic.AtomicInteger;
import jtally.Scope;
import jtally.Tally;

/** Storms that use the Java API, and race each other for the recording. */
final class ControlStorms {
    private static final String[] ENDINGS = {
        ".pb.gz", ".pb.gz", ".pb.gz", ".html", ".jfr", ".collapsed", ".txt", ".json",
    };
    private static final int KEPT_FILES = 3;
    private static final AtomicInteger STARTS = new AtomicInteger();

    private ControlStorms() {}

    private static String path(String stem, int number, String ending) {
        String name = stem.concat(Integer.toString(number)).concat(ending);
        return Chaos.FOLDER.resolve(name).toString();
    }

    static void start() {
        String file = path("started-", STARTS.getAndIncrement(), Chaos.setting("fileEnding"));
        Tally.start(Chaos.setting("options").concat(",file=").concat(file));
    }

    static void dump(Random random) throws InterruptedException {
        String ending = ENDINGS[random.nextInt(ENDINGS.length)];
        try {
            Tally.dump(Chaos.FOLDER.resolve(path("dump-", random.nextInt(KEPT_FILES), ending)));
        } catch (IllegalStateException | IOException failure) {
            Storm.expect(Chaos.isSet("dumpsMayFail"), failure.toString());
        }
        Thread.sleep(100);
    }

    /** Two threads run this. Most recordings are short, and some never take a sample. */
    static void restart(Random random) throws InterruptedException {
        Thread.sleep(random.nextInt(1 << random.nextInt(13)));
        if (random.nextInt(4) > 0) {
            Tally.stop();
        }
        try {
            start();
        } catch (IllegalStateException failure) {
            Storm.expect(failure.getMessage().contains("already recording"), failure.toString());
        }
    }

    static void scopes(Random random) throws InterruptedException {
        try (Scope scope = Tally.scope("tenant", Integer.toString(random.nextInt(50)))) {
            Storm.startDaemon("guest", scope.wrap((Runnable) ThreadStorms::work)).join();
            long before = Tally.allocatedBytes();
            ThreadStorms.work();
            Storm.expect(Tally.allocatedBytes() - before >= 5_000, "the counter counts");
        }
        Tally.assertAllocatesAtMost(1 << 30, ThreadStorms::work);
        Truth.sink = Tally.threadTotals();
    }

    /** Any interval leaves the estimates right. Only this idle thread goes unseen. */
    static void choose(Random random) {
        Storm storm = Chaos.STORMS.get(random.nextInt(Chaos.STORMS.size()));
        Tally.setSamplingInterval(storm, 2048 << random.nextInt(6));
        Tally.setSampling(Thread.currentThread(), random.nextBoolean());
    }
}
