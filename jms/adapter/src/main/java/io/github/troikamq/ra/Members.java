package io.github.troikamq.ra;

import io.github.troikamq.channel.Reason;
import io.github.troikamq.jms.TroikaXAConnectionFactory;
import jakarta.jms.JMSException;
import jakarta.jms.XAConnection;
import jakarta.resource.spi.InvalidPropertyException;
import java.util.Set;
import javax.transaction.xa.XAException;
import javax.transaction.xa.XAResource;

/**
 * The queue managers that one configuration may reach: a single one, or the members of a group. Recovery has to ask
 * them all, and finds a group's members by their own entries in the channel table.
 */
final class Members {
    interface Configuration {
        TroikaXAConnectionFactory newFactory() throws InvalidPropertyException;
    }

    interface Visit {
        void to(XAResource member) throws XAException;
    }

    private final Configuration configuration;
    private final TroikaXAConnectionFactory factory;
    /** The names as they were last read. */
    private volatile Set<String> known = Set.of();

    Members(Configuration configuration) throws InvalidPropertyException {
        this.configuration = configuration;
        factory = configuration.newFactory();
    }

    XAConnection connect() throws JMSException {
        return factory.createXAConnection();
    }

    boolean isGroup() {
        String name = factory.getQueueManager();
        return name.matches("\\*.+") || name.matches("\\*?") && (factory.getMovable() || factory.getCCDTURL() != null);
    }

    /** Refuses a queue manager at which recovery would not look for a branch. */
    void requireRecoverable(String queueManager) throws JMSException {
        if (isGroup() && !known.contains(queueManager)) {
            known = factory.queueManagerNames();
            if (!known.contains(queueManager)) {
                throw new jakarta.jms.IllegalStateException("transactions at " + queueManager + " could not be"
                        + " recovered: give each member an entry under its own name in the table that ccdtURL names");
            }
        }
    }

    /** Visits each member that answers, on a connection of its own, and then reports XAER_RMFAIL if one did not. */
    void visit(Visit visit) throws XAException {
        Exception unreachable = null;
        try {
            for (String name : isGroup() ? factory.queueManagerNames() : Set.of(factory.getQueueManager())) {
                try (XAConnection connection = connectTo(name)) {
                    visit.to(connection.createXASession().getXAResource());
                } catch (JMSException e) {
                    boolean noSuchName = Integer.toString(Reason.Q_MGR_NAME_ERROR).equals(e.getErrorCode());
                    unreachable = noSuchName && isGroup() ? unreachable : e; // then it is only a group's
                }
            }
        } catch (JMSException | InvalidPropertyException e) {
            unreachable = e;
        }
        if (unreachable != null) {
            throw Recovery.failure(XAException.XAER_RMFAIL, unreachable.getMessage(), unreachable);
        }
    }

    private XAConnection connectTo(String name) throws JMSException, InvalidPropertyException {
        TroikaXAConnectionFactory direct = configuration.newFactory();
        direct.setQueueManager(name);
        direct.setClientID(null);
        direct.setAppName("Troika XA recovery");
        direct.setMovable(false);
        direct.setClientReconnectTimeout(Recovery.PATIENCE_SECONDS);
        return direct.createXAConnection();
    }
}
