import static org.junit.Assert.assertTrue;

import io.github.troikamq.jms.TroikaXAConnectionFactory;
import jakarta.jms.Connection;
import jakarta.jms.Destination;
import jakarta.jms.JMSException;
import jakarta.jms.Message;
import jakarta.jms.MessageConsumer;
import jakarta.jms.MessageProducer;
import jakarta.jms.Queue;
import jakarta.jms.Session;
import jakarta.jms.TextMessage;
import jakarta.jms.Topic;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.Callable;
import java.util.concurrent.TimeUnit;
import org.junit.After;
import org.junit.Before;
import org.junit.Rule;
import org.junit.rules.Timeout;

/** Gives each case a queue and a topic of its own, and a started connection. */
public abstract class Cases {
    static final long PATIENCE = 60_000;
    static final int[] MODES = {
        Session.AUTO_ACKNOWLEDGE, Session.DUPS_OK_ACKNOWLEDGE, Session.CLIENT_ACKNOWLEDGE, Session.SESSION_TRANSACTED,
    };

    private static int count;

    @Rule
    public final Timeout timeout = Timeout.millis(3 * PATIENCE);

    final String name = "Q" + ++count;
    final List<Connection> connections = new ArrayList<>();
    TroikaXAConnectionFactory factory;
    Connection connection;
    Session session;
    Queue queue;
    Topic topic;

    @Before
    public void begin() throws Exception {
        factory = Rig.factory();
        connection = connect();
        session = connection.createSession();
        queue = define(name, "");
        topic = session.createTopic("news/" + name);
    }

    @After
    public void end() throws JMSException {
        for (Connection each : connections) {
            each.close();
        }
    }

    Connection connect() throws JMSException {
        Connection made = factory.createConnection();
        connections.add(made);
        made.start();
        return made;
    }

    Queue define(String queueName, String attributes) throws JMSException {
        Rig.mqsc("DEFINE QLOCAL(" + queueName + ") " + attributes);
        return session.createQueue(queueName);
    }

    void send(Destination to, String... texts) throws JMSException {
        try (MessageProducer producer = session.createProducer(to)) {
            for (String text : texts) {
                producer.send(session.createTextMessage(text));
            }
        }
    }

    /** Returns a message's text, with a star for each time that it has been delivered before. */
    static String text(Message message) {
        try {
            return message == null ? null
                    : ((TextMessage) message).getText() + "*".repeat(message.getIntProperty("JMSXDeliveryCount") - 1);
        } catch (JMSException e) {
            throw new AssertionError(e);
        }
    }

    /** Waits for a message, and removes it. */
    Message await(Queue from) throws JMSException {
        try (MessageConsumer consumer = session.createConsumer(from)) {
            return consumer.receive(PATIENCE);
        }
    }

    /** Removes what a queue has, and returns it as {@link #text} does. */
    List<String> drain(Queue from) throws JMSException {
        try (MessageConsumer consumer = session.createConsumer(from)) {
            return drain(consumer);
        }
    }

    static List<String> drain(MessageConsumer consumer) throws JMSException {
        List<String> texts = new ArrayList<>();
        for (Message message = consumer.receiveNoWait(); message != null; message = consumer.receiveNoWait()) {
            texts.add(text(message));
        }
        return texts;
    }

    static <T> T next(BlockingQueue<T> events) throws InterruptedException {
        return Objects.requireNonNull(events.poll(PATIENCE, TimeUnit.MILLISECONDS), "nothing has come");
    }

    /** Waits until a command's output has a text in it. */
    static void awaitDisplay(String command, String wanted) {
        long deadline = System.currentTimeMillis() + PATIENCE;
        for (String shown = Rig.mqsc(command); !shown.contains(wanted); shown = Rig.mqsc(command)) {
            assertTrue(shown, System.currentTimeMillis() < deadline);
        }
    }

    /** Runs what a listener has to do, which cannot throw JMS's exceptions. */
    static <T> T unchecked(Callable<T> call) {
        try {
            return call.call();
        } catch (Exception e) {
            throw new AssertionError(e);
        }
    }
}
