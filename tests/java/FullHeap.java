/**
 * Usage: FullHeap [MEBIBYTES]. Leaks as fast as it can until the heap is full, and keeps it so. With
 * an argument, the whole heap is collected once, when that much has been leaked.
 */
public final class FullHeap {
    private static Object[] chain;

    private FullHeap() {}

    private static void leak() {
        chain = new Object[] {chain, new long[Heap.KIB]};
    }

    public static void main(String[] arguments) {
        long collectAt = arguments.length > 0 ? Long.parseLong(arguments[0]) * Heap.MIB : -1;
        for (long leaked = 0; ; leaked += Long.BYTES * Heap.KIB) {
            if (leaked == collectAt) {
                Heap.collect();
            }
            leak();
            Heap.churn(8 * Heap.KIB);
        }
    }
}
