import jakarta.jms.BytesMessage;
import jakarta.jms.Connection;
import jakarta.jms.ConnectionFactory;
import jakarta.jms.DeliveryMode;
import jakarta.jms.InvalidClientIDException;
import jakarta.jms.InvalidDestinationException;
import jakarta.jms.InvalidDestinationRuntimeException;
import jakarta.jms.JMSConsumer;
import jakarta.jms.JMSContext;
import jakarta.jms.JMSException;
import jakarta.jms.MapMessage;
import jakarta.jms.Message;
import jakarta.jms.MessageConsumer;
import jakarta.jms.MessageProducer;
import jakarta.jms.ObjectMessage;
import jakarta.jms.QueueBrowser;
import jakarta.jms.ResourceAllocationException;
import jakarta.jms.Session;
import jakarta.jms.StreamMessage;
import jakarta.jms.TemporaryQueue;
import jakarta.jms.TemporaryTopic;
import jakarta.jms.TextMessage;
import jakarta.jms.Topic;
import jakarta.jms.TransactionRolledBackException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Enumeration;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import org.apache.qpid.jms.JmsConnectionFactory;
import org.springframework.jms.core.JmsTemplate;
import org.springframework.jms.listener.DefaultMessageListenerContainer;

/** Usage: Features URL CASE... Each case has a queue of its name in capitals. */
class Features extends Check implements AutoCloseable {
    final String url;
    final ConnectionFactory factory;
    final Connection connection;
    final Session session;
    final jakarta.jms.Queue queue;
    final MessageProducer producer;

    public static void main(String[] args) throws Exception {
        runCases(Features.class, args[0], Arrays.copyOfRange(args, 1, args.length));
    }

    Features(String url, String name) throws JMSException {
        this.url = url;
        factory = new JmsConnectionFactory(url);
        connection = factory.createConnection();
        connection.start();
        session = connection.createSession(Session.AUTO_ACKNOWLEDGE);
        queue = session.createQueue(name);
        producer = session.createProducer(queue);
    }

    @Override
    public void close() throws JMSException {
        connection.close();
    }

    String with(String option) {
        return url.contains(option) ? url : url + (url.contains("?") ? "&" : "?") + option;
    }

    void send(String... texts) throws JMSException {
        for (String text : texts) {
            producer.send(session.createTextMessage(text));
        }
    }

    /** Checks that the queue holds just these, and takes them. */
    void holds(String... texts) throws JMSException {
        try (MessageConsumer consumer = session.createConsumer(queue)) {
            for (String text : texts) {
                expect(consumer, text);
            }
            equal(consumer.receiveNoWait(), null);
        }
    }

    void bodies() throws JMSException {
        byte[] large = new byte[3 << 20];
        new Random(1).nextBytes(large);
        BytesMessage bytes = session.createBytesMessage();
        bytes.writeBytes(large);
        MapMessage map = session.createMapMessage(), withChar = session.createMapMessage();
        map.setInt("horses <\"3\">", 3);
        map.setBytes("raw", new byte[] {0, -1});
        map.setString("none", null);
        withChar.setChar("c", 'x');
        StreamMessage stream = session.createStreamMessage();
        stream.writeDouble(2.5);
        stream.writeString(" a & b\r\n");
        for (Message m : List.of(session.createTextMessage("тройка"), bytes, map, withChar, stream,
                session.createObjectMessage(new ArrayList<>(List.of("a"))), session.createMessage(),
                        session.createTextMessage())) {
            producer.send(m);
        }
        MessageConsumer consumer = session.createConsumer(queue);
        equal(((TextMessage) receive(consumer)).getText(), "тройка");
        equal(((BytesMessage) receive(consumer)).getBody(byte[].class), large);
        map = (MapMessage) receive(consumer);
        equal(map.getObject("horses <\"3\">"), 3);
        equal(map.getBytes("raw"), new byte[] {0, -1});
        equal(map.itemExists("none") && map.getObject("none") == null, true);
        equal(((MapMessage) receive(consumer)).getChar("c"), 'x');
        stream = (StreamMessage) receive(consumer);
        equal(stream.readObject(), 2.5);
        equal(stream.readObject(), " a & b\r\n");
        equal(((ObjectMessage) receive(consumer)).getObject(), List.of("a"));
        equal(receive(consumer).getClass().getSimpleName(), "JmsMessage");
        equal(((TextMessage) receive(consumer)).getText(), null);
    }

