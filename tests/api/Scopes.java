import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicLong;
import jtally.Scope;
import jtally.Tally;

/** The counters of scopes, to the byte. */
final class Scopes {
    private Scopes() {}

    /** Even the process's first scope holds nothing of the API's. */
    static void first() {
        Scope scope = Tally.scope("request", "first");
        Check.equal(0, scope.allocatedBytes());
        Work.allocate(Work.MIB);
        Check.equal(Work.MIB, scope.allocatedBytes());
        Check.that(scope.cpuNanos() > 0);
        scope.close();
        Work.allocate(Work.MIB);
        Check.equal(Work.MIB, scope.allocatedBytes());
    }

    static void nested() {
        long cpuBefore = Work.cpuNanos();
        Scope outer = Tally.scope("tenant", "a");
        long before = Tally.allocatedBytes();
        Work.shown(Work.MIB, 5);
        Scope untimed = Tally.scopeWithoutCpu("endpoint", "/");
        Scope inner = Tally.scope("step", "parse");
        Work.shown(2 * Work.MIB, 10);
        inner.close();
        untimed.close();
        Work.shown(4 * Work.MIB, 5);
        long bytes = Tally.allocatedBytes() - before;
        outer.close();
        long cpu = Work.cpuNanos() - cpuBefore;

        Check.equal(2 * Work.MIB, inner.allocatedBytes());
        Check.equal(bytes, outer.allocatedBytes());
        Check.between(20 * Work.MILLISECOND, cpu, outer.cpuNanos());
        Check.between(10 * Work.MILLISECOND, cpu - 10 * Work.MILLISECOND, inner.cpuNanos());
        Check.equal(-1, untimed.cpuNanos());
    }

    static void overThreePoolThreads() throws Exception {
        long readingBytes = -Truth.allocatedBytes() + Truth.allocatedBytes(); // not 0 on JDK 11
        AtomicLong bytes = new AtomicLong();
        AtomicLong cpuInside = new AtomicLong();
        AtomicLong cpuAround = new AtomicLong();
        CountDownLatch together = new CountDownLatch(3);
        Callable<Void> task = () -> {
            long cpu = Work.cpuNanos();
            long before = Truth.allocatedBytes();
            together.countDown();
            together.await();
            Work.shown(32 * Work.MIB, 10);
            bytes.addAndGet(Truth.allocatedBytes() - before + readingBytes);
            cpuInside.addAndGet(Work.cpuNanos() - cpu);
            return null;
        };
        ExecutorService pool = Executors.newFixedThreadPool(3);
        List<Future<?>> results = new ArrayList<>();

        long cpuBefore = Work.cpuNanos();
        Scope request = Tally.scope("request", "1");
        long before = Truth.allocatedBytes();
        Callable<Void> wrapped = request.wrap(task);
        for (int i = 0; i < 3; i++) {
            results.add(pool.submit(() -> {
                Work.allocate(Work.MIB);
                long cpu = Work.cpuNanos();
                wrapped.call();
                return cpuAround.addAndGet(Work.cpuNanos() - cpu);
            }));
        }
        for (Future<?> result : results) {
            result.get();
        }
        bytes.addAndGet(Truth.allocatedBytes() - before + readingBytes);
        request.close();
        cpuAround.addAndGet(Work.cpuNanos() - cpuBefore);
        pool.shutdown();

        Check.equal(bytes.get(), request.allocatedBytes());
        Check.between(cpuInside.get(), cpuAround.get(), request.cpuNanos());
    }

    static void tasksCountForAncestorsAfterClose() throws Exception {
        Scope root = Tally.scope("tenant", "a");
        Scope leaf = Tally.scopeWithoutCpu("endpoint", "/");
        root.close();
        long rootBytes = root.allocatedBytes();
        long rootCpu = root.cpuNanos();

        leaf.wrap(Runnable::run).execute(() -> Work.shown(Work.MIB, 10));
        Check.equal(Work.MIB, leaf.allocatedBytes());
        Check.equal(rootBytes + Work.MIB, root.allocatedBytes());
        Check.that(root.cpuNanos() >= rootCpu + 10 * Work.MILLISECOND);

        // A task opens a scope, leaves it open and fails. That scope's own task runs later.
        Scope[] child = new Scope[1];
        Runnable failing = leaf.wrap((Runnable) () -> {
            child[0] = Tally.scope("step", "left open");
            throw new ArithmeticException("mine");
        });
        Work.start("pool", () -> Check.fails(ArithmeticException.class, "mine", failing::run))
                .join();
        long childBytes = child[0].allocatedBytes();
        long leafBytes = leaf.allocatedBytes();
        rootBytes = root.allocatedBytes();
        child[0].wrap(() -> Work.allocate(Work.MIB)).run();
        Check.equal(childBytes + Work.MIB, child[0].allocatedBytes());
        Check.equal(leafBytes + Work.MIB, leaf.allocatedBytes());
        Check.equal(rootBytes + Work.MIB, root.allocatedBytes());
    }

    static void inlineTaskCountsOnce() {
        Scope stranger = Tally.scopeWithoutCpu("tenant", "stranger");
        stranger.close();
        Runnable task = () -> Work.shown(Work.MIB, 30);
        Runnable strangers = stranger.wrap(task);

        long cpuBefore = Work.cpuNanos();
        Scope scope = Tally.scope("tenant", "host");
        long before = Tally.allocatedBytes();
        scope.wrap(task).run();
        strangers.run();
        long bytes = Tally.allocatedBytes() - before;
        scope.close();
        long cpu = Work.cpuNanos() - cpuBefore;

        Check.equal(Work.MIB, stranger.allocatedBytes());
        Check.equal(bytes - Work.MIB, scope.allocatedBytes());
        Check.between(30 * Work.MILLISECOND, cpu - 30 * Work.MILLISECOND, scope.cpuNanos());
    }

    private static volatile Scope watched;
    private static volatile long started;
    private static volatile long finished;

    static void readWhileOpen() throws Exception {
        Thread owner = Work.start("owner", () -> {
            try (Scope scope = Tally.scope("request", "running")) {
                Work.shown(8 * Work.MIB, 10);
                watched = scope;
                Work.hold();
            }
        });
        Work.awaitHeld();
        Check.equal(8 * Work.MIB, watched.allocatedBytes());
        Check.that(watched.cpuNanos() >= 10 * Work.MILLISECOND);
        Work.release();
        owner.join();
    }

    /** Every reading lies between the work that had finished and the work that had started. */
    static void readWhileTasksEnd() throws Exception {
        Scope scope = Tally.scopeWithoutCpu("request", "busy");
        scope.close();
        Runnable task = scope.wrap(Race::step);
        Race.step();
        started = finished = 0;
        Thread runner = Work.start("runner", () -> {
            for (int i = 0; i < 100_000; i++) {
                task.run();
            }
        });
        while (runner.isAlive()) {
            long least = finished;
            long reading = scope.allocatedBytes();
            Check.between(least, started, reading);
        }
        Check.equal(100_000L * Work.KIB, scope.allocatedBytes());
    }

    private static final class Race {
        static void step() {
            Scopes.started += Work.KIB;
            Work.allocate(Work.KIB);
            Scopes.finished += Work.KIB;
        }
    }
}
