import jakarta.jms.Connection;
import jakarta.jms.ConnectionFactory;
import jakarta.jms.JMSException;
import jakarta.jms.MessageConsumer;
import jakarta.jms.Session;
import jakarta.jms.TemporaryQueue;
import jakarta.jms.TransactionRolledBackException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import org.apache.qpid.jms.JmsConnectionFactory;

/**
 * Usage: Interrupted URL QUEUE... Each argument is a connection, with a transacted session for each of its
 * queues, which commas part. It prints "ready" when all are inside a transaction, and waits for a line while
 * the queue manager crashes. It then prints "QUEUE BODY" for each message of a transaction that commits.
 */
class Interrupted extends Check {
    static final int DEPTH = 12;

    public static void main(String[] args) {
        try {
            run(new JmsConnectionFactory(args[0]), Arrays.copyOfRange(args, 1, args.length));
            System.exit(0);
        } catch (Exception | AssertionError e) {
            e.printStackTrace();
            System.exit(1);
        }
    }

    static void run(ConnectionFactory factory, String[] connections) throws Exception {
        TemporaryQueue replies = factory.createConnection().createSession().createTemporaryQueue();
        List<Callable<Void>> workers = new ArrayList<>();
        for (String queues : connections) {
            Connection c = factory.createConnection();
            c.start();
            Session replying = c.createSession();
            replying.createProducer(replying.createQueue(replies.getQueueName())); // which the crash deletes
            for (String queue : queues.split(",")) {
                Session s = c.createSession(Session.SESSION_TRANSACTED);
                MessageConsumer consumer = s.createConsumer(s.createQueue(queue));
                receive(consumer);
                workers.add(() -> finish(queue, s, consumer));
            }
        }
        System.out.println("ready");
        System.in.read();
        for (Future<Void> worker : Executors.newCachedThreadPool().invokeAll(workers)) {
            worker.get();
        }
    }

    /** Takes two messages to a transaction, until it has committed as many as the queue had. */
    static Void finish(String queue, Session s, MessageConsumer consumer) throws JMSException {
        for (int committed = 0; committed < DEPTH; ) {
            List<String> batch = new ArrayList<>();
            while (batch.size() < 2) {
                batch.add(receive(consumer).getBody(String.class));
            }
            try {
                s.commit();
            } catch (TransactionRolledBackException e) {
                System.err.println(queue + " " + batch + ": " + e.getMessage());
                continue;
            }
            batch.forEach(body -> System.out.println(queue + " " + body));
            committed += batch.size();
        }
        return null;
    }
}