    void headers() throws JMSException {
        Message sent = session.createTextMessage("x");
        Map<String, Object> properties =
                Map.of("t", true, "b", (byte) 1, "s", (short) 2, "i", 3, "l", 4L, "f", 5.5f, "d", 6.5,
                "text", "<&>", "JMSXGroupID", "g", "JMSXGroupSeq", 2);
        for (var p : properties.entrySet()) {
            sent.setObjectProperty(p.getKey(), p.getValue());
        }
        sent.setJMSType("order");
        sent.setJMSCorrelationID("a correlation id that is longer than MQ's 24 bytes");
        sent.setJMSReplyTo(session.createQueue("REPLIES"));
        producer.send(sent, DeliveryMode.NON_PERSISTENT, 7, 3_600_000);
        Message got = receive(session.createConsumer(queue));
        for (var p : properties.entrySet()) {
            equal(got.getObjectProperty(p.getKey()), p.getValue());
        }
        equal(List.of(got.getJMSMessageID(), got.getJMSCorrelationID(), got.getJMSType(), got.getJMSReplyTo(),
                got.getJMSDestination(),
                        got.getJMSPriority(), got.getJMSDeliveryMode(), got.getJMSExpiration(), got.getJMSTimestamp(),
                        got.getJMSRedelivered()),
                List.of(sent.getJMSMessageID(), sent.getJMSCorrelationID(), "order", sent.getJMSReplyTo(), queue,
                        7, DeliveryMode.NON_PERSISTENT, sent.getJMSExpiration(), sent.getJMSTimestamp(), false));
    }

    void acknowledgements() throws JMSException {
        for (int mode : new int[] {Session.AUTO_ACKNOWLEDGE, Session.DUPS_OK_ACKNOWLEDGE}) {
            send("taken", "prefetched");
            try (Session s = connection.createSession(mode)) {
                expect(s.createConsumer(queue), "taken");
            }
            try (MessageConsumer consumer = session.createConsumer(queue)) {
                equal(expect(consumer, "prefetched").getJMSRedelivered(), false);
            }
        }
        send("acknowledged", "not");
        try (Session s = connection.createSession(Session.CLIENT_ACKNOWLEDGE)) {
            MessageConsumer consumer = s.createConsumer(queue);
            expect(consumer, "acknowledged").acknowledge();
            expect(consumer, "not");
            s.recover();
            equal(expect(consumer, "not").getJMSRedelivered(), true);
        }
        try (MessageConsumer consumer = session.createConsumer(queue)) {
            equal(expect(consumer, "not").getJMSRedelivered(), true);
        }
        holds();
    }

    void transactions() throws JMSException {
        try (Session s = connection.createSession(Session.SESSION_TRANSACTED)) {
            MessageProducer p = s.createProducer(queue);
            p.send(s.createTextMessage("undone"));
            s.rollback();
            p.send(s.createTextMessage("request"));
            holds();
            s.commit();
            MessageConsumer consumer = s.createConsumer(queue);
            expect(consumer, "request");
            p.send(s.createTextMessage("undone"));
            s.rollback();
            expect(consumer, "request");
            p.send(s.createTextMessage("reply"));
            s.commit();
            consumer.close();
            p.send(s.createTextMessage("half of a unit"));
            s.createProducer(s.createQueue("FULL")).send(s.createTextMessage("refused"));
            fails(TransactionRolledBackException.class, "MQRC_Q_FULL", s::commit);
            p.send(s.createTextMessage("never committed"));
        }
        holds("reply");
    }

    void listeners() throws Exception {
        BlockingQueue<Message> heard = new LinkedBlockingQueue<>();
        connection.createSession().createConsumer(queue).setMessageListener(heard::add);
        final int count = 3000; // beyond the credit of both links
        producer.setDeliveryMode(DeliveryMode.NON_PERSISTENT);
        for (int n = 0; n < count; n++) {
            send("" + n);
        }
        for (int n = 0; n < count; n++) {
            equal(heard.poll(PATIENCE, TimeUnit.MILLISECONDS).getBody(String.class), "" + n);
        }
    }

    void selectors() throws JMSException {
        Message m = null;
        for (String colour : List.of("red", "blue", "green")) {
            m = session.createTextMessage(colour);
            m.setStringProperty("colour", colour);
            producer.send(m);
        }
        expect(session.createConsumer(queue, "colour LIKE 'b%' AND JMSPriority = 4"), "blue");
        expect(session.createConsumer(queue, "JMSMessageID = '" + m.getJMSMessageID() + "'"), "green");
        holds("red");
    }

    void delay() throws JMSException {
        producer.setDeliveryDelay(3_600_000);
        send("in an hour");
        producer.setDeliveryDelay(300);
        send("soon");
        producer.setDeliveryDelay(0);
        Message m = expect(session.createConsumer(queue), "soon");
        equal(m.getJMSDeliveryTime() - m.getJMSTimestamp(), 300L);
        equal(System.currentTimeMillis() >= m.getJMSDeliveryTime(), true);
        holds();
    }

