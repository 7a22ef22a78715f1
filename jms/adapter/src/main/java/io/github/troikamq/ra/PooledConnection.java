package io.github.troikamq.ra;

import io.github.troikamq.jms.ContainerSession;
import jakarta.jms.JMSException;
import jakarta.jms.Session;
import jakarta.jms.XAConnection;
import jakarta.resource.ResourceException;
import jakarta.resource.spi.ConnectionEvent;
import jakarta.resource.spi.ConnectionEventListener;
import jakarta.resource.spi.ConnectionRequestInfo;
import jakarta.resource.spi.LocalTransaction;
import jakarta.resource.spi.ManagedConnection;
import jakarta.resource.spi.ManagedConnectionMetaData;
import java.io.PrintWriter;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import javax.security.auth.Subject;
import javax.transaction.xa.XAResource;

/** One of a pool's connections, with its one session. The handles that share it in a transaction share that too. */
final class PooledConnection implements ManagedConnection, LocalTransaction {
    final XAConnection connection;
    final ContainerSession session;

    private final TroikaManagedConnectionFactory factory;
    private final Login login;
    private final SessionResource resource;
    private final Set<ConnectionHandle> handles = ConcurrentHashMap.newKeySet();
    private final List<ConnectionEventListener> listeners = new CopyOnWriteArrayList<>();
    /** Whether the server has begun a local transaction. */
    private volatile boolean local;
    private volatile boolean broken;
    private PrintWriter logWriter;

    private interface Step {
        void take() throws JMSException;
    }

    PooledConnection(TroikaManagedConnectionFactory factory, Login login, Members members) throws JMSException {
        this.factory = factory;
        this.login = login;
        connection = members.connect();
        try {
            connection.setExceptionListener(this::fail);
            session = (ContainerSession) connection.createXASession();
        } catch (JMSException e) {
            connection.close();
            throw e;
        }
        resource = new SessionResource(session, members);
    }

    boolean serves(TroikaManagedConnectionFactory wantedFactory, Login wanted) {
        return !broken && factory.equals(wantedFactory) && login.equals(wanted);
    }

    boolean isBroken() {
        return broken;
    }

    /** Reports whether the work is part of a transaction that the server ends. */
    boolean isEnlisted() {
        return local || session.inBranch();
    }

    /** Sets the mode of work outside the server's transactions, and rolls back what there is of that. */
    void setMode(int mode) throws JMSException {
        if (!isEnlisted()) {
            session.setLocalMode(mode);
        }
    }

    private void fail(JMSException cause) {
        broken = true;
        ConnectionEvent event = new ConnectionEvent(this, ConnectionEvent.CONNECTION_ERROR_OCCURRED, cause);
        listeners.forEach(listener -> listener.connectionErrorOccurred(event));
    }

    void closed(ConnectionHandle handle) {
        if (handles.remove(handle)) {
            ConnectionEvent event = new ConnectionEvent(this, ConnectionEvent.CONNECTION_CLOSED);
            event.setConnectionHandle(handle);
            listeners.forEach(listener -> listener.connectionClosed(event));
        }
    }

    private static void managed(Step step) throws ResourceException {
        try {
            step.take();
        } catch (JMSException e) {
            throw new ResourceException(e.getMessage(), e);
        }
    }

    @Override
    public Object getConnection(Subject subject, ConnectionRequestInfo request) {
        ConnectionHandle handle = new ConnectionHandle(this);
        handles.add(handle);
        return handle;
    }

    @Override
    public void associateConnection(Object handle) throws ResourceException {
        ConnectionHandle moved = (ConnectionHandle) handle;
        managed(() -> moved.moveTo(this).handles.remove(moved));
        handles.add(moved);
    }

    @Override
    public void cleanup() throws ResourceException {
        local = false;
        managed(() -> {
            for (ConnectionHandle handle : handles) {
                handles.remove(handle);
                handle.close();
            }
            if (!broken) {
                connection.stop();
                session.setLocalMode(Session.AUTO_ACKNOWLEDGE);
            }
        });
    }

    @Override
    public void destroy() throws ResourceException {
        broken = true;
        managed(connection::close);
    }

    @Override
    public void begin() throws ResourceException {
        managed(() -> session.setLocalMode(Session.SESSION_TRANSACTED));
        local = true;
    }

    @Override
    public void commit() throws ResourceException {
        local = false;
        managed(session::commit);
        try {
            session.setLocalMode(Session.AUTO_ACKNOWLEDGE);
        } catch (JMSException e) {
            fail(e); // the commit stands
        }
    }

    @Override
    public void rollback() throws ResourceException {
        local = false;
        managed(() -> session.setLocalMode(Session.AUTO_ACKNOWLEDGE));
    }

    @Override
    public XAResource getXAResource() {
        return resource;
    }

    @Override
    public LocalTransaction getLocalTransaction() {
        return this;
    }

    @Override
    public void addConnectionEventListener(ConnectionEventListener listener) {
        listeners.add(listener);
    }

    @Override
    public void removeConnectionEventListener(ConnectionEventListener listener) {
        listeners.remove(listener);
    }

    @Override
    public ManagedConnectionMetaData getMetaData() {
        return new ProductData(login.user == null ? factory.getUserName() : login.user);
    }

    @Override
    public void setLogWriter(PrintWriter value) {
        logWriter = value;
    }

    @Override
    public PrintWriter getLogWriter() {
        return logWriter;
    }
}
