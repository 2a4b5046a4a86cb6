import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.Random;

/** Usage: Database TRANSACTIONS. Takes orders in an in-memory H2, and reports on them. */
public final class Database {
    private static final int CUSTOMERS = 5_000;
    private static final int KEPT_ORDERS = 50_000;

    public static void main(String[] arguments) throws SQLException {
        try (Connection db = DriverManager.getConnection("jdbc:h2:mem:shop")) {
            update(db, "create table customer(id int primary key, city varchar, owed decimal)");
            update(db, "create table orders(id int primary key, customer int, item varchar,"
                    + " price decimal(9, 2))");
            update(db, "create index on orders(customer)");
            for (int id = 0; id < CUSTOMERS; id++) {
                update(db, "insert into customer values(?, ?, 0)", id, "city " + id % 97);
            }
            db.setAutoCommit(false);
            Random random = new Random(1);
            long rows = 0;
            for (int id = 0, count = Integer.parseInt(arguments[0]); id < count; id++) {
                rows += order(db, id, random);
                db.commit();
            }
            System.out.println(rows + " rows");
        }
    }

    private static int order(Connection db, int id, Random random) throws SQLException {
        int customer = random.nextInt(CUSTOMERS);
        double price = random.nextInt(10_000) / 100.0;
        update(db, "insert into orders values(?, ?, ?, ?)", id, customer, "item " + id % 311, price);
        update(db, "update customer set owed = owed + ? where id = ?", price, customer);
        update(db, "delete from orders where id = ?", id - KEPT_ORDERS);
        int rows = query(db, "select item, price from orders where customer = ? order by price",
                customer);
        return id % 50 > 0 ? rows : rows + query(db, "select city, sum(price) from customer c join"
                + " orders o on o.customer = c.id where c.id between ? and ? group by city",
                customer, customer + 100);
    }

    private static PreparedStatement prepare(Connection db, String sql, Object... values)
            throws SQLException {
        PreparedStatement statement = db.prepareStatement(sql);
        for (int i = 0; i < values.length; i++) {
            statement.setObject(i + 1, values[i]);
        }
        return statement;
    }

    private static void update(Connection db, String sql, Object... values) throws SQLException {
        try (PreparedStatement statement = prepare(db, sql, values)) {
            statement.execute();
        }
    }

    private static int query(Connection db, String sql, Object... values) throws SQLException {
        try (PreparedStatement statement = prepare(db, sql, values);
                ResultSet result = statement.executeQuery()) {
            int rows = 0;
            while (result.next()) {
                rows += result.getString(1).isEmpty() ? 0 : 1;
            }
            return rows;
        }
    }
}
