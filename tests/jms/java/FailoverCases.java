import static org.junit.Assert.assertEquals;
import static org.junit.Assert.assertNotNull;
import static org.junit.Assert.assertThrows;

import jakarta.jms.InvalidClientIDException;
import jakarta.jms.Message;
import jakarta.jms.MessageProducer;
import jakarta.jms.Queue;
import jakarta.jms.Session;
import jakarta.jms.TemporaryQueue;
import jakarta.jms.TransactionRolledBackException;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.Test;

/** What the API makes of a failover. */
public class FailoverCases extends Cases {
    @Test
    public void aFailoverMakesNoMessagePoison() throws Exception {
        Queue backout = define(name + ".BACKOUT", "");
        Rig.mqsc("ALTER QLOCAL(" + name + ") BOTHRESH(1) BOQNAME(" + name + ".BACKOUT)");
        send(queue, "good");
        Session client = connection.createSession(Session.CLIENT_ACKNOWLEDGE);
        assertEquals("good", text(client.createConsumer(queue).receive(PATIENCE)));
        Rig.failOver();
        assertEquals(List.of("good*"), drain(queue));
        assertEquals(List.of(), drain(backout));
    }

    @Test
    public void workThatAFailoverBackedOutIsNeverAcknowledgedInPart() throws Exception {
        Queue out = define(name + ".OUT", "");
        Queue second = define(name + ".SECOND", "");
        send(queue, "1");
        send(second, "2");
        Session client = connection.createSession(Session.CLIENT_ACKNOWLEDGE);
        Message first = client.createConsumer(queue).receive(PATIENCE);

        // This listener commits two messages at a time, and nobody else is there to roll back.
        Queue pairs = define(name + ".PAIRS", "");
        BlockingQueue<String> seen = new LinkedBlockingQueue<>();
        Session transacted = connection.createSession(Session.SESSION_TRANSACTED);
        MessageProducer producer = transacted.createProducer(out);
        AtomicInteger count = new AtomicInteger();
        transacted.createConsumer(pairs).setMessageListener(message -> unchecked(() -> {
            producer.send(message);
            try {
                if (count.incrementAndGet() % 2 == 0) {
                    transacted.commit();
                    return seen.add("committed");
                }
                return seen.add("sent");
            } catch (TransactionRolledBackException e) {
                return seen.add("rolled back");
            }
        }));
        send(pairs, "a");
        assertEquals("sent", next(seen));

        Rig.failOver();
        assertNotNull(client.createConsumer(second).receive(PATIENCE));
        assertEquals("2003", assertThrows(TransactionRolledBackException.class, first::acknowledge).getErrorCode());
        assertEquals(List.of("1*"), drain(queue));
        assertEquals(List.of("2*"), drain(second));

        assertEquals(List.of("rolled back", "sent"), List.of(next(seen), next(seen)));
        send(pairs, "b");
        assertEquals("committed", next(seen));
        assertEquals(List.of("a", "b"), drain(out).stream().map(text -> text.replace("*", "")).toList());
    }

    @Test
    public void clientIdsTemporaryQueuesAndSubscriptionsAreRestored() throws Exception {
        factory.setClientID("shop");
        Session shop = connect().createSession();
        TemporaryQueue temporary = shop.createTemporaryQueue();
        BlockingQueue<String> seen = new LinkedBlockingQueue<>();
        shop.createConsumer(temporary).setMessageListener(message -> seen.add(text(message)));
        shop.createDurableConsumer(topic, "news").setMessageListener(message -> seen.add(text(message)));
        Rig.failOver();
        send(topic, "news");
        assertEquals("news", next(seen));
        send(temporary, "reply");
        assertEquals("reply", next(seen));
        assertThrows(InvalidClientIDException.class, this::connect);
    }
}
