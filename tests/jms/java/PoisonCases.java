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
            try (MessageConsumer moved = session.createConsumer(backout)) {
                assertEquals("poison", text(moved.receive(PATIENCE)));
            }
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
            assertEquals(List.of("poison"), drain(backout));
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
        assertEquals(List.of("poison"), drain(backout));
    }

    @Test
    public void aUserNeedsInqToMovePoisonAndPassallToKeepItsContext() throws Exception {
        String clerk = " PRINCIPAL('clerk') AUTHADD";
        Rig.mqsc("DEFINE CHANNEL(" + name + ") CHLTYPE(SVRCONN) MCAUSER('clerk')");
        Rig.mqsc("SET AUTHREC OBJTYPE(QMGR)" + clerk + "(CONNECT)");
        factory.setChannel(name);
        for (String authority : List.of("GET,PUT", "INQ", "PASSALL")) {
            Rig.mqsc("SET AUTHREC OBJTYPE(QUEUE) PROFILE(" + name + ".**)" + clerk + "(" + authority + ")");
            send(queue, "poison");
            backOutTwice();
            List<String> delivered = drain(connect().createSession().createConsumer(queue));
            assertEquals("GET,PUT".equals(authority) ? List.of("poison**") : List.of(), delivered);
            if (delivered.isEmpty()) {
                String user = session.createConsumer(backout).receiveNoWait().getStringProperty("JMSXUserID");
                assertEquals("INQ".equals(authority), "clerk".equals(user.trim()));
            }
        }
    }

    @Test
    public void whatNoQueueTakesIsDeliveredAndNotLost() throws Exception {
        Queue dead = define(name + ".DEAD", "");
        Rig.mqsc("ALTER QLOCAL(" + name + ".BACKOUT) PUT(DISABLED)");
        Rig.mqsc("ALTER QMGR DEADQ(" + name + ".DEAD)");
        send(queue, "poison");
        backOutTwice();
        assertEquals(List.of(), drain(queue));
        BytesMessage letter = (BytesMessage) session.createConsumer(dead).receiveNoWait();
        assertEquals("MQDEAD  ", letter.getStringProperty("JMS_IBM_Format"));
        letter.readLong();
        assertEquals(2362, letter.readInt());

        Rig.mqsc("ALTER QMGR DEADQ(' ')");
        send(queue, "poison");
        backOutTwice();
        assertEquals(List.of("poison**"), drain(queue));
    }
}
