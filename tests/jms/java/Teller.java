import jakarta.jms.CompletionListener;
import jakarta.jms.Connection;
import jakarta.jms.Destination;
import jakarta.jms.JMSException;
import jakarta.jms.Message;
import jakarta.jms.MessageConsumer;
import jakarta.jms.MessageProducer;
import jakarta.jms.Session;
import jakarta.jms.XAConnection;
import jakarta.jms.XASession;
import java.util.HashMap;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import javax.transaction.xa.XAException;
import javax.transaction.xa.XAResource;
import javax.transaction.xa.Xid;

/** A session in any of the modes auto, dups, client, transacted and xa, with one set of calls for them all. */
final class Teller {
    private static final Map<String, Integer> MODES = Map.of("auto", Session.AUTO_ACKNOWLEDGE,
            "dups", Session.DUPS_OK_ACKNOWLEDGE, "client", Session.CLIENT_ACKNOWLEDGE,
            "transacted", Session.SESSION_TRANSACTED);

    final Session session;
    private final XAResource xa;
    private final Map<Destination, MessageProducer> producers = new HashMap<>();
    private Message last;
    private Xid branch;
    private boolean associated;

    private record Branch(byte[] getGlobalTransactionId, byte[] getBranchQualifier, int getFormatId) implements Xid { }

    Teller(Connection connection, String mode) throws JMSException {
        XASession managed = "xa".equals(mode) ? ((XAConnection) connection).createXASession() : null;
        session = managed != null ? managed.getSession() : connection.createSession(MODES.get(mode));
        xa = managed != null ? managed.getXAResource() : null;
    }

    private MessageProducer producer(Destination to) throws JMSException {
        if (!producers.containsKey(to)) {
            producers.put(to, session.createProducer(to));
        }
        return producers.get(to);
    }

    void send(Destination to, String text) throws JMSException {
        producer(to).send(session.createTextMessage(text));
    }

    CompletableFuture<Void> sendAsync(Destination to, String text) throws JMSException {
        CompletableFuture<Void> outcome = new CompletableFuture<>();
        producer(to).send(session.createTextMessage(text), new CompletionListener() {
            @Override
            public void onCompletion(Message message) {
                outcome.complete(null);
            }

            @Override
            public void onException(Message message, Exception e) {
                outcome.completeExceptionally(e);
            }
        });
        return outcome;
    }

    Message receive(MessageConsumer from, long waitMillis) throws JMSException {
        Message message = waitMillis == 0 ? from.receiveNoWait() : from.receive(waitMillis);
        last = message == null ? last : message;
        return message;
    }

    void begin() throws XAException {
        if (xa != null) {
            branch = new Branch(UUID.randomUUID().toString().getBytes(), new byte[] {1}, 1);
            xa.start(branch, XAResource.TMNOFLAGS);
            associated = true;
        }
    }

    /** Makes the work permanent, in the way that the mode has. */
    void commit(boolean onePhase) throws JMSException, XAException {
        if (xa != null) {
            associated = false;
            endRegardless();
            if (onePhase || xa.prepare(branch) == XAResource.XA_OK) {
                xa.commit(branch, onePhase);
            }
            branch = null;
        } else if (session.getTransacted()) {
            session.commit();
        } else if (last != null) {
            last.acknowledge();
        }
    }

    /** A transaction manager may go on after an end that fails, but the branch must not commit then. */
    private void endRegardless() throws XAException {
        try {
            xa.end(branch, XAResource.TMSUCCESS);
        } catch (XAException failedEnd) {
            try {
                xa.commit(branch, true);
            } catch (XAException expected) {
                throw failedEnd;
            }
            throw new IllegalStateException("a branch has committed after its end failed", failedEnd);
        }
    }

    void undo() throws JMSException, XAException {
        if (xa != null) {
            rollBackBranch();
        } else if (session.getTransacted()) {
            session.rollback();
        } else {
            session.recover();
        }
    }

    private void rollBackBranch() throws XAException {
        if (associated) {
            associated = false;
            xa.end(branch, XAResource.TMFAIL);
        }
        try {
            if (branch != null) {
                xa.rollback(branch);
            }
        } catch (XAException e) {
            if (e.errorCode != XAException.XAER_NOTA) { // A prepare or a commit that fails forgets the branch.
                throw e;
            }
        }
        branch = null;
    }

    int branchesInDoubt() throws XAException {
        return xa.recover(XAResource.TMSTARTRSCAN).length;
    }
}
