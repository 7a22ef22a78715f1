import jakarta.jms.Connection;
import jakarta.jms.Destination;
import jakarta.jms.JMSException;
import jakarta.jms.Message;
import jakarta.jms.MessageConsumer;
import java.util.Queue;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import javax.transaction.xa.XAException;

/**
 * A producer and a consumer of numbered messages, each with a session of its own. They enter what they are told in a
 * ledger, as "put|got QUEUE PRODUCER NUMBER CODE", where the code is 0 for work that was confirmed.
 */
final class Load {
    private static final long PACE_NANOS = TimeUnit.MILLISECONDS.toNanos(5);
    private static final long WAIT_MILLIS = 300;

    private final String queue;
    private final Queue<String> ledger;
    private final AtomicInteger receipts = new AtomicInteger();
    private final FutureTask<Void> producing;
    private final FutureTask<Void> consuming;
    private volatile boolean stopped;
    private volatile boolean draining;

    Load(Connection connection, String mode, String queue, int producer, Queue<String> ledger) throws JMSException {
        this.queue = queue;
        this.ledger = ledger;
        Teller sender = new Teller(connection, mode);
        Teller receiver = new Teller(connection, mode);
        Destination destination = sender.session.createQueue(queue);
        MessageConsumer consumer = receiver.session.createConsumer(destination);
        producing = new FutureTask<>(() -> produce(sender, destination, producer));
        consuming = new FutureTask<>(() -> consume(receiver, consumer));
        new Thread(producing).start();
        new Thread(consuming).start();
    }

    private Void produce(Teller teller, Destination to, int producer) throws JMSException, XAException {
        for (int number = 1; !stopped; number++) {
            String code = "0";
            try {
                teller.begin();
                teller.send(to, producer + " " + number);
                LockSupport.parkNanos(PACE_NANOS); // here, so that faults and moves meet open transactions
                teller.commit(false);
            } catch (JMSException | XAException e) {
                code = Driver.code(e);
                teller.undo();
            }
            ledger.add("put " + queue + " " + producer + " " + number + " " + code);
        }
        return null;
    }

    private Void consume(Teller teller, MessageConsumer from) throws JMSException, XAException {
        while (true) {
            boolean last = draining;
            Message message = null;
            String code = "0";
            try {
                teller.begin();
                message = teller.receive(from, WAIT_MILLIS);
                teller.commit(false);
            } catch (JMSException | XAException e) {
                code = Driver.code(e);
                teller.undo();
            }
            if (message != null) {
                ledger.add("got " + queue + " " + message.getBody(String.class) + " " + code);
                receipts.incrementAndGet();
            } else if (!"0".equals(code)) {
                ledger.add("none " + queue + " 0 0 " + code);
            } else if (last) {
                return null;
            }
        }
    }

    int receipts() {
        return receipts.get();
    }

    void stopSending() throws Exception {
        stopped = true;
        producing.get();
    }

    void drain() throws Exception {
        draining = true;
        consuming.get();
    }
}
