import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.net.URI;
import java.nio.charset.StandardCharsets;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** The page that the servers serve, and the load on them. */
public final class Shop {
    static final String HOST = "127.0.0.1";
    private static final int CLIENTS = 4;

    private Shop() {}

    static byte[] page(String customer) {
        return IntStream.range(0, 12)
                .mapToObj(i -> String.format("{\"item\": %d, \"for\": \"%s\"}", i, customer))
                .collect(Collectors.joining(", ", "[", "]"))
                .getBytes(StandardCharsets.UTF_8);
    }

    /** Returns when all have been answered. */
    static void load(int port, int requests) throws InterruptedException {
        Thread[] clients = new Thread[CLIENTS];
        for (int i = 0; i < CLIENTS; i++) {
            clients[i] = new Thread(() -> request(port, requests / CLIENTS), "client-" + i);
            clients[i].setUncaughtExceptionHandler((thread, failure) -> {
                failure.printStackTrace();
                Runtime.getRuntime().halt(1);
            });
            clients[i].start();
        }
        for (Thread client : clients) {
            client.join();
        }
    }

    private static void request(int port, int count) {
        for (int i = 0; i < count; i++) {
            URI address = URI.create("http://" + HOST + ":" + port + "/cart?customer=" + i);
            try (InputStream body = address.toURL().openStream()) {
                body.readAllBytes();
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }
    }
}
