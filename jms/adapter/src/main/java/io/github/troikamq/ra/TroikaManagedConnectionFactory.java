package io.github.troikamq.ra;

import io.github.troikamq.jms.TroikaXAConnectionFactory;
import jakarta.jms.JMSException;
import jakarta.resource.NotSupportedException;
import jakarta.resource.ResourceException;
import jakarta.resource.spi.ConnectionManager;
import jakarta.resource.spi.ConnectionRequestInfo;
import jakarta.resource.spi.ManagedConnection;
import jakarta.resource.spi.ManagedConnectionFactory;
import jakarta.resource.spi.ValidatingManagedConnectionFactory;
import jakarta.resource.spi.security.PasswordCredential;
import java.io.PrintWriter;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import javax.security.auth.Subject;

/** Makes and recognises the connections of a server's pool. */
@SuppressWarnings("rawtypes") // as the interfaces are
public class TroikaManagedConnectionFactory extends ConnectionProperties
        implements ManagedConnectionFactory, ValidatingManagedConnectionFactory {
    private static final long serialVersionUID = 1L;

    private transient PrintWriter logWriter;

    /** Makes a factory for port 1414 of this host. */
    public TroikaManagedConnectionFactory() {
    }

    @Override
    public Object createConnectionFactory(ConnectionManager manager) throws ResourceException {
        newFactory(); // a wrong property is refused at deployment
        return new PooledFactory(this, manager);
    }

    @Override
    public Object createConnectionFactory() throws ResourceException {
        throw new NotSupportedException("outside a server, use io.github.troikamq.jms.TroikaConnectionFactory");
    }

    /** The server's credentials come before the application's. */
    private Login login(Subject subject, ConnectionRequestInfo request) {
        if (subject != null) {
            for (PasswordCredential given : subject.getPrivateCredentials(PasswordCredential.class)) {
                if (given.getManagedConnectionFactory() == null || equals(given.getManagedConnectionFactory())) {
                    return new Login(given.getUserName(), new String(given.getPassword()));
                }
            }
        }
        return request instanceof Login ? (Login) request : new Login(null, null);
    }

    @Override
    public ManagedConnection createManagedConnection(Subject subject, ConnectionRequestInfo request)
            throws ResourceException {
        Login login = login(subject, request);
        Members members = new Members(() -> {
            TroikaXAConnectionFactory factory = newFactory();
            if (login.user != null) {
                apply(factory, "userName", "user", login.user);
                apply(factory, "password", "password", login.password);
            }
            return factory;
        });
        try {
            return new PooledConnection(this, login, members);
        } catch (JMSException e) {
            throw new ResourceException(e.getMessage(), e);
        }
    }

    private static Stream<PooledConnection> ours(Set<?> connections) {
        return connections.stream().filter(PooledConnection.class::isInstance).map(PooledConnection.class::cast);
    }

    @Override
    public ManagedConnection matchManagedConnections(Set candidates, Subject subject, ConnectionRequestInfo request) {
        Login login = login(subject, request);
        return ours(candidates).filter(each -> each.serves(this, login)).findFirst().orElse(null);
    }

    @Override
    public Set getInvalidConnections(Set candidates) {
        return ours(candidates).filter(PooledConnection::isBroken).collect(Collectors.toSet());
    }

    @Override
    public void setLogWriter(PrintWriter value) {
        logWriter = value;
    }

    @Override
    public PrintWriter getLogWriter() {
        return logWriter;
    }

    @Override
    public boolean equals(Object other) {
        return other instanceof TroikaManagedConnectionFactory && values().equals(((Bean) other).values());
    }

    @Override
    public int hashCode() {
        return values().hashCode();
    }
}
