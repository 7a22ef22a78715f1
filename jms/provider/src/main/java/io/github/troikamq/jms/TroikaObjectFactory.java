package io.github.troikamq.jms;

import jakarta.jms.InvalidDestinationException;
import jakarta.jms.JMSException;
import java.util.Collections;
import java.util.Hashtable;
import java.util.Set;
import javax.naming.Name;
import javax.naming.RefAddr;
import javax.naming.Reference;
import javax.naming.spi.ObjectFactory;

/**
 * Makes connection factories and destinations from JNDI references, such as their own or a Tomcat Resource. A
 * factory's reference holds its properties by name. A destination's holds its {@code uri}.
 */
public final class TroikaObjectFactory implements ObjectFactory {
    static final String URI = "uri";

    /** What a container adds to the references that it builds. */
    private static final Set<String> CONTAINER_ENTRIES =
            Set.of("auth", "scope", "singleton", "factory", "closeMethod", "forceString");

    @Override
    public Object getObjectInstance(Object object, Name name, javax.naming.Context context, Hashtable<?, ?> environment)
            throws JMSException {
        if (!(object instanceof Reference)) {
            return null;
        }
        Reference reference = (Reference) object;
        String type = reference.getClassName().substring(reference.getClassName().lastIndexOf('.') + 1);
        if (type.endsWith("ConnectionFactory")) {
            return configure(type.contains("XA") ? new TroikaXAConnectionFactory() : new TroikaConnectionFactory(),
                    reference);
        } else if (!type.endsWith("Queue") && !type.endsWith("Topic")) {
            return null;
        }
        RefAddr uri = reference.get(URI);
        if (uri == null) {
            throw new InvalidDestinationException("the JNDI reference " + name + " needs an entry named " + URI);
        }
        String text = String.valueOf(uri.getContent());
        return type.endsWith("Queue") ? new TroikaQueue(text) : new TroikaTopic(text);
    }

    private static Object configure(TroikaConnectionFactory factory, Reference reference) throws JMSException {
        for (RefAddr entry : Collections.list(reference.getAll())) {
            if (!CONTAINER_ENTRIES.contains(entry.getType())) {
                factory.setObjectProperty(entry.getType(), entry.getContent());
            }
        }
        return factory;
    }
}
