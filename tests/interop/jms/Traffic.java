import jakarta.jms.Connection;
import jakarta.jms.ConnectionFactory;
import jakarta.jms.JMSException;
import jakarta.jms.MessageConsumer;
import jakarta.jms.MessageProducer;
import jakarta.jms.Session;
import jakarta.jms.TextMessage;
import jakarta.jms.TransactionRolledBackException;
import org.apache.qpid.jms.JmsConnectionFactory;

/**
 * Usage: Traffic URL. Works until its input ends, and prints "WORKER put|got ok|failed BODY" for each
 * message. Bodies are those of the ledger: "QUEUE PRODUCER NUMBER".
 */
class Traffic {
    static volatile boolean stopping;

    interface Worker {
        void step(int number) throws JMSException;
    }

    interface Source {
        MessageConsumer open(Session s) throws JMSException;
    }

    public static void main(String[] args) throws Exception {
        ConnectionFactory factory = new JmsConnectionFactory(args[0]);
        Connection connection = factory.createConnection(), other = factory.createConnection();
        connection.start();
        other.start();
        Thread[] threads = {
            start(sender(connection, 0, "PLAIN")), start(sender(connection, 1, "PLAIN")),
            start(sender(other, 2, "PLAIN")),
            start(committer(connection, 3)), start(committer(other, 4)),
            start(receiver(other, 5, s -> s.createConsumer(s.createQueue("UNITS")))),
            start(receiver(connection, 6, s -> s.createSharedDurableConsumer(s.createTopic("NEWS"), "news"))),
            start(sender(other, 7, "NEWS")),
        };
        System.in.readAllBytes();
        stopping = true;
        for (Thread t : threads) {
            t.join();
        }
        connection.close();
        other.close();
    }

    static Thread start(Worker worker) {
        Thread t = new Thread(() -> {
            try {
                for (int n = 0; !stopping; n++) {
                    worker.step(n);
                }
            } catch (JMSException | RuntimeException e) {
                e.printStackTrace();
                System.exit(1);
            }
        });
        t.start();
        return t;
    }

    /** A send outside a transaction must never fail. NEWS is a topic. */
    static Worker sender(Connection c, int id, String name) throws JMSException {
        Session s = c.createSession();
        MessageProducer p = s.createProducer(name.equals("NEWS") ? s.createTopic(name) : s.createQueue(name));
        return n -> {
            String body = name + " " + id + " " + n + "\n";
            p.send(s.createTextMessage(body));
            System.out.print(id + " put ok " + body);
        };
    }

    static Worker committer(Connection c, int id) throws JMSException {
        Session s = c.createSession(Session.SESSION_TRANSACTED);
        MessageProducer p = s.createProducer(s.createQueue("UNITS"));
        return n -> {
            String body = "UNITS " + id + " " + n + "\n";
            p.send(s.createTextMessage(body));
            System.out.print(id + " put " + commit(s) + " " + body);
        };
    }

    static Worker receiver(Connection c, int id, Source source) throws JMSException {
        Session s = c.createSession(Session.SESSION_TRANSACTED);
        MessageConsumer consumer = source.open(s);
        return n -> {
            if (consumer.receive(200) instanceof TextMessage m) {
                System.out.print(id + " got " + commit(s) + " " + m.getText());
            }
        };
    }

    static String commit(Session s) throws JMSException {
        try {
            s.commit();
            return "ok";
        } catch (TransactionRolledBackException e) {
            System.err.println(e.getMessage());
            return "failed";
        }
    }
}
