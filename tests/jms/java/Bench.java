import jakarta.jms.BytesMessage;
import jakarta.jms.Connection;
import jakarta.jms.ConnectionFactory;
import jakarta.jms.JMSException;
import jakarta.jms.Message;
import jakarta.jms.MessageConsumer;
import jakarta.jms.MessageProducer;
import jakarta.jms.Session;
import java.util.ArrayList;
import java.util.List;
import java.util.Scanner;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicLong;

/**
 * Measures a JMS provider for bench_test.go, as tools/load measures the Go client: {@code Bench CONNAME} for Troika's
 * and {@code Bench amqp://HOST:PORT} for Qpid's. Each line of standard input, "QUEUE PRODUCERS CONSUMERS PREFETCH SIZE
 * MILLISECONDS", is answered with a rate. It fails unless each confirmed message is consumed exactly once.
 */
public final class Bench {
    private static final long POLL_MILLIS = 20;

    private final ExecutorService threads = Executors.newCachedThreadPool();
    private final List<Connection> connections = new ArrayList<>();
    private final AtomicLong numbers = new AtomicLong();
    private final Set<Long> consumed = ConcurrentHashMap.newKeySet();
    private final ConnectionFactory factory;
    private final String queue;
    private volatile long deadline;
    private volatile long confirmed = -1;

    private Bench(ConnectionFactory factory, String queue) {
        this.factory = factory;
        this.queue = queue;
    }

    public static void main(String[] args) throws Exception {
        for (Scanner in = new Scanner(System.in); in.hasNext();) {
            String queue = in.next();
            int producers = in.nextInt();
            int consumers = in.nextInt();
            Bench bench = new Bench(factory(args[0], in.nextInt()), queue);
            try {
                System.out.println(bench.measure(producers, consumers, in.nextInt(), in.nextInt()));
            } finally {
                bench.threads.shutdownNow();
            }
        }
    }

    private static ConnectionFactory factory(String address, int prefetch) throws Exception {
        if (address.startsWith("amqp:")) {
            return (ConnectionFactory) Class.forName("org.apache.qpid.jms.JmsConnectionFactory")
                    .getConstructor(String.class).newInstance(address + "?jms.prefetchPolicy.all=" + prefetch);
        }
        var factory = Rig.factory(address);
        factory.setReadAheadAllowed(1);
        factory.setReadAheadWindow(prefetch);
        return factory;
    }

    private double measure(int producers, int consumers, int size, int millis) throws Exception {
        List<Callable<Void>> sending = new ArrayList<>();
        List<Future<Void>> receiving = new ArrayList<>();
        for (int i = 0; i < producers; i++) {
            sending.add(producer(size));
        }
        for (int i = 0; i < consumers; i++) {
            receiving.add(threads.submit(consumer()));
        }
        long start = System.nanoTime();
        deadline = start + millis * 1_000_000L;
        await(threads.invokeAll(sending));
        confirmed = numbers.get();
        await(receiving);
        double rate = confirmed * 1e9 / (System.nanoTime() - start);
        if (consumers == 0) {
            consumer().call();
        }
        for (Connection connection : connections) {
            connection.close();
        }
        return rate;
    }

    private static void await(List<Future<Void>> tasks) throws Exception {
        for (Future<Void> task : tasks) {
            task.get();
        }
    }

    /** Acknowledgements are not waited for, as with the Go client. */
    private Session session() throws JMSException {
        Connection connection = factory.createConnection();
        connections.add(connection);
        connection.start();
        return connection.createSession(Session.DUPS_OK_ACKNOWLEDGE);
    }

    private Callable<Void> producer(int size) throws JMSException {
        Session session = session();
        MessageProducer producer = session.createProducer(session.createQueue(queue));
        byte[] padding = new byte[size - Long.BYTES];
        return () -> {
            while (System.nanoTime() < deadline) {
                BytesMessage message = session.createBytesMessage();
                message.writeLong(numbers.incrementAndGet());
                message.writeBytes(padding);
                producer.send(message);
            }
            return null;
        };
    }

    private Callable<Void> consumer() throws JMSException {
        Session session = session();
        MessageConsumer consumer = session.createConsumer(session.createQueue(queue));
        return () -> {
            while (consumed.size() != confirmed) {
                Message message = consumer.receive(POLL_MILLIS);
                if (message != null && !consumed.add(((BytesMessage) message).readLong())) {
                    throw new IllegalStateException("a message has come twice");
                }
            }
            consumer.close(); // which the server answers after the acknowledgements
            return null;
        };
    }
}
