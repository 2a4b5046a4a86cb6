import java.util.Map;
import java.util.concurrent.atomic.AtomicBoolean;
import jtally.Tally;
import jtally.Totals;

/** A thread's own counter, and the snapshot of all of them. */
final class Counters {
    private static volatile long lastReading;

    private Counters() {}

    static void exact() throws Exception {
        Tally.allocatedBytes();
        Tally.takeAllocatedBytes();
        Thread worker = Work.start("worker", Counters::countFromTheFirstCall);
        Work.awaitHeld();
        Check.equal(Truth.allocatedBytes(worker), lastReading);

        Map<Thread, Totals> totals = Tally.threadTotals();
        Check.equal(lastReading, totals.get(worker).allocatedBytes());
        Check.between(20 * Work.MILLISECOND, Long.MAX_VALUE, totals.get(worker).cpuNanos());
        Check.that(totals.containsKey(Thread.currentThread()));
        Work.release();
        worker.join();
        Check.that(!Tally.threadTotals().containsKey(worker));
    }

    private static void countFromTheFirstCall() {
        long first = Tally.allocatedBytes();
        Check.equal(first, Tally.takeAllocatedBytes());
        Check.equal(0, Tally.takeAllocatedBytes());
        for (long bytes = Work.KIB; bytes <= 64 * Work.MIB; bytes *= 4) {
            long before = Tally.allocatedBytes();
            Work.allocate(bytes);
            Check.equal(bytes, Tally.allocatedBytes() - before);
            Check.equal(bytes, Tally.takeAllocatedBytes());
        }
        Truth.sink = new byte[Truth.lengthFor(8 << 20)]; // outside any TLAB
        Check.equal(8 << 20, Tally.takeAllocatedBytes());
        Work.burn(20 * Work.MILLISECOND);
        lastReading = Tally.allocatedBytes();
        Work.hold();
    }

    /** Collections retire and move the TLAB under the reader, interpreted and compiled. */
    static void acrossCollections() throws Exception {
        AtomicBoolean done = new AtomicBoolean();
        Tally.allocatedBytes();
        Thread reader = Work.start("reader", () -> Reader.readUntil(done));
        for (int i = 0; i < 20; i++) {
            System.gc();
            Thread.sleep(2);
        }
        done.set(true);
        reader.join();
    }

    private static final class Reader {
        static void readUntil(AtomicBoolean done) {
            do {
                long before = Tally.allocatedBytes();
                Work.allocate(Work.KIB);
                for (int i = 0; i < 1000; i++) {
                    Check.equal(before + Work.KIB, Tally.allocatedBytes());
                }
            } while (!done.get());
        }
    }
}
