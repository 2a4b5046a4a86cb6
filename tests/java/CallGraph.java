import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;

/**
 * Short calls of every kind, so that most samples land between two frames.
 *
 * <p>A line that calls a method of this file holds that method's name, which is how a test knows a
 * true stack from one with a frame skipped or left over.
 */
final class CallGraph {
    private interface Shape {
        int area(int scale);
    }

    private abstract static class Solid {
        abstract int volume(int scale);
    }

    private static final class Cube extends Solid implements Shape {
        @Override public int area(int scale) { return apartLeaf(scale); }
        @Override int volume(int scale) { return scale + 1; }
    }

    private static final class Ball extends Solid implements Shape {
        @Override public int area(int scale) { return scale * 3; }
        @Override int volume(int scale) { return interpretedLeaf(scale); }
    }

    private static final class Cone extends Solid implements Shape {
        @Override public int area(int scale) { return scale ^ 5; }
        @Override int volume(int scale) { return scale - 7; }
    }

    private static final class Link {
        Link next;
    }

    private static final Solid[] SOLIDS = {new Cube(), new Ball(), new Cone()};
    private static final Shape[] SHAPES = {new Cube(), new Ball(), new Cone()};
    private static final Link[] LINKS = new Link[1 << 14];
    private static final RuntimeException FAILURE = new IllegalStateException();
    private static MethodHandle apartHandled = find("apartHandled");
    private static MethodHandle interpretedHandled = find("interpretedHandled");
    private static int cursor;

    private CallGraph() {}

    private static MethodHandle find(String name) {
        try {
            MethodType type = MethodType.methodType(int.class, int.class);
            return MethodHandles.lookup().findStatic(CallGraph.class, name, type);
        } catch (ReflectiveOperationException failure) {
            throw new IllegalStateException(failure);
        }
    }

    static void megamorphic() {
        int sum = 0;
        for (int i = 0; i < 10_000; i++) {
            // Several rounds, lest the one interpreted callee leave the dispatch stubs no samples.
            for (int round = 0; round < 3; round++) {
                for (Shape shape : SHAPES) {
                    sum += shape.area(i);
                }
            }
            sum += SOLIDS[i % SOLIDS.length].volume(i);
        }
        Cpu.sink = sum;
    }

    static void everyKind() throws Throwable {
        int sum = 0;
        for (int i = 0; i < 2_000; i++) {
            sum += apartOuter(i);
            sum += interpretedOuter(i, 1, 2, 3, 4, 5, 6, 7);
            sum += apartHandles(i);
            sum += apartRecursive(i & 3);
            sum += apartLocked(i);
            sum += i % 32 == 0 ? apartCatcher(i) : 0;
            sum += i % 32 == 1 ? interpretedCatcher(i) : 0;
            apartRelink();
        }
        Cpu.sink = sum;
    }

    // The tests keep apart* methods from being inlined, and interpreted* ones from being compiled.

    private static int apartLeaf(int value) {
        return value + 1;
    }

    private static int interpretedLeaf(int value) {
        return value + 2;
    }

    private static int inlined(int value) {
        int sum = apartLeaf(value);
        return sum + interpretedLeaf(value);
    }

    private static int apartOuter(int value) {
        return inlined(value) + 1;
    }

    private static int interpretedOuter(int a, int b, int c, int d, int e, int f, int g, int h) {
        int sum = apartWide(a, b, c, d, e, f, g, h);
        sum += interpretedLocals(sum);
        return sum + (int) Math.log(a + 1);
    }

    private static int apartWide(int a, int b, int c, int d, int e, int f, int g, int h) {
        return interpretedLocals(a + b + c + d) + e + f + g + h;
    }

    private static int interpretedLocals(int value) {
        long first = value;
        long second = first + 1;
        long third = second + 1;
        return (int) third;
    }

    private static int apartHandles(int value) throws Throwable {
        int sum = (int) apartHandled.invokeExact(value);
        return sum + (int) interpretedHandled.invokeExact(value);
    }

    private static int apartHandled(int value) {
        return apartLeaf(value);
    }

    private static int interpretedHandled(int value) {
        return value - 1;
    }

    private static int apartRecursive(int depth) {
        return depth == 0 ? 0 : apartRecursive(depth - 1) + 1;
    }

    private static synchronized int apartLocked(int value) {
        return interpretedLocked(value);
    }

    private static synchronized int interpretedLocked(int value) {
        return value + 3;
    }

    private static int apartCatcher(int value) {
        try {
            return interpretedPasser(value);
        } catch (IllegalStateException expected) {
            return 0;
        }
    }

    private static int interpretedCatcher(int value) {
        try {
            return apartPasser(value);
        } catch (IllegalStateException expected) {
            return 0;
        }
    }

    private static int interpretedPasser(int value) {
        return apartPasser(value) + 1;
    }

    private static int apartPasser(int value) {
        return apartThrower(value) + 1;
    }

    private static int apartThrower(int value) {
        if (value >= 0) {
            throw FAILURE;
        }
        return value;
    }

    /** Loads and stores of references, for the collector's barriers. */
    private static void apartRelink() {
        Link link = new Link();
        cursor = (cursor * 5 + 1) % LINKS.length;
        link.next = LINKS[cursor];
        if (link.next != null) {
            link.next.next = null;
        }
        LINKS[cursor] = link;
    }
}