    void browsing() throws JMSException {
        send("a", "b");
        try (QueueBrowser browser = session.createBrowser(queue)) {
            List<String> seen = new ArrayList<>();
            for (Enumeration<?> e = browser.getEnumeration(); e.hasMoreElements(); ) {
                seen.add(((TextMessage) e.nextElement()).getText());
            }
            equal(seen, List.of("a", "b"));
        }
        holds("a", "b");
    }

    void requestReply() throws JMSException {
        TemporaryQueue replies = session.createTemporaryQueue();
        Message request = session.createTextMessage("question");
        request.setJMSReplyTo(replies);
        producer.send(request);
        try (Connection other = factory.createConnection()) {
            other.start();
            Session s = other.createSession();
            Message got = expect(s.createConsumer(queue), "question"), reply = s.createTextMessage("answer");
            equal(got.getJMSReplyTo() instanceof TemporaryQueue, true);
            reply.setJMSCorrelationID(got.getJMSMessageID());
            MessageProducer anonymous = s.createProducer(null);
            anonymous.send(got.getJMSReplyTo(), reply);
            try (MessageConsumer consumer =
                    session.createConsumer(replies, "JMSCorrelationID = '" + request.getJMSMessageID() + "'")) {
                expect(consumer, "answer");
            }
            replies.delete();
            fails(JMSException.class, "MQRC_", () -> anonymous.send(got.getJMSReplyTo(), reply));
        }
    }

    /** The queue has BOTHRESH(3) and BOQNAME(BACKOUT). */
    void poison() throws JMSException {
        send("bad", "good");
        try (Session s = connection.createSession(Session.SESSION_TRANSACTED)) {
            MessageConsumer consumer = s.createConsumer(queue);
            for (int count = 1; count <= 3; count++) {
                equal(expect(consumer, "bad").getIntProperty("JMSXDeliveryCount"), count);
                s.rollback();
            }
            equal(expect(consumer, "good").getIntProperty("JMSXDeliveryCount"), 1);
            s.commit();
        }
        expect(session.createConsumer(session.createQueue("BACKOUT")), "bad");
    }

    void throwing() throws Exception {
        send("bad", "good");
        Map<String, Integer> heard = new ConcurrentHashMap<>();
        try (Session s = connection.createSession(Session.AUTO_ACKNOWLEDGE)) {
            CountDownLatch good = listen(s, heard, () -> {
                throw new java.lang.IllegalStateException("the listener fails");
            });
            awaitBackout(good);
        }
        equal(heard, Map.of("bad", 3, "good", 1));
    }

    /** The server hears nothing of recover(), so the client has to count. */
    void recovering() throws Exception {
        send("bad", "good");
        Map<String, Integer> heard = new ConcurrentHashMap<>();
        String counting = with("jms.redeliveryPolicy.maxRedeliveries=2&jms.redeliveryPolicy.outcome=REJECTED");
        try (Connection c = new JmsConnectionFactory(counting).createConnection()) {
            Session s = c.createSession(Session.AUTO_ACKNOWLEDGE);
            c.start();
            awaitBackout(listen(s, heard, s::recover));
        }
        equal(heard, Map.of("bad", 3, "good", 1));
    }

    /** Counts what a listener hears. It fails with "bad", and opens the latch for any other message. */
    CountDownLatch listen(Session s, Map<String, Integer> heard, Action fail) throws JMSException {
        CountDownLatch good = new CountDownLatch(1);
        s.createConsumer(queue).setMessageListener(m -> {
            try {
                String body = m.getBody(String.class);
                heard.merge(body, 1, Integer::sum);
                if (body.equals("bad")) {
                    fail.run();
                } else {
                    good.countDown();
                }
            } catch (Exception e) {
                throw new RuntimeException(e);
            }
        });
        return good;
    }

    void awaitBackout(CountDownLatch good) throws Exception {
        expect(session.createConsumer(session.createQueue("BACKOUT")), "bad");
        equal(good.await(PATIENCE, TimeUnit.MILLISECONDS), true);
    }

    void errors() throws JMSException {
        fails(InvalidDestinationException.class, "MQRC_UNKNOWN_OBJECT_NAME",
                () -> session.createProducer(session.createQueue("NONE")));
        fails(InvalidDestinationException.class, "MQRC_UNKNOWN_OBJECT_NAME",
                () -> session.createConsumer(session.createQueue("NONE")));
        fails(ResourceAllocationException.class, "MQRC_Q_FULL",
                () -> session.createProducer(session.createQueue("FULL")).send(session.createMessage()));
        for (int round = 0; round < 2; round++) {
            try (Connection first = factory.createConnection(); Connection second = factory.createConnection()) {
                first.setClientID("mine");
                fails(InvalidClientIDException.class, "in use", () -> second.setClientID("mine"));
            }
        }
    }

