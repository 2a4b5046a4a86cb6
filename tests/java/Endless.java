import java.lang.reflect.Method;
import java.nio.charset.StandardCharsets;
import java.util.Set;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Supplier;

/**
 * Never repeats itself. Usage: ROUNDS SECONDS KIND... The rounds are spread over that time, and each
 * does some of every kind of work that is named. In the last tenth, one new site is heavy.
 */
public final class Endless {
    private static final int BYTES = 1024;
    private static final int LENGTH = Truth.lengthFor(BYTES);
    private static final int STACKS_PER_ROUND = 128;
    private static final int LATE_ARRAYS_PER_ROUND = 256;
    private static final int CLASS_NAME_OFFSET = 13;
    private static final Object[] KEPT = new Object[1 << 16];
    private static final AtomicLong ENDED_BYTES = new AtomicLong();
    private static int keptCount;

    private Endless() {}

    private static final class Loader extends ClassLoader {
        Class<?> define(byte[] bytes) {
            return defineClass(null, bytes, 0, bytes.length);
        }
    }

    private static void keep(Object object) {
        KEPT[keptCount++ & (KEPT.length - 1)] = object;
    }

    private static void allocate(int count) {
        for (int i = 0; i < count; i++) {
            keep(new byte[LENGTH]);
        }
    }

    /** Allocates under a stack that spells out the number's lowest bits. */
    private static void branch(long number, int bits) {
        if (bits == 0) {
            allocate(1);
        } else if ((number & 1) == 0) {
            branch(number >> 1, bits - 1);
        } else {
            branch(number >> 1, bits - 1);
        }
    }

    private static void late() {
        for (int i = 0; i < LATE_ARRAYS_PER_ROUND; i++) {
            Truth.sink = new byte[LENGTH];
        }
    }

    /** Has no digits, so it belongs to no pool. */
    private static String word(int number) {
        StringBuilder word = new StringBuilder();
        Integer.toString(number).chars().forEach(digit -> word.append((char) (digit - '0' + 'a')));
        return word.toString();
    }

    private static void runThread(int round) throws InterruptedException {
        Runnable work = () -> {
            allocate(32);
            ENDED_BYTES.addAndGet(Truth.allocatedBytes());
        };
        Thread thread = new Thread(work, round % 2 == 0 ? "job-" + round : "task-" + word(round));
        thread.start();
        thread.join();
    }

    private static void runClass(int round) throws Exception {
        byte[] bytes = ClassChurn.classFile((BYTES - 16) / 8);
        byte[] name = String.format("C%011d", round).getBytes(StandardCharsets.US_ASCII);
        System.arraycopy(name, 0, bytes, CLASS_NAME_OFFSET, name.length);
        Supplier<?> loaded = (Supplier<?>) new Loader().define(bytes).getConstructor().newInstance();
        for (int i = 0; i < 12; i++) {
            keep(loaded.get());
        }
    }

    /** This needs jtally.jar, which the other kinds do without. */
    private static void runScope(int round) throws Exception {
        Method open = Class.forName("jtally.Tally").getMethod("scope", String.class, String.class);
        AutoCloseable scope = (AutoCloseable) open.invoke(null, "request", word(round));
        allocate(32);
        scope.close();
    }

    public static void main(String[] arguments) throws Exception {
        int rounds = Integer.parseInt(arguments[0]);
        double nanosPerRound = Double.parseDouble(arguments[1]) * 1e9 / rounds;
        Set<String> kinds = Set.of(arguments);
        long start = System.nanoTime();
        for (int round = 0; round < rounds; round++) {
            long earlyMillis = (start + (long) (round * nanosPerRound) - System.nanoTime()) / 1_000_000;
            if (earlyMillis > 0) {
                Thread.sleep(earlyMillis);
            }
            for (int i = 0; kinds.contains("stacks") && i < STACKS_PER_ROUND; i++) {
                branch(((long) round * STACKS_PER_ROUND + i) * 0x9E3779B97F4A7C15L, 40);
            }
            if (kinds.contains("threads")) {
                runThread(round);
            }
            if (kinds.contains("classes")) {
                runClass(round);
            }
            if (kinds.contains("labels")) {
                runScope(round);
            }
            if (round >= rounds - rounds / 10) {
                late();
            }
        }
        Truth.state("late", (long) (rounds / 10) * LATE_ARRAYS_PER_ROUND * BYTES);
        Truth.state("allocated", Truth.allocatedBytes() + ENDED_BYTES.get());
        Truth.write();
    }
}
