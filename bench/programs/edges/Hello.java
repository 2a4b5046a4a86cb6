import java.io.FileInputStream;
import java.io.IOException;

/** Usage: Hello [MILLIS]. With that, it waits and then prints what the kernel knows of it. */
public final class Hello {
    public static void main(String[] arguments) throws IOException, InterruptedException {
        System.out.println("Hello");
        if (arguments.length > 0) {
            Thread.sleep(Long.parseLong(arguments[0]));
            try (FileInputStream status = new FileInputStream("/proc/self/status")) {
                status.transferTo(System.out);
            }
        }
    }
}
