import java.io.ByteArrayOutputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.util.function.Supplier;

/**
 * Loads classes of one shape and lets each be unloaded, so that later ones get the addresses of
 * earlier ones. Class number N allocates one array of N longs, at line N of its own file.
 */
public final class ClassChurn {
    private ClassChurn() {}

    private static final class Loader extends ClassLoader {
        Class<?> define(byte[] bytes) {
            return defineClass(null, bytes, 0, bytes.length);
        }
    }

    public static void main(String[] arguments) throws Exception {
        int count = Integer.parseInt(arguments[0]);
        for (int number = 1; number <= count; number++) {
            Class<?> loaded = new Loader().define(classFile(number));
            Truth.sink = ((Supplier<?>) loaded.getConstructor().newInstance()).get();
            if (number % 100 == 0) {
                System.gc();
            }
        }
        Truth.state("unloaded",
                java.lang.management.ManagementFactory.getClassLoadingMXBean().getUnloadedClassCount());
        Truth.write();
    }

    static byte[] classFile(int number) throws IOException {
        String name = String.format("Churned%05d", number);
        String[] texts = {
            name, "java/lang/Object", "java/util/function/Supplier", "<init>", "()V", "get",
            "()Ljava/lang/Object;", "Code", "LineNumberTable"
        };
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        DataOutputStream out = new DataOutputStream(bytes);
        shorts(out, 0xcafe, 0xbabe, 0, 52, 15);
        for (String text : texts) { // 1 to 9
            out.writeByte(1);
            out.writeUTF(text);
        }
        for (int text = 1; text <= 3; text++) { // 10 to 12: classes
            out.writeByte(7);
            shorts(out, text);
        }
        out.writeByte(12); // 13: <init>()V
        shorts(out, 4, 5);
        out.writeByte(10); // 14: Object's
        shorts(out, 11, 13);
        shorts(out, 0x21, 10, 11, 1, 12, 0, 2);
        // aload_0, invokespecial, return
        method(out, 4, 5, 1, new byte[] {0x2a, (byte) 0xb7, 0, 14, (byte) 0xb1});
        // sipush, newarray long, areturn
        method(out, 6, 7, number,
                new byte[] {0x11, (byte) (number >> 8), (byte) number, (byte) 0xbc, 11, (byte) 0xb0});
        shorts(out, 0);
        return bytes.toByteArray();
    }

    private static void method(DataOutputStream out, int name, int type, int line, byte[] code)
            throws IOException {
        shorts(out, 1, name, type, 1, 8, 0, 24 + code.length, 1, 1, 0, code.length);
        out.write(code);
        shorts(out, 0, 1, 9, 0, 6, 1, 0, line);
    }

    private static void shorts(DataOutputStream out, int... values) throws IOException {
        for (int value : values) {
            out.writeShort(value);
        }
    }
}
