import java.io.IOException;
import java.io.InputStream;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.invoke.MutableCallSite;
import java.lang.reflect.Array;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.Random;
import java.util.function.Supplier;

/** Storms that free code and metadata, so that their addresses are used again. */
final class CodeStorms {
    private static final int CHURNED_NAMES = 200;
    private static final int CALLS_TO_COMPILE = 400;
    private static final Class<?>[] WIDELY_INLINED = {HashMap.class, ArrayList.class, Random.class};
    private static final MutableCallSite SITE = new MutableCallSite(constant(0));
    private static final MethodHandle CALL_OF_SITE = SITE.dynamicInvoker();

    private CodeStorms() {}

    private static final class Loader extends ClassLoader {
        Class<?> define(byte[] bytes) {
            return defineClass(null, bytes, 0, bytes.length);
        }
    }

    private static final class Redefined {
        static Object make() {
            return "edition 0".toCharArray();
        }
    }

    static void unload(Random random) throws Exception {
        for (int i = 0; i < 4; i++) {
            int number = 1 + random.nextInt(CHURNED_NAMES);
            byte[] bytes = ClassChurn.classFile(number);
            boolean hides = Runtime.version().feature() >= 15 && random.nextBoolean();
            Class<?> type = hides ? defineHidden(bytes) : new Loader().define(bytes);
            Supplier<?> supplier = (Supplier<?>) type.getConstructor().newInstance();
            for (int call = 0; call < CALLS_TO_COMPILE; call++) {
                Storm.expect(((long[]) supplier.get()).length == number, "a class runs its code");
            }
        }
        if (random.nextInt(20) == 0) {
            System.gc();
        }
    }

    private static Class<?> defineHidden(byte[] bytes) throws ReflectiveOperationException {
        Class<?> option = Class.forName("java.lang.invoke.MethodHandles$Lookup$ClassOption");
        Object none = Array.newInstance(option, 0);
        Object lookup = MethodHandles.Lookup.class
                .getMethod("defineHiddenClass", byte[].class, boolean.class, none.getClass())
                .invoke(MethodHandles.lookup(), bytes, true, none);
        return ((MethodHandles.Lookup) lookup).lookupClass();
    }

    static void redefine(Random random) throws IOException, InterruptedException {
        String edition = "edition ".concat(Integer.toString(random.nextInt(10)));
        String original;
        try (InputStream file = Redefined.class.getResourceAsStream("CodeStorms$Redefined.class")) {
            original = new String(file.readAllBytes(), StandardCharsets.ISO_8859_1);
        }
        byte[] bytes = original.replace("edition 0", edition).getBytes(StandardCharsets.ISO_8859_1);
        Thread user = Storm.startDaemon("redefined", CodeStorms::useRedefined);
        if (NativeStorms.redefine(Redefined.class, bytes)) {
            Storm.expect(new String((char[]) Redefined.make()).equals(edition), "new code runs");
        }
        if (random.nextInt(8) == 0) {
            NativeStorms.retransform(WIDELY_INLINED[random.nextInt(WIDELY_INLINED.length)]);
        }
        user.join();
        Thread.sleep(random.nextInt(200));
    }

    private static void useRedefined() {
        for (int i = 0; i < 20_000; i++) {
            Truth.sink = Redefined.make();
        }
    }

    private static MethodHandle constant(int value) {
        return MethodHandles.constant(int.class, value).asType(MethodType.methodType(int.class));
    }

    /** A new target throws away the code that inlined the old one, while it is on the stack. */
    static void deoptimise(Random random) throws Throwable {
        int value = random.nextInt(1000);
        Storm.expect(descend(6, value) == value, "a call site has its new target");
    }

    private static int descend(int depth, int value) throws Throwable {
        for (int i = 0; i < 2_000; i++) {
            Truth.sink = new int[(int) CALL_OF_SITE.invokeExact() % 8];
        }
        if (depth > 0) {
            descend(depth - 1, value);
        } else {
            SITE.setTarget(constant(value));
        }
        return (int) CALL_OF_SITE.invokeExact();
    }

    static void callEveryWay(Random random) throws Throwable {
        CallGraph.everyKind();
        CallGraph.megamorphic();
    }
}
