package io.github.troikamq.ra;

import io.github.troikamq.jms.ContainerSession;
import jakarta.jms.JMSException;
import jakarta.jms.Message;
import jakarta.jms.MessageConsumer;
import jakarta.jms.MessageListener;
import jakarta.jms.Session;
import jakarta.jms.TransactionRolledBackException;
import jakarta.resource.ResourceException;
import jakarta.resource.spi.endpoint.MessageEndpoint;
import jakarta.resource.spi.work.Work;
import jakarta.resource.spi.work.WorkException;
import java.lang.System.Logger.Level;
import javax.transaction.xa.XAException;

/**
 * Takes a message from one session and gives it to a bean, on a thread of the server's. Outside a branch the session is
 * transacted, so no fault of the server's can have a message acknowledged that no bean has dealt with.
 */
final class Delivery implements Work {
    private final Endpoints endpoints;
    private final ContainerSession session;
    private final MessageConsumer consumer;
    private final SessionResource resource;

    private volatile boolean begun;
    private volatile JMSException broken;

    Delivery(Endpoints endpoints, ContainerSession session, MessageConsumer consumer, Members members)
            throws JMSException {
        this.endpoints = endpoints;
        this.session = session;
        this.consumer = consumer;
        resource = new SessionResource(session, members);
        session.setLocalMode(Session.SESSION_TRANSACTED);
    }

    /**
     * Delivers the next message, if there still is one.
     *
     * @return false if the server could not begin, as when it has no thread or bean to spare
     * @throws JMSException if the session is of no more use
     */
    boolean attempt() throws JMSException {
        begun = false;
        try {
            endpoints.workManager.doWork(this);
        } catch (WorkException e) {
            warn(e);
        }
        if (broken != null) {
            throw broken;
        }
        session.setLocalMode(Session.SESSION_TRANSACTED); // backs out whatever has not been committed
        if (session.inBranch()) {
            throw new JMSException("the server has not ended the transaction of a delivery");
        }
        return begun;
    }

    @Override
    public void run() {
        MessageEndpoint endpoint = null;
        try {
            resource.veto(null);
            endpoint = endpoints.factory.createEndpoint(endpoints.transacted ? resource : null);
            if (endpoints.transacted) {
                deliverInBranch(endpoint);
            } else {
                begun = true;
                deliver(endpoint);
                session.commit();
            }
        } catch (TransactionRolledBackException | ResourceException | NoSuchMethodException | RuntimeException e) {
            warn(e);
        } catch (JMSException e) {
            broken = e;
        } finally {
            if (endpoint != null) {
                endpoint.release();
            }
        }
    }

    private void deliverInBranch(MessageEndpoint endpoint)
            throws JMSException, ResourceException, NoSuchMethodException {
        endpoint.beforeDelivery(endpoints.onMessage);
        try {
            if (!session.inBranch()) {
                throw new ResourceException("the server has not enlisted the session in its transaction");
            }
            begun = true;
            if (!deliver(endpoint)) {
                // A server rolls back a transaction that has called no bean, which would bring a poison message back.
                resource.commitAlone();
            }
        } catch (XAException e) {
            throw new ResourceException(e);
        } catch (TransactionRolledBackException | RuntimeException | Error e) {
            resource.veto(e); // a server need not roll back for a failure outside the bean
            throw e;
        } catch (JMSException e) {
            resource.veto(e);
            broken = e;
        } finally {
            endpoint.afterDelivery();
        }
    }

    /** Reports whether there was a message. Another consumer may have been quicker, or it may have been poison. */
    private boolean deliver(MessageEndpoint endpoint) throws JMSException {
        Message message = consumer.receiveNoWait();
        if (message != null) {
            ((MessageListener) endpoint).onMessage(message);
        }
        return message != null;
    }

    private static void warn(Exception cause) {
        TroikaResourceAdapter.LOG.log(Level.WARNING, "a delivery has failed: " + cause);
    }

    @Override
    public void release() {
        // It ends with the bean's method, which cannot be hurried.
    }
}
