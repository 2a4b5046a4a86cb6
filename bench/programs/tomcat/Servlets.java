import jakarta.servlet.http.HttpServlet;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import org.apache.catalina.Context;
import org.apache.catalina.startup.Tomcat;

/** Usage: Servlets REQUESTS. An embedded Tomcat under load. */
public final class Servlets extends HttpServlet {
    private static final long serialVersionUID = 1;

    public static void main(String[] arguments) throws Exception {
        Tomcat tomcat = new Tomcat();
        tomcat.setPort(0);
        tomcat.getConnector().setProperty("address", Shop.HOST);
        Context context = tomcat.addContext("", null);
        Tomcat.addServlet(context, "cart", new Servlets());
        context.addServletMapping("/cart", "cart");
        tomcat.start();
        Shop.load(tomcat.getConnector().getLocalPort(), Integer.parseInt(arguments[0]));
        System.exit(0);
    }

    @Override
    protected void doGet(HttpServletRequest request, HttpServletResponse response)
            throws IOException {
        response.setContentType("application/json");
        response.getOutputStream().write(Shop.page(request.getParameter("customer")));
    }
}
