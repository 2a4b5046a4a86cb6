import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;

/** A service to attach to. It does what each line of its input says, and answers with a line. */
public class Resident {
    static final int BYTES = 1024;
    static final int LENGTH = Truth.lengthFor(BYTES);
    static final List<byte[]> KEPT = new ArrayList<>();

    static void early(long count) {
        for (long i = 0; i < count; i++) {
            Truth.sink = new byte[LENGTH];
        }
    }

    static void late(long count) {
        for (long i = 0; i < count; i++) {
            Truth.sink = new byte[LENGTH];
        }
    }

    static void keep(long count) {
        for (long i = 0; i < count; i++) {
            KEPT.add(new byte[LENGTH]);
        }
    }

    /** Allocates under a stack that spells out the number's lowest bits. */
    static void branch(long number, int bits) {
        if (bits == 0) {
            Truth.sink = new byte[LENGTH];
        } else if ((number & 1) == 0) {
            branch(number >> 1, bits - 1);
        } else {
            branch(number >> 1, bits - 1);
        }
    }

    interface Step {
        void run() throws InterruptedException;
    }

    static void repeat(String name, Step step) {
        Runnable loop = () -> {
            try {
                while (true) {
                    step.run();
                }
            } catch (InterruptedException interrupted) {
                throw new IllegalStateException(interrupted);
            }
        };
        Thread thread = new Thread(loop, name);
        thread.setDaemon(true);
        thread.start();
    }

    static Object obey(String verb, String argument) throws ReflectiveOperationException {
        switch (verb) {
            case "early":
                early(Long.parseLong(argument));
                break;
            case "late":
                late(Long.parseLong(argument));
                break;
            case "keep":
                keep(Long.parseLong(argument));
                break;
            case "idle":
                for (int i = 0; i < Integer.parseInt(argument); i++) {
                    repeat("idle", () -> Thread.sleep(Long.MAX_VALUE));
                }
                break;
            case "drop":
                KEPT.clear();
                break;
            case "branch":
                for (long i = Long.parseLong(argument); i > 0; i--) {
                    branch(i * 0x9E3779B9L, 24);
                }
                break;
            case "api":
                Class.forName("jtally.Tally").getMethod("start", String.class).invoke(null, argument);
                break;
            case "rename":
                Thread.currentThread().setName(argument);
                break;
            case "steady":
                repeat(argument, () -> {
                    late(1024);
                    Thread.sleep(10);
                });
                break;
            case "churn":
                repeat("churn", () -> {
                    Thread brief = new Thread(() -> early(16));
                    brief.start();
                    brief.join();
                });
                break;
            default:
                throw new IllegalArgumentException(verb);
        }
        return null; // which makes it a Callable
    }

    public static void main(String[] unused) throws Exception {
        ExecutorService worker = Executors.newSingleThreadExecutor(task -> new Thread(task, "old"));
        worker.submit(() -> early(1)).get();
        System.out.println("done");
        BufferedReader input = new BufferedReader(new InputStreamReader(System.in, "UTF-8"));
        for (String line; (line = input.readLine()) != null; ) {
            String[] words = (line + " ").split(" ", 2);
            worker.submit(() -> obey(words[0], words[1].stripTrailing())).get();
            System.out.println("done");
        }
        worker.shutdown();
    }
}
