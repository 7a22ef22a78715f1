import static org.junit.Assert.assertEquals;
import static org.junit.Assert.assertNull;
import static org.junit.Assert.assertThrows;

import jakarta.jms.ConnectionConsumer;
import jakarta.jms.Destination;
import jakarta.jms.JMSConsumer;
import jakarta.jms.JMSException;
import jakarta.jms.Queue;
import jakarta.jms.ServerSession;
import jakarta.jms.Session;
import jakarta.jms.TransactionInProgressRuntimeException;
import jakarta.jms.XAJMSContext;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Set;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import javax.transaction.xa.XAResource;
import javax.transaction.xa.Xid;
import org.junit.Test;

/** What application servers use. */
public class ServerCases extends Cases {
    /** A branch's id. */
    record Branch(String id) implements Xid {
        @Override
        public int getFormatId() {
            return 1;
        }

        @Override
        public byte[] getGlobalTransactionId() {
            return id.getBytes(StandardCharsets.UTF_8);
        }

        @Override
        public byte[] getBranchQualifier() {
            return new byte[] {1};
        }
    }

    @Test
    public void aBranchHoldsWhatItsSessionReceivesAndSends() throws Exception {
        Queue out = define(name + ".OUT", "");
        send(queue, "1", "2");
        try (XAJMSContext context = factory.createXAContext()) {
            XAResource resource = context.getXAResource();
            JMSConsumer consumer = context.createConsumer(queue);
            for (String outcome : List.of("rollback", "commit")) {
                Xid xid = new Branch(outcome);
                resource.start(xid, XAResource.TMNOFLAGS);
                context.createProducer().send(out, text(consumer.receive(PATIENCE)));
                assertThrows(TransactionInProgressRuntimeException.class, context::commit);
                resource.end(xid, XAResource.TMSUCCESS);
                assertEquals(XAResource.XA_OK, resource.prepare(xid));
                assertEquals(List.of(), drain(out));
                if ("commit".equals(outcome)) {
                    resource.commit(xid, false);
                } else {
                    resource.rollback(xid);
                }
            }
            assertEquals("2", text(consumer.receive(PATIENCE)));
        }
        assertEquals(List.of("1*"), drain(out));
        assertEquals(List.of(), drain(queue));
    }

    @Test
    public void poisonIsMovedWhateverBecomesOfTheBranch() throws Exception {
        Queue backout = define(name + ".BACKOUT", "");
        Rig.mqsc("ALTER QLOCAL(" + name + ") BOTHRESH(1) BOQNAME(" + name + ".BACKOUT)");
        send(queue, "poison");
        try (XAJMSContext context = factory.createXAContext()) {
            XAResource resource = context.getXAResource();
            JMSConsumer consumer = context.createConsumer(queue);
            Xid xid = new Branch(name);
            resource.start(xid, XAResource.TMNOFLAGS);
            assertEquals("poison", text(consumer.receive(PATIENCE)));
            resource.end(xid, XAResource.TMSUCCESS);
            resource.rollback(xid);
            resource.start(xid, XAResource.TMNOFLAGS);
            assertNull(consumer.receiveNoWait());
            resource.end(xid, XAResource.TMSUCCESS);
            resource.rollback(xid);
        }
        assertEquals("poison", text(await(backout)));
    }

    @Test
    public void aConnectionConsumerDeliversInThePoolsSessions() throws Exception {
        for (Destination from : List.of(queue, topic)) {
            BlockingQueue<String> seen = new LinkedBlockingQueue<>();
            BlockingQueue<ServerSession> idle = new LinkedBlockingQueue<>();
            idle.add(new Pooled(connection.createSession(Session.SESSION_TRANSACTED), idle, seen));
            idle.add(new Pooled(connection.createSession(Session.SESSION_TRANSACTED), idle, seen));
            ConnectionConsumer consumer =
                    connection.createConnectionConsumer(from, null, () -> unchecked(() -> next(idle)), 1);
            send(from, "1", "2");
            assertEquals(Set.of("1", "2", "1*", "2*"), Set.of(next(seen), next(seen), next(seen), next(seen)));
            consumer.close();
        }
    }

    /** Rolls each message back once. */
    private record Pooled(Session getSession, BlockingQueue<ServerSession> idle, BlockingQueue<String> seen)
            implements ServerSession {
        @Override
        public void start() throws JMSException {
            getSession.setMessageListener(message -> unchecked(() -> {
                if (message.getJMSRedelivered()) {
                    getSession.commit();
                } else {
                    getSession.rollback();
                }
                return seen.add(text(message));
            }));
            new Thread(() -> {
                getSession.run();
                idle.add(this);
            }).start();
        }
    }
}