    void topics() throws JMSException {
        Topic topic = session.createTopic("horses/grey");
        MessageConsumer all = session.createConsumer(session.createTopic("horses/#")), foreign =
                session.createConsumer(topic, null, true);
        session.createProducer(topic).send(session.createTextMessage("own"));
        try (JMSContext other = factory.createContext()) {
            other.createProducer().send(topic, "other");
        }
        equal(expect(all, "own").getJMSDestination(), topic);
        expect(foreign, "other");
        TemporaryTopic temporary = session.createTemporaryTopic();
        MessageConsumer consumer = session.createConsumer(temporary);
        session.createProducer(temporary).send(session.createTextMessage("brief"));
        expect(consumer, "brief");
    }

    void subscriptions() throws JMSException {
        Topic topic = session.createTopic("news");
        MessageProducer news = session.createProducer(topic);
        for (int visit = 0; visit < 2; visit++) {
            try (JMSContext reader = factory.createContext()) {
                reader.setClientID("reader");
                try (JMSConsumer consumer = reader.createDurableConsumer(topic, "mine")) {
                    if (visit == 1) {
                        equal(consumer.receiveBody(String.class, PATIENCE), "while away 0");
                    }
                }
                if (visit == 1) {
                    reader.unsubscribe("mine");
                    fails(InvalidDestinationRuntimeException.class, "", () -> reader.unsubscribe("mine"));
                }
            }
            news.send(session.createTextMessage("while away " + visit));
        }
        for (boolean durable : new boolean[] {true, false}) {
            ConnectionFactory pulling = new JmsConnectionFactory(with("jms.prefetchPolicy.all=0"));
            try (JMSContext a = pulling.createContext(); JMSContext b = pulling.createContext()) {
                List<JMSConsumer> pair = new ArrayList<>();
                for (JMSContext c : List.of(a, b)) {
                    pair.add(durable ? c.createSharedDurableConsumer(topic, "pool") : c.createSharedConsumer(topic,
                            "pool"));
                }
                news.send(session.createTextMessage("0"));
                news.send(session.createTextMessage("1"));
                equal(pair.get(1).receiveBody(String.class, PATIENCE), "0");
                equal(pair.get(0).receiveBody(String.class, PATIENCE), "1");
                equal(pair.get(0).receiveNoWait(), null);
            }
        }
        session.unsubscribe("pool");
    }

    void spring() throws Exception {
        BlockingQueue<Integer> counts = new LinkedBlockingQueue<>();
        DefaultMessageListenerContainer container = new DefaultMessageListenerContainer();
        container.setConnectionFactory(factory);
        container.setDestination(queue);
        container.setSessionTransacted(true);
        container.setConcurrentConsumers(3);
        container.setErrorHandler(e -> {});
        container.setMessageListener((org.springframework.jms.listener.SessionAwareMessageListener<Message>) (m, s) -> {
            if (m.getIntProperty("JMSXDeliveryCount") == 1) {
                throw new RuntimeException("the first try fails");
            }
            counts.add(m.getIntProperty("JMSXDeliveryCount"));
        });
        container.afterPropertiesSet();
        container.start();
        for (int n = 0; n < 20; n++) {
            new JmsTemplate(factory).convertAndSend(queue, "" + n);
        }
        for (int n = 0; n < 20; n++) {
            equal(counts.poll(PATIENCE, TimeUnit.MILLISECONDS), 2);
        }
        container.shutdown();
        equal(counts.size(), 0);
        holds();
    }

    /** A Go program answers on GO.IN as MQ programs do, with the request's id as the correlation id. */
    void withGo() throws JMSException {
        MapMessage request = session.createMapMessage();
        request.setInt("horses", 3);
        request.setStringProperty("colour", "grey");
        request.setJMSReplyTo(queue);
        session.createProducer(session.createQueue("GO.IN")).send(request, DeliveryMode.PERSISTENT, 6, 0);
        Message reply = expect(session.createConsumer(queue, "JMSCorrelationID = '" + request.getJMSMessageID() + "'"),
                "from Go");
        equal(reply.getJMSCorrelationID(), request.getJMSMessageID());
        equal(reply.getObjectProperty("count"), 3);
        equal(((MapMessage) receive(session.createConsumer(queue))).getObject("bells"), 2L);
    }
}
