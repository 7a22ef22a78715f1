import jakarta.jms.Connection;
import jakarta.jms.JMSException;
import jakarta.jms.Session;
import jakarta.jms.TransactionRolledBackException;
import java.lang.reflect.Proxy;
import java.net.URI;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.apache.qpid.jms.JmsConnection;
import org.apache.qpid.jms.JmsConnectionFactory;
import org.apache.qpid.jms.JmsConnectionListener;

/**
 * Usage: Forced URL OPTIONS. Two Connections, of which one has failover, keep a transaction open until they are moved
 * by force.
 */
class Forced extends Check {
    public static void main(String[] args) {
        try {
            run(args[0], args[1]);
            System.exit(0);
        } catch (Exception | AssertionError e) {
            e.printStackTrace();
            System.exit(1);
        }
    }

    static void run(String url, String options) throws Exception {
        CompletableFuture<JMSException> ended = new CompletableFuture<>();
        Connection plain = new JmsConnectionFactory(url + "?jms.clientIDPrefix=PLAIN&" + options).createConnection();
        plain.setExceptionListener(ended::complete);
        send(plain.createSession(Session.SESSION_TRANSACTED));

        CompletableFuture<URI> arrived = new CompletableFuture<>();
        JmsConnection moving = (JmsConnection) new JmsConnectionFactory(
                "failover:(" + url + ")?jms.clientIDPrefix=MOVING&" + options).createConnection();
        Class<?>[] listener = {JmsConnectionListener.class};
        moving.addConnectionListener((JmsConnectionListener) Proxy.newProxyInstance(Forced.class.getClassLoader(),
                listener,
                (proxy, method, args) -> switch (method.getName()) {
                    case "hashCode" -> 0;
                    case "onConnectionRestored" -> arrived.complete((URI) args[0]);
                    default -> null;
                }));
        Session session = moving.createSession(Session.SESSION_TRANSACTED);
        send(session);

        String cause = ended.get(3 * PATIENCE, TimeUnit.MILLISECONDS).getMessage();
        System.out.println("without failover: " + cause);
        equal(cause.contains("MQRC_BACKED_OUT"), true);
        arrived.get(3 * PATIENCE, TimeUnit.MILLISECONDS);
        try {
            session.commit();
            throw new AssertionError("half a transaction was committed");
        } catch (TransactionRolledBackException e) {
            System.out.println("with failover: " + e.getMessage());
        }
        send(session);
        session.commit();
    }

    static void send(Session s) throws JMSException {
        s.createProducer(s.createQueue("Q")).send(s.createTextMessage("order"));
    }
}
