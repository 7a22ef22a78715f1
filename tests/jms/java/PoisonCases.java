import static org.junit.Assert.assertEquals;
import static org.junit.Assert.assertNull;

import jakarta.jms.BytesMessage;
import jakarta.jms.JMSException;
import jakarta.jms.MessageConsumer;
import jakarta.jms.Queue;
import jakarta.jms.Session;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import org.junit.Before;
import org.junit.Test;

/** BOTHRESH. */
public class PoisonCases extends Cases {
    private Queue backout;

    @Before
    public void setThreshold() throws JMSException {
        backout = define(name + ".BACKOUT", "");
        Rig.mqsc("ALTER QLOCAL(" + name + ") BOTHRESH(2) BOQNAME(" + name + ".BACKOUT)");
    }

    @Test
    public void aListenerIsSparedPoisonInEveryMode() throws Exception {
        for (int mode : MODES) {
            listen(mode, queue);
        }
        listen(Session.AUTO_ACKNOWLEDGE, session.createQueue(name + "?readAheadAllowed=1"));
        Rig.mqsc("DEFINE QALIAS(" + name + ".ALIAS) TARGET(" + name + ")");
        listen(Session.AUTO_ACKNOWLEDGE, session.createQueue(name + ".ALIAS"));
    }

    private void listen(int mode, Queue from) throws Exception {
        BlockingQueue<String> seen = new LinkedBlockingQueue<>();
        try (Session listening = connection.createSession(mode)) {
            listening.createConsumer(from).setMessageListener(message -> unchecked(() -> {
                seen.add(text(message));
                if (mode == Session.SESSION_TRANSACTED) {
                    listening.rollback();
                } else if (mode == Session.CLIENT_ACKNOWLEDGE) {
                    listening.recover();
                } else {
                    throw new JMSException("poison");
                }
                return null;
            }));
            send(queue, "poison");
            assertEquals("poison", text(await(backout)));
        }
        assertEquals(List.of("poison", "poison*"), List.copyOf(seen));
        assertEquals(List.of(), drain(queue));
    }

    private void backOutTwice() throws JMSException {
        try (Session transacted = connection.createSession(Session.SESSION_TRANSACTED)) {
            MessageConsumer consumer = transacted.createConsumer(queue);
            for (int i = 0; i < 2; i++) {
                consumer.receive(PATIENCE);
                transacted.rollback();
            }
        }
    }

    @Test
    public void aReceiveIsSparedPoisonInEveryMode() throws Exception {
        for (int mode : MODES) {
            send(queue, "poison", "good");
            backOutTwice();
            try (Session receiving = connection.createSession(mode)) {
                assertEquals("good", text(receiving.createConsumer(queue).receiveNoWait()));
            }
            assertEquals("poison", text(await(backout)));
            drain(queue);
        }
    }

    @Test
    public void aMoveCommitsNoneOfTheApplicationsWork() throws Exception {
        send(queue, "poison");
        backOutTwice();
        Queue out = define(name + ".OUT", "");
        Session transacted = connection.createSession(Session.SESSION_TRANSACTED);
        transacted.createProducer(out).send(session.createTextMessage("uncommitted"));
        assertNull(transacted.createConsumer(queue).receiveNoWait());
        transacted.rollback();
        assertEquals(List.of(), drain(out));
        assertEquals(List.of(), drain(queue));
        assertEquals("poison", text(await(backout)));
    }

    @Test
    public void aUserNeedsOnlyGetAndTheMessageKeepsItsContext() throws Exception {
        String clerk = " PRINCIPAL('clerk') AUTHADD";
        Rig.mqsc("DEFINE CHANNEL(" + name + ") CHLTYPE(SVRCONN) MCAUSER('clerk')");
        Rig.mqsc("SET AUTHREC OBJTYPE(QMGR)" + clerk + "(CONNECT)");
        Rig.mqsc("SET AUTHREC OBJTYPE(QUEUE) PROFILE(" + name + ")" + clerk + "(GET)");
        send(queue, "good", "poison");
        String sender = await(queue).getStringProperty("JMSXUserID");
        backOutTwice();
        factory.setChannel(name);
        assertEquals(List.of(), drain(connect().createSession().createConsumer(queue)));
        assertEquals(sender, await(backout).getStringProperty("JMSXUserID"));
    }

    @Test
    public void whatNoQueueTakesStaysUntilOneDoes() throws Exception {
        Queue dead = define(name + ".DEAD", "");
        Rig.mqsc("ALTER QLOCAL(" + name + ".BACKOUT) PUT(DISABLED)");
        Rig.mqsc("ALTER QMGR DEADQ(' ')");
        send(queue, "poison", "good");
        backOutTwice();
        assertEquals(List.of("good"), drain(queue));
        awaitDisplay("DISPLAY QLOCAL(" + name + ") CURDEPTH", "CURDEPTH(1)");

        Rig.mqsc("ALTER QMGR DEADQ(" + name + ".DEAD)");
        BytesMessage letter = (BytesMessage) await(dead);
        assertEquals("MQDEAD  ", letter.getStringProperty("JMS_IBM_Format"));
        letter.readLong();
        assertEquals(2362, letter.readInt());
    }
}
