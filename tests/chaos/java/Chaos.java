import java.io.FileOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import jdk.jfr.Configuration;
import jdk.jfr.Recording;

/**
 * One round: runs the storms together, and ends the JVM while they still blow. System properties
 * named chaos.* say how; tests/chaos/launch.py sets them. What it learns goes to events.txt.
 */
public final class Chaos {
    static final Path FOLDER = Path.of(setting("folder"));
    static final long SEED = Long.parseLong(setting("seed"));
    static final List<Storm> STORMS = new ArrayList<>();

    private static final int TICK_MILLIS = 50;
    private static final int BROKEN_STATUS = 70;
    private static final OutputStream EVENTS = openEvents();

    private Chaos() {}

    static String setting(String name) {
        return System.getProperty("chaos." + name);
    }

    static boolean isSet(String name) {
        return Boolean.parseBoolean(setting(name));
    }

    private static OutputStream openEvents() {
        try {
            return new FileOutputStream(FOLDER.resolve("events.txt").toFile());
        } catch (IOException failure) {
            throw new IllegalStateException(failure);
        }
    }

    static void tell(Object... words) throws IOException {
        StringBuilder line = new StringBuilder();
        for (Object word : words) {
            line.append(word).append(' ');
        }
        EVENTS.write(line.append('\n').toString().getBytes(StandardCharsets.UTF_8));
    }

    /** For what must not happen to a program, whatever watches it. */
    static void fail(Throwable failure) {
        try {
            failure.printStackTrace();
        } finally {
            Runtime.getRuntime().halt(BROKEN_STATUS);
        }
    }

    private static Map<String, Storm.Step> catalogue() {
        Map<String, Storm.Step> steps = new TreeMap<>();
        steps.put("unload", CodeStorms::unload);
        steps.put("redefine", CodeStorms::redefine);
        steps.put("deoptimise", CodeStorms::deoptimise);
        steps.put("calls", CodeStorms::callEveryWay);
        steps.put("platform", ThreadStorms::platform);
        steps.put("virtual", ThreadStorms::virtual);
        steps.put("attached", ThreadStorms::attached);
        steps.put("overflow", MemoryStorms::overflow);
        steps.put("deep", MemoryStorms::deep);
        steps.put("garbage", MemoryStorms::garbage);
        steps.put("exhaust", MemoryStorms::exhaust);
        steps.put("libraries", NativeStorms::libraries);
        steps.put("faults", NativeStorms::faults);
        steps.put("wild", NativeStorms::wild);
        steps.put("fork", NativeStorms::forks);
        steps.put("witness", Witness::testify);
        steps.put("dump", ControlStorms::dump);
        steps.put("scopes", ControlStorms::scopes);
        steps.put("choose", ControlStorms::choose);
        steps.put("restart", ControlStorms::restart);
        return steps;
    }

    public static void main(String[] arguments) throws Exception {
        Thread.setDefaultUncaughtExceptionHandler((thread, failure) -> Storm.judge(failure));
        NativeStorms.load();
        Truth.allocatedBytes();
        // It loads locale data, which fails on JDK 21 if soft references are cleared meanwhile.
        ClassChurn.classFile(1);
        if (isSet("starts")) {
            ControlStorms.start();
        }
        if (isSet("flightRecorder")) {
            Recording recording = new Recording(Configuration.getConfiguration("profile"));
            recording.setToDisk(false);
            recording.start();
        }
        Map<String, Storm.Step> catalogue = catalogue();
        Random random = new Random(SEED);
        for (String name : setting("storms").split(",")) {
            STORMS.add(new Storm(name, catalogue.get(name), random.nextLong()));
        }
        STORMS.forEach(Thread::start);
        tell("running");

        int millis = Integer.parseInt(setting("millis"));
        if (setting("handler").equals("after")) {
            int before = random.nextInt(millis);
            Thread.sleep(before);
            NativeStorms.installHandler();
            millis -= before;
        }
        Thread.sleep(millis);
        MemoryStorms.stopExhausting();
        awaitProgress();
        tell("ending", NativeStorms.processCpuNanos());
        end(setting("ending"), random);
    }

    /** A storm that is stuck keeps the JVM from ending, and so calls the watchdog. */
    private static void awaitProgress() throws InterruptedException, IOException {
        long[] before = STORMS.stream().mapToLong(storm -> storm.steps).toArray();
        for (int i = 0; i < before.length; i++) {
            Storm storm = STORMS.get(i);
            // A full heap can end one outside its handler, and the default handler has judged that.
            while (storm.steps == before[i] && storm.isAlive()) {
                Thread.sleep(TICK_MILLIS);
            }
            tell("steps", storm.getName(), storm.steps);
        }
    }

    private static void end(String ending, Random random) throws InterruptedException {
        Thread.sleep(random.nextInt(100));
        switch (ending) {
            case "return":
                return;
            case "exit":
                new Thread(() -> System.exit(3)).start();
                System.exit(3);
                break;
            case "halt":
                Runtime.getRuntime().halt(4);
                break;
            case "exit-and-halt":
                new Thread(() -> System.exit(4)).start();
                Thread.sleep(random.nextInt(20));
                Runtime.getRuntime().halt(4);
                break;
            case "native-exit":
                NativeStorms.exit(5);
                break;
            case "fork":
                new Thread(() -> System.exit(3)).start();
                while (true) {
                    NativeStorms.forks(random);
                }
            default: // the driver sends a signal
                Thread.sleep(Long.MAX_VALUE);
        }
    }
}
