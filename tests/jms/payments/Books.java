package payments;

import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.StringJoiner;
import javax.sql.DataSource;

/** The Derby database of a payments service. It has no key, so nothing but XA keeps a payment from being repeated. */
public final class Books {
    private Books() {
    }

    /** Creates the database in a directory. */
    public static void main(String[] args) throws SQLException {
        try (Connection db = DriverManager.getConnection("jdbc:derby:" + args[0] + ";create=true");
                Statement statement = db.createStatement()) {
            statement.execute("CREATE TABLE APP.BOOKINGS (PAYMENT VARCHAR(100))");
        }
    }

    /** Books a payment, and returns it as its receipt. The answer to "audit" is a line for each booking. */
    public static String answer(DataSource source, String request) throws SQLException {
        try (Connection db = source.getConnection()) {
            if ("audit".equals(request)) {
                return bookings(db);
            }
            try (PreparedStatement insert = db.prepareStatement("INSERT INTO APP.BOOKINGS VALUES (?)")) {
                insert.setString(1, request);
                insert.executeUpdate();
            }
            return request;
        }
    }

    /** A branch that is in doubt in the database keeps its row locked, so this ends only when there is none. */
    private static String bookings(Connection db) throws SQLException {
        StringJoiner lines = new StringJoiner("\n");
        try (Statement statement = db.createStatement();
                ResultSet rows = statement.executeQuery("SELECT PAYMENT FROM APP.BOOKINGS")) {
            while (rows.next()) {
                lines.add(rows.getString(1));
            }
        }
        return lines.toString();
    }
}
