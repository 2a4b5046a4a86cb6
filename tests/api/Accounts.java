import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import jtally.Scope;
import jtally.Tally;
import jtally.Totals;

/** Labels on samples, and the totals of `account=tenant`. */
final class Accounts {
    private Accounts() {}

    static void twoTenants() throws Exception {
        List<Callable<Object>> tasks = new ArrayList<>();
        for (int round = 0; round < 2; round++) {
            tasks.add(request("large", 3));
            tasks.add(request("small", 1));
        }
        long largeBefore = bytesOf("large");
        long smallBefore = bytesOf("small");
        ExecutorService pool = Executors.newFixedThreadPool(2);
        for (Future<Object> result : pool.invokeAll(tasks)) {
            result.get();
        }
        pool.shutdown();
        Check.equal(768 * Work.MIB, bytesOf("large") - largeBefore);
        Check.equal(256 * Work.MIB, bytesOf("small") - smallBefore);
        Tally.totals("tenant").forEach((tenant, totals) -> {
            Check.equal(2, totals.scopes());
            Truth.state(tenant + ".bytes", totals.allocatedBytes());
            Truth.state(tenant + ".cpu", totals.cpuNanos());
        });
    }

    /** The tenant is not the root, so its copy on the pool's thread is not the first frame. */
    private static Callable<Object> request(String name, int weight) {
        Runnable work = () -> {
            long end = Work.cpuNanos() + weight * 250 * Work.MILLISECOND;
            Work.shown(weight * 128 * Work.MIB, 0);
            Work.burn(end - Work.cpuNanos());
        };
        Scope endpoint = Tally.scopeWithoutCpu("endpoint", "/checkout");
        Scope tenant = Tally.scope("tenant", name);
        endpoint.close();
        return Executors.callable(tenant.wrap(work));
    }

    private static long bytesOf(String tenant) {
        return Tally.totals("tenant").get(tenant).allocatedBytes();
    }

    static void eachByteOnce() throws Exception {
        Scope outer = Tally.scope("tenant", "outer");
        Work.allocate(Work.MIB);
        Scope again = Tally.scope("tenant", "outer");
        Work.allocate(Work.MIB);
        Scope inner = Tally.scope("tenant", "inner");
        Work.allocate(4 * Work.MIB);
        inner.close();
        again.wrap(() -> Work.allocate(Work.MIB)).run();
        outer.close();
        Check.equal(4 * Work.MIB, bytesOf("inner"));
        Check.equal(outer.allocatedBytes() - 4 * Work.MIB, bytesOf("outer"));
        Check.equal(2, Tally.totals("tenant").get("outer").scopes());
    }

    static void openAndAbandoned() throws Exception {
        Thread owner = Work.start("owner", () -> {
            Tally.scope("tenant", "open");
            Work.allocate(8 * Work.MIB);
            Work.hold();
        });
        Work.awaitHeld();
        Check.equal(8 * Work.MIB, bytesOf("open"));
        Work.release();
        owner.join();
        Check.between(8 * Work.MIB, 8 * Work.MIB + 4096, bytesOf("open")); // Thread.exit allocates
    }

    static void unusualValues() {
        String tooLong = "x".repeat(300);
        String[] values = {"zoë 日本 😀", "", tooLong + 1, tooLong + 2, "Aa", "BB"};
        for (int round = 0; round < 2; round++) { // "Aa" and "BB" take each other's slot
            for (String value : values) {
                Scope scope = Tally.scope("tenant", value);
                Work.allocate(Work.MIB);
                scope.close();
            }
        }
        Map<String, Totals> totals = Tally.totals("tenant");
        Check.equal(values.length, totals.size());
        totals.forEach((value, each) -> {
            Check.between(0, 255, value.length());
            Check.that(value.matches("zoë 日本 😀|\\[empty]|x+\\.{3}[0-9a-f]{16}|Aa|BB"));
            Check.equal(2 * Work.MIB, each.allocatedBytes());
        });
    }

    static void millionValues() throws Exception {
        openDistinct(0, 200_000);
        long heap = heapBytes();
        long resident = residentBytes();
        openDistinct(200_000, 1_200_000);
        Truth.state("heap_growth", heapBytes() - heap);
        Truth.state("resident_growth", residentBytes() - resident);

        Map<String, Totals> totals = Tally.totals("tenant");
        Check.equal(101, totals.size());
        Check.that(totals.containsKey("[other]"));
        Check.equal(1_200_000, totals.values().stream().mapToLong(Totals::scopes).sum());
        Check.equal(1_200_000L * Work.KIB,
                totals.values().stream().mapToLong(Totals::allocatedBytes).sum());
    }

    private static void openDistinct(int from, int to) {
        for (int i = from; i < to; i++) {
            Scope scope = Tally.scopeWithoutCpu("tenant", "a tenant with quite a long name: " + i);
            Work.allocate(Work.KIB);
            scope.close();
        }
    }

    private static long heapBytes() {
        System.gc();
        return Runtime.getRuntime().totalMemory() - Runtime.getRuntime().freeMemory();
    }

    private static long residentBytes() throws Exception {
        String status = Files.readString(Path.of("/proc/self/status"));
        return Long.parseLong(status.replaceAll("(?s).*VmRSS:\\s*(\\d+).*", "$1")) * Work.KIB;
    }
}
