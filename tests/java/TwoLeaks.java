/**
 * Usage: TwoLeaks MIB EARLY_SIZE LATE_SIZE N
 *
 * <p>Leaks that much early and again late, with garbage after every Nth object.
 */
public final class TwoLeaks {
    private static byte[][] early;
    private static byte[][] late;
    private static int garbageEvery;

    private TwoLeaks() {}

    private static void leakEarly(int size) {
        for (int i = 0; i < early.length; i++) {
            early[i] = new byte[Truth.lengthFor(size)];
            Heap.churn(i % garbageEvery == 0 ? size : 0);
        }
    }

    private static void leakLate(int size) {
        for (int i = 0; i < late.length; i++) {
            late[i] = new byte[Truth.lengthFor(size)];
            Heap.churn(i % garbageEvery == 0 ? size : 0);
        }
    }

    public static void main(String[] arguments) {
        long bytes = Long.parseLong(arguments[0]) * Heap.MIB;
        int earlySize = Integer.parseInt(arguments[1]);
        int lateSize = Integer.parseInt(arguments[2]);
        garbageEvery = Integer.parseInt(arguments[3]);
        early = new byte[(int) (bytes / earlySize)][];
        late = new byte[(int) (bytes / lateSize)][];
        // Loading these classes keeps a few small arrays, which must not pass for the leak's.
        Heap.churn(Truth.lengthFor(lateSize));
        leakEarly(earlySize);
        leakLate(lateSize);
        Heap.collect();
        Heap.churn(16 * Heap.MIB);
    }
}
