import static org.junit.Assert.assertEquals;
import static org.junit.Assert.assertThrows;
import static org.junit.Assert.assertTrue;

import jakarta.jms.InvalidClientIDException;
import jakarta.jms.InvalidDestinationException;
import jakarta.jms.JMSException;
import jakarta.jms.MessageConsumer;
import jakarta.jms.Session;
import java.util.List;
import org.junit.Test;

/** Client ids and subscriptions. */
public class TopicCases extends Cases {
    private Session as(String clientId) throws JMSException {
        factory.setClientID(clientId);
        return connect().createSession();
    }

    @Test
    public void oneConnectionAtATimeHasAClientId() throws Exception {
        as("shop");
        assertEquals("2042", assertThrows(InvalidClientIDException.class, this::connect).getErrorCode());
        assertTrue(Rig.mqsc("DISPLAY CONN(*) TYPE(HANDLE) ALL").contains("AMQ8276I"));
        connections.get(1).close();
        as("shop");
    }

    @Test
    public void aLaterSubscriberIsSentTheRetainedPublication() throws Exception {
        var retained = session.createTextMessage("kept");
        retained.setIntProperty("JMS_IBM_Retain", 1);
        session.createProducer(topic).send(retained);
        send(topic, "not kept");
        MessageConsumer later = session.createConsumer(topic);
        var received = later.receive(60_000);
        assertEquals("kept", received.getBody(String.class));
        assertEquals(1, received.getIntProperty("JMS_IBM_Retain"));
        assertEquals(List.of(), drain(later));
    }

    @Test
    public void noLocalLeavesOutTheConnectionsOwnPublications() throws Exception {
        MessageConsumer all = session.createConsumer(topic);
        MessageConsumer others = session.createConsumer(topic, "JMSPriority = 4 OR size = 1", true);
        send(topic, "own");
        send(session.createTopic(topic.getTopicName() + "?targetClient=1"), "plain");
        connect().createSession().createProducer(topic).send(session.createTextMessage("other"));
        assertEquals(List.of("own", "plain", "other"), drain(all));
        assertEquals(List.of("other"), drain(others));
    }

    @Test
    public void aDurableSubscriptionCollectsWhileItsClientIsAway() throws Exception {
        as("a:b").createDurableConsumer(topic, "prices", null, true);
        connections.get(1).close();
        send(topic, "1");
        Session again = as("a:b");
        again.createProducer(topic).send(again.createTextMessage("own"));
        MessageConsumer consumer = again.createDurableConsumer(topic, "prices", null, true);
        assertEquals(List.of("1"), drain(consumer));
        assertTrue(Rig.mqsc("DISPLAY SUB('JMS:*')").contains(":a%3Ab:prices)"));
        assertEquals("2429", assertThrows(JMSException.class, () -> again.unsubscribe("prices")).getErrorCode());
        consumer.close();
        again.unsubscribe("prices");
        assertThrows(InvalidDestinationException.class, () -> again.unsubscribe("prices"));
    }

    @Test
    public void aDurableSubscriptionStaysSharedOrUnshared() throws Exception {
        Session shop = as(name);
        shop.createDurableConsumer(topic, "own").close();
        shop.createSharedDurableConsumer(topic, "shared").close();
        connections.get(1).createDurableConnectionConsumer(topic, "pooled", null, () -> null, 1).close();
        send(topic, "1");
        for (String selector : List.of("", "size = 1")) {
            assertEquals("2432", assertThrows(JMSException.class,
                    () -> shop.createSharedDurableConsumer(topic, "own", selector)).getErrorCode());
            assertEquals("2432", assertThrows(JMSException.class,
                    () -> shop.createDurableConsumer(topic, "shared", selector, false)).getErrorCode());
        }
        assertEquals(List.of("1"), drain(shop.createDurableConsumer(topic, "own")));
        assertEquals(List.of("1"), drain(shop.createDurableConsumer(topic, "pooled")));
        assertEquals(List.of("1"), drain(shop.createSharedDurableConsumer(topic, "shared")));
    }

    @Test
    public void aSharedSubscriptionGivesEachMessageToOneConsumer() throws Exception {
        MessageConsumer first = session.createSharedConsumer(topic, name);
        MessageConsumer second = connect().createSession().createSharedConsumer(topic, name);
        MessageConsumer durable = session.createSharedDurableConsumer(topic, name);
        send(topic, "1", "2");
        assertEquals("1", text(first.receiveNoWait()));
        assertEquals(List.of("2"), drain(second));
        assertEquals(List.of("1", "2"), drain(durable));
    }

    @Test
    public void aSubscriberThatClosesInATransactionCanStillCommit() throws Exception {
        Session transacted = connection.createSession(Session.SESSION_TRANSACTED);
        MessageConsumer consumer = transacted.createConsumer(topic);
        send(topic, "1");
        transacted.createProducer(queue).send(consumer.receive(PATIENCE));
        consumer.close();
        transacted.commit();
        assertEquals(List.of("1"), drain(queue));
    }
}
