import static org.junit.Assert.assertEquals;
import static org.junit.Assert.assertFalse;
import static org.junit.Assert.assertNull;
import static org.junit.Assert.assertThrows;
import static org.junit.Assert.assertTrue;

import io.github.troikamq.channel.MqiException;
import jakarta.jms.DeliveryMode;
import jakarta.jms.IllegalStateException;
import jakarta.jms.InvalidDestinationException;
import jakarta.jms.InvalidSelectorException;
import jakarta.jms.JMSConsumer;
import jakarta.jms.JMSContext;
import jakarta.jms.JMSException;
import jakarta.jms.JMSRuntimeException;
import jakarta.jms.Message;
import jakarta.jms.MessageConsumer;
import jakarta.jms.MessageFormatException;
import jakarta.jms.MessageFormatRuntimeException;
import jakarta.jms.MessageProducer;
import jakarta.jms.ObjectMessage;
import jakarta.jms.Queue;
import jakarta.jms.Session;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Enumeration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Future;
import java.util.concurrent.LinkedBlockingQueue;
import org.junit.Test;

/** Receiving, listening and browsing. */
public class ConsumerCases extends Cases {
    @Test
    public void nothingIsReadAheadUnlessAskedFor() throws Exception {
        send(queue, "1", "2", "3");
        MessageConsumer first = connection.createSession().createConsumer(queue);
        assertEquals("1", text(first.receive(PATIENCE)));
        assertEquals(List.of("2", "3"), drain(queue));
    }

    @Test
    public void whatWasReadAheadAndNotSeenGoesBackUnmarked() throws Exception {
        for (int mode : new int[] {Session.AUTO_ACKNOWLEDGE, Session.DUPS_OK_ACKNOWLEDGE}) {
            send(queue, "1", "2", "3");
            Queue ahead = session.createQueue("queue:///" + name + "?readAheadAllowed=1");
            MessageConsumer first = connection.createSession(mode).createConsumer(ahead);
            assertEquals("1", text(first.receive(PATIENCE)));
            assertEquals(List.of(), drain(queue));
            first.close();
            assertEquals(List.of("2", "3"), drain(queue));
        }
    }

    @Test
    public void whatIsNotAcknowledgedComesAgainMarked() throws Exception {
        send(queue, "1", "2", "3");
        Session client = connection.createSession(Session.CLIENT_ACKNOWLEDGE);
        MessageConsumer consumer = client.createConsumer(queue);
        consumer.receive(PATIENCE).acknowledge();
        assertFalse(consumer.receive(PATIENCE).getJMSRedelivered());
        client.recover();
        assertTrue(consumer.receive(PATIENCE).getJMSRedelivered());
        client.close();
        assertEquals(List.of("2**", "3"), drain(queue));
    }

    @Test
    public void aBodyOfTheWrongTypeStaysForTheNextReceive() throws Exception {
        send(queue, "1", "2");
        try (JMSContext context = factory.createContext()) {
            JMSConsumer consumer = context.createConsumer(queue);
            assertThrows(MessageFormatRuntimeException.class, () -> consumer.receiveBody(byte[].class, PATIENCE));
            assertEquals("1", text(consumer.receiveNoWait()));
            assertThrows(MessageFormatRuntimeException.class, () -> consumer.receiveBodyNoWait(Map.class));
            // Another consumer's acknowledgement must not take it along.
            Queue other = define(name + ".OTHER", "");
            send(other, "x");
            assertEquals("x", context.createConsumer(other).receiveBody(String.class));
        }
        assertEquals(List.of("2*"), drain(queue));
    }

    @Test
    public void listenersOfOneSessionTakeTurnsOnOneThread() throws Exception {
        Queue other = define(name + ".OTHER", "");
        send(queue, "a", "a", "a");
        send(other, "b", "b", "b");
        connection.stop();
        BlockingQueue<String> seen = new LinkedBlockingQueue<>();
        Set<Thread> threads = ConcurrentHashMap.newKeySet();
        Session listening = connection.createSession();
        for (Queue each : List.of(queue, other)) {
            listening.createConsumer(each).setMessageListener(message -> {
                threads.add(Thread.currentThread());
                seen.add(text(message));
            });
        }
        connection.start();
        StringBuilder order = new StringBuilder();
        while (order.length() < 6) {
            order.append(next(seen));
        }
        assertTrue(order.toString(), order.toString().matches("(ab)+|(ba)+"));
        assertEquals(1, threads.size());
    }

    @Test
    public void stopWaitsForTheListenerAndThenDeliversNothing() throws Exception {
        BlockingQueue<String> seen = new LinkedBlockingQueue<>();
        BlockingQueue<String> leave = new LinkedBlockingQueue<>();
        connection.createSession().createConsumer(queue).setMessageListener(message -> {
            seen.add(text(message));
            seen.add(unchecked(() -> next(leave)));
        });
        send(queue, "1", "2");
        assertEquals("1", next(seen));
        Thread stopper = new Thread(() -> unchecked(() -> {
            connection.stop();
            return seen.add("stopped");
        }));
        stopper.start();
        while (stopper.isAlive() && stopper.getState() != Thread.State.WAITING) {
            Thread.yield();
        }
        leave.add("left");
        assertEquals(List.of("left", "stopped"), List.of(next(seen), next(seen)));
        assertEquals(List.of("2"), drain(connect().createSession().createConsumer(queue)));
    }

