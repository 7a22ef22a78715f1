import jakarta.jms.Connection;
import jakarta.jms.ConnectionFactory;
import jakarta.jms.JMSException;
import jakarta.jms.Session;
import org.apache.qpid.jms.JmsConnectionFactory;

/**
 * Usage: Balanced URL. Holds twelve Connections of three transacted Sessions until its input ends. Each
 * Session listens on Q, and prints "ok BODY" or "failed BODY" after each commit.
 */
class Balanced {
    public static void main(String[] args) throws Exception {
        ConnectionFactory factory = new JmsConnectionFactory(args[0]);
        Connection[] connections = new Connection[12];
        for (int n = 0; n < connections.length; n++) {
            connections[n] = factory.createConnection();
            for (int i = 0; i < 3; i++) {
                Session s = connections[n].createSession(Session.SESSION_TRANSACTED);
                s.createConsumer(s.createQueue("Q")).setMessageListener(m -> {
                    try {
                        System.out.print(Traffic.commit(s) + " " + m.getBody(String.class));
                    } catch (JMSException e) {
                        e.printStackTrace();
                        System.exit(1);
                    }
                });
            }
            connections[n].start();
        }
        System.out.println("ready");
        System.in.readAllBytes();
        for (Connection c : connections) {
            c.close();
        }
    }
}
