import com.sun.net.httpserver.HttpServer;
import java.net.InetSocketAddress;
import java.util.concurrent.Executors;

/** Usage: VirtualServer REQUESTS. The JDK's HTTP server, with a virtual thread for each. */
public final class VirtualServer {
    public static void main(String[] arguments) throws Exception {
        System.setProperty("sun.net.httpserver.nodelay", "true");
        HttpServer server = HttpServer.create(new InetSocketAddress(Shop.HOST, 0), 0);
        server.setExecutor(Executors.newVirtualThreadPerTaskExecutor());
        server.createContext("/cart", exchange -> {
            try (exchange) {
                // As when it waits for a database: it goes on with its frames on the heap.
                Thread.yield();
                byte[] page = Shop.page(exchange.getRequestURI().getQuery());
                exchange.sendResponseHeaders(200, page.length);
                exchange.getResponseBody().write(page);
            }
        });
        server.start();
        Shop.load(server.getAddress().getPort(), Integer.parseInt(arguments[0]));
        System.exit(0);
    }
}
