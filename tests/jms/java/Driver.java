import io.github.troikamq.channel.MqiException;
import io.github.troikamq.jms.TroikaXAConnectionFactory;
import jakarta.jms.Connection;
import jakarta.jms.Destination;
import jakarta.jms.JMSException;
import jakarta.jms.Message;
import jakarta.jms.MessageConsumer;
import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import javax.net.ssl.SSLContext;
import javax.transaction.xa.XAException;

/**
 * Makes the JMS calls that driver_test.go asks for, one on each line of standard input, with tabs between the words. It
 * answers each with "ok RESULT" or "error CODE MESSAGE". Calls go to the latest connection, session and consumer.
 */
public final class Driver {
    private static final long PATIENCE_MILLIS = 60_000;

    private final TroikaXAConnectionFactory factory = new TroikaXAConnectionFactory();
    /** What listeners have been given: messages, and the error codes of exceptions. */
    private final BlockingQueue<String> heard = new LinkedBlockingQueue<>();
    private final List<Load> loads = new ArrayList<>();
    private final Queue<String> ledger = new ConcurrentLinkedQueue<>();
    private final Map<String, Destination> temporaries = new HashMap<>();
    private Connection connection;
    private Teller teller;
    private MessageConsumer consumer;

    public static void main(String[] args) throws Exception {
        Driver driver = new Driver();
        BufferedReader in = new BufferedReader(new InputStreamReader(System.in));
        for (String line = in.readLine(); line != null; line = in.readLine()) {
            try {
                System.out.println("ok " + driver.run(line.split("\t", -1)));
            } catch (JMSException | XAException e) {
                System.out.println("error " + code(e) + " " + e.getMessage().replace('\n', ' '));
            }
        }
        System.exit(0);
    }

    /** Returns the reason code, which a JMSException must give in both its ways, or the XA return code. */
    static String code(Exception e) {
        if (e instanceof XAException xa) {
            return Integer.toString(xa.errorCode);
        }
        if (e instanceof JMSException jms && jms.getLinkedException() instanceof MqiException linked
                && Integer.toString(linked.getReason()).equals(jms.getErrorCode())) {
            return jms.getErrorCode();
        }
        return e.getClass().getSimpleName();
    }

    /** Returns a message's text, and a star if it is marked as redelivered. */
    static String describe(Message message) throws JMSException {
        return message == null ? "" : message.getBody(String.class) + (message.getJMSRedelivered() ? "*" : "");
    }

    private Object run(String... words) throws Exception {
        switch (words[0]) {
            case "set" -> factory.setStringProperty(words[1], words[2]);
            case "socketFactory" -> factory.setSSLSocketFactory(SSLContext.getDefault().getSocketFactory());
            case "property" -> System.setProperty(words[1], words[2]);
            case "clearProperty" -> System.clearProperty(words[1]);
            case "connect" -> connect();
            case "close" -> connection.close();
            case "session" -> teller = new Teller(connection, words[1]);
            case "load" -> loads.add(new Load(connection, words[1], words[2], loads.size(), ledger));
            case "progress" -> {
                return loads.stream().mapToInt(Load::receipts).min().orElseThrow();
            }
            case "ledger" -> {
                for (Load load : loads) {
                    load.stopSending();
                }
                for (Load load : loads) {
                    load.drain();
                }
                return String.join("\t", ledger);
            }
            case "heard" -> {
                return heard.poll(PATIENCE_MILLIS, TimeUnit.MILLISECONDS);
            }
            default -> {
                return runInSession(words);
            }
        }
        return "";
    }

    private void connect() throws JMSException {
        connection = factory.createXAConnection();
        connection.setExceptionListener(e -> heard.add(code(e)));
        connection.start();
    }

    private Destination destination(String name) throws JMSException {
        if (temporaries.containsKey(name)) {
            return temporaries.get(name);
        }
        return name.startsWith("topic:") ? teller.session.createTopic(name) : teller.session.createQueue(name);
    }

    private Object runInSession(String... words) throws Exception {
        switch (words[0]) {
            case "temporary" -> temporaries.put(words[1], teller.session.createTemporaryQueue());
            case "consumer" -> consumer = teller.session.createConsumer(destination(words[1]));
            case "listen" -> consumer.setMessageListener(this::hear);
            case "send" -> teller.send(destination(words[1]), words[2]);
            case "sendAsync" -> teller.sendAsync(destination(words[1]), words[2]).join();
            case "sendAnonymously" -> teller.session.createProducer(null)
                    .send(destination(words[1]), teller.session.createTextMessage(words[2]));
            case "request" -> {
                Message request = teller.session.createTextMessage("request");
                request.setJMSReplyTo(destination(words[2]));
                teller.session.createProducer(null).send(destination(words[1]), request);
            }
            case "receive" -> {
                long wait = words.length > 1 ? Long.parseLong(words[1]) : PATIENCE_MILLIS;
                return describe(teller.receive(consumer, wait));
            }
            case "browse" -> {
                try (var browser = teller.session.createBrowser(teller.session.createQueue(words[1]))) {
                    return browser.getEnumeration().hasMoreElements();
                }
            }
            case "begin" -> teller.begin();
            case "commit" -> teller.commit(words.length > 1);
            case "undo" -> teller.undo();
            case "recover" -> {
                return teller.branchesInDoubt();
            }
            default -> throw new IllegalArgumentException(words[0]);
        }
        return "";
    }

    private void hear(Message message) {
        try {
            heard.add(describe(message));
        } catch (JMSException e) {
            heard.add(e.toString());
        }
    }
}