    @Test
    public void aListenerMayCloseItsConsumerButNotItsSession() throws Exception {
        send(queue, "1", "2");
        BlockingQueue<Exception> refusals = new LinkedBlockingQueue<>();
        Session listening = connection.createSession();
        MessageConsumer consumer = listening.createConsumer(queue);
        consumer.setMessageListener(message -> unchecked(() -> {
            assertThrows(IllegalStateException.class, listening.createConsumer(queue)::receiveNoWait);
            consumer.close();
            assertThrows(IllegalStateException.class, connection::stop);
            return refusals.add(assertThrows(IllegalStateException.class, listening::close));
        }));
        next(refusals);
        listening.close();
        assertEquals(List.of("2"), drain(queue));
    }

    @Test
    public void aListenerThatHasBeenReplacedGetsNoLaterMessage() throws Exception {
        BlockingQueue<String> seen = new LinkedBlockingQueue<>();
        MessageConsumer consumer = connection.createSession().createConsumer(queue);
        MessageProducer producer = session.createProducer(queue);
        producer.setDeliveryMode(DeliveryMode.NON_PERSISTENT);
        for (int i = 0; i < 300; i++) {
            String round = Integer.toString(i);
            consumer.setMessageListener(message -> seen.add(round));
            producer.send(session.createMessage());
            assertEquals(round, next(seen));
        }
    }

    @Test
    public void closingEndsAWaitingReceive() throws Exception {
        MessageConsumer consumer = connection.createSession().createConsumer(queue);
        Future<Message> received = CompletableFuture.supplyAsync(() -> unchecked(consumer::receive));
        awaitDisplay("DISPLAY QSTATUS(" + name + ") TYPE(HANDLE) ALL", "HSTATE(ACTIVE)");
        connection.close();
        assertNull(received.get());
    }

    @Test
    public void aListenerOutlastsAnInhibitedQueue() throws Exception {
        BlockingQueue<JMSException> failures = new LinkedBlockingQueue<>();
        BlockingQueue<String> seen = new LinkedBlockingQueue<>();
        connection.setExceptionListener(failures::add);
        connection.createSession().createConsumer(queue).setMessageListener(message -> seen.add(text(message)));
        Rig.mqsc("ALTER QLOCAL(" + name + ") GET(DISABLED)");
        assertEquals("2016", next(failures).getErrorCode());
        send(queue, "1");
        Rig.mqsc("ALTER QLOCAL(" + name + ") GET(ENABLED)");
        assertEquals("1", next(seen));
    }

    @Test
    public void idsSelectMessages() throws Exception {
        Message request = session.createTextMessage("request");
        Message reply = session.createTextMessage("reply");
        MessageProducer producer = session.createProducer(queue);
        send(queue, "other");
        producer.send(request);
        reply.setJMSCorrelationID(request.getJMSMessageID());
        producer.send(reply);
        String id = " = '" + request.getJMSMessageID() + "'";
        assertEquals(1, Collections.list(browse("JMSCorrelationID" + id)).size());
        assertEquals(List.of("reply"), drain(session.createConsumer(queue, "JMSCorrelationID" + id)));
        assertEquals(List.of("request"), drain(session.createConsumer(queue, "JMSMessageID" + id)));
        assertEquals(List.of("other"), drain(queue));
    }

    private Enumeration<?> browse(String selector) throws JMSException {
        return session.createBrowser(queue, selector).getEnumeration();
    }

    @Test
    public void failuresCarryTheirReasons() throws Exception {
        JMSException unknown = assertThrows(InvalidDestinationException.class,
                () -> session.createConsumer(session.createQueue("NONE")));
        assertEquals("2085", unknown.getErrorCode());
        assertEquals(2085, ((MqiException) unknown.getLinkedException()).getReason());
        assertEquals("2459", assertThrows(InvalidSelectorException.class, () -> browse("a !")).getErrorCode());
        Queue full = define(name + ".FULL", "MAXDEPTH(0)");
        try (JMSContext context = factory.createContext()) {
            JMSRuntimeException refused =
                    assertThrows(JMSRuntimeException.class, () -> context.createProducer().send(full, "x"));
            assertEquals("2053", refused.getErrorCode());
            assertEquals(2053, ((MqiException) refused.getCause()).getReason());
        }
    }

    @Test
    public void anObjectIsReadOnlyThroughTheFilter() throws Exception {
        ArrayList<String> object = new ArrayList<>(List.of("oats"));
        session.createProducer(queue).send(session.createObjectMessage(object));
        assertThrows(MessageFormatException.class, ((ObjectMessage) browse(null).nextElement())::getObject);
        factory.setObjectFilter("java.util.ArrayList");
        assertEquals(object, connect().createSession().createConsumer(queue).receive().getBody(List.class));
    }
}
