import static org.junit.Assert.assertEquals;
import static org.junit.Assert.assertNull;
import static org.junit.Assert.assertThrows;
import static org.junit.Assert.assertTrue;

import io.github.troikamq.jms.TroikaConstants;
import io.github.troikamq.jms.TroikaQueue;
import jakarta.jms.CompletionListener;
import jakarta.jms.Connection;
import jakarta.jms.Destination;
import jakarta.jms.InvalidDestinationException;
import jakarta.jms.JMSContext;
import jakarta.jms.JMSException;
import jakarta.jms.JMSProducer;
import jakarta.jms.Message;
import jakarta.jms.MessageConsumer;
import jakarta.jms.MessageProducer;
import jakarta.jms.Queue;
import jakarta.jms.Session;
import jakarta.jms.TemporaryQueue;
import jakarta.jms.TransactionRolledBackException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.Test;

/** Sending. */
public class ProducerCases extends Cases {
    @Test
    public void completionsComeInOrderAndBeforeCloseReturns() throws Exception {
        Rig.mqsc("ALTER QLOCAL(" + name + ") MAXDEPTH(100)");
        List<String> told = new CopyOnWriteArrayList<>();
        CompletionListener listener = new CompletionListener() {
            @Override
            public void onCompletion(Message message) {
                told.add(unchecked(() -> message.getBody(String.class) + message.getJMSMessageID().substring(0, 3)));
            }

            @Override
            public void onException(Message message, Exception e) {
                told.add(((JMSException) e).getErrorCode());
            }
        };
        List<String> wanted = new ArrayList<>();
        try (JMSContext context = factory.createContext()) {
            JMSProducer producer = context.createProducer().setAsync(listener);
            for (int i = 0; i <= 100; i++) {
                producer.send(queue, Integer.toString(i));
                wanted.add(i < 100 ? i + "ID:" : "2053");
            }
        }
        assertEquals(wanted, told);
    }

    @Test
    public void aRefusedSendThatDidNotWaitFailsItsCommit() throws Exception {
        Rig.mqsc("ALTER QLOCAL(" + name + ") MAXDEPTH(2)");
        Session transacted = connection.createSession(Session.SESSION_TRANSACTED);
        MessageProducer producer = transacted.createProducer(session.createQueue(name + "?putAsyncAllowed=1"));
        Message first = session.createTextMessage("1");
        producer.send(first);
        transacted.commit();
        producer.send(session.createTextMessage("2"));
        producer.send(session.createTextMessage("3"));
        assertThrows(TransactionRolledBackException.class, transacted::commit);
        MessageConsumer consumer = session.createConsumer(queue);
        assertEquals(first.getJMSMessageID(), consumer.receiveNoWait().getJMSMessageID());
        assertNull(consumer.receiveNoWait());
    }

    @Test
    public void aDelayedMessageIsNotSeenEarly() throws Exception {
        MessageProducer producer = session.createProducer(queue);
        producer.setDeliveryDelay(1000);
        Message sent = session.createTextMessage("later");
        producer.send(sent);
        Message received = session.createConsumer(queue).receive(PATIENCE);
        assertEquals(sent.getJMSTimestamp() + 1000, received.getJMSDeliveryTime());
        assertTrue(System.currentTimeMillis() >= received.getJMSDeliveryTime());
    }

    @Test
    public void aReplyReachesATemporaryQueueThatOnlyItsConnectionReads() throws Exception {
        TemporaryQueue replies = session.createTemporaryQueue();
        Message request = session.createTextMessage("request");
        request.setJMSReplyTo(replies);
        session.createProducer(queue).send(request);

        Session server = connect().createSession();
        Destination replyTo = server.createConsumer(queue).receive(PATIENCE).getJMSReplyTo();
        assertEquals(replies, replyTo);
        assertThrows(InvalidDestinationException.class, () -> server.createConsumer(replyTo));
        MessageProducer replier = server.createProducer(null);
        replier.send(replyTo, server.createTextMessage("reply"));

        MessageConsumer consumer = session.createConsumer(replies);
        assertEquals(List.of("reply"), drain(consumer));
        assertThrows(JMSException.class, replies::delete);
        consumer.close();
        replies.delete();
        assertThrows(InvalidDestinationException.class, () -> replier.send(replyTo, server.createMessage()));
    }

    @Test
    public void aTemporaryQueueFromAPermanentModelEndsWithItsConnection() throws Exception {
        Rig.mqsc("DEFINE QMODEL(" + name + ".MODEL) DEFTYPE(PERMDYN)");
        factory.setTemporaryModel(name + ".MODEL");
        Connection owner = connect();
        Queue temporary = owner.createSession().createTemporaryQueue();
        Queue named = session.createQueue(((TroikaQueue) temporary).getBaseQueueName());
        send(named, "1");
        owner.close();
        assertThrows(InvalidDestinationException.class, () -> send(named, "2"));
    }

    @Test
    public void aReportComesBack() throws Exception {
        Queue reports = define(name + ".REPORTS", "");
        Message message = session.createTextMessage("1");
        message.setJMSReplyTo(reports);
        message.setIntProperty(TroikaConstants.JMS_IBM_REPORT_COA, 0x100);
        session.createProducer(queue).send(message);
        Message report = session.createConsumer(reports).receive(PATIENCE);
        assertEquals(259, report.getIntProperty(TroikaConstants.JMS_IBM_FEEDBACK));
        assertEquals(message.getJMSMessageID(), report.getJMSCorrelationID());
    }
}
