import io.github.troikamq.jms.TroikaConnectionFactory;
import io.github.troikamq.jms.TroikaQueue;
import io.github.troikamq.jms.TroikaTopic;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.Callable;
import javax.naming.Context;
import javax.naming.InitialContext;
import javax.naming.NamingException;
import javax.naming.Reference;
import javax.naming.Referenceable;
import javax.naming.spi.NamingManager;

/** Gives JORAM's tests their administered objects. Each is looked up from its JNDI reference. */
public final class Joram implements org.objectweb.jtests.jms.admin.Admin {
    private static final Map<String, Reference> BOUND = new HashMap<>();

    private static void bind(String name, Callable<Referenceable> object) {
        try {
            BOUND.put(name, object.call().getReference());
        } catch (Exception e) {
            throw new AssertionError(e);
        }
    }

    @Override
    public Context createContext() throws NamingException {
        return new InitialContext(true) {
            @Override
            public Object lookup(String name) throws NamingException {
                try {
                    return NamingManager.getObjectInstance(BOUND.get(name), null, null, null);
                } catch (Exception e) {
                    throw new NamingException(e.toString());
                }
            }

            @Override
            public void close() {
            }
        };
    }

    @Override
    public String getName() {
        return "Troika";
    }

    @Override
    public void createConnectionFactory(String name) {
        bind(name, () -> {
            TroikaConnectionFactory factory = Rig.factory();
            factory.setObjectFilter("java.lang.*;java.util.*");
            return factory;
        });
    }

    @Override
    public void createQueueConnectionFactory(String name) {
        createConnectionFactory(name);
    }

    @Override
    public void createTopicConnectionFactory(String name) {
        createConnectionFactory(name);
    }

    @Override
    public void createQueue(String name) {
        Rig.mqsc("DEFINE QLOCAL('" + name + "')");
        bind(name, () -> new TroikaQueue(name));
    }

    @Override
    public void createTopic(String name) {
        bind(name, () -> new TroikaTopic(name));
    }

    @Override
    public void deleteQueue(String name) {
        if (BOUND.remove(name) != null) {
            Rig.mqsc("DELETE QLOCAL('" + name + "') PURGE");
        }
    }

    @Override
    public void deleteTopic(String name) {
        BOUND.remove(name);
    }

    @Override
    public void deleteConnectionFactory(String name) {
        BOUND.remove(name);
    }

    @Override
    public void deleteQueueConnectionFactory(String name) {
        BOUND.remove(name);
    }

    @Override
    public void deleteTopicConnectionFactory(String name) {
        BOUND.remove(name);
    }

    @Override
    public void startServer() {
    }

    @Override
    public void stopServer() {
    }

    @Override
    public void start() {
    }

    @Override
    public void stop() {
    }
}
