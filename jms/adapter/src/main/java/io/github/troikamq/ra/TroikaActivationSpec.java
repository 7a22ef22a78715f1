package io.github.troikamq.ra;

import io.github.troikamq.jms.TroikaConstants;
import io.github.troikamq.jms.TroikaQueue;
import io.github.troikamq.jms.TroikaTopic;
import io.github.troikamq.jms.TroikaXAConnectionFactory;
import jakarta.jms.Destination;
import jakarta.jms.JMSException;
import jakarta.resource.spi.ActivationSpec;
import jakarta.resource.spi.InvalidPropertyException;
import jakarta.resource.spi.ResourceAdapter;
import javax.naming.InitialContext;
import javax.naming.NamingException;

/** Says where a message-driven bean's messages come from. */
public class TroikaActivationSpec extends ConnectionProperties implements ActivationSpec {
    private static final long serialVersionUID = 1L;
    private static final int DEFAULT_POOL_DEPTH = 10;
    private static final int MAX_POOL_DEPTH = 1000;

    private transient ResourceAdapter adapter;

    /** Makes a specification that has yet to be given a destination. */
    public TroikaActivationSpec() {
    }

    @Override
    public void validate() throws InvalidPropertyException {
        newFactory();
        poolDepth();
        isDurable();
        flag("dynamicallyBalanced");
        choice("acknowledgeMode", "Auto-acknowledge", "Dups-ok-acknowledge");
        if (destinationsJndiName() == null) {
            destination();
        }
    }

    int poolDepth() throws InvalidPropertyException {
        String text = getMaxPoolDepth() == null ? Integer.toString(DEFAULT_POOL_DEPTH) : getMaxPoolDepth().strip();
        if (!text.matches("[1-9]\\d{0,3}") || Integer.parseInt(text) > MAX_POOL_DEPTH) {
            throw invalid("maxPoolDepth", "takes 1 to " + MAX_POOL_DEPTH + ", not \"" + text + "\"", null);
        }
        return Integer.parseInt(text);
    }

    boolean isDurable() throws InvalidPropertyException {
        return "Durable".equals(choice("subscriptionDurability", "NonDurable", "Durable"));
    }

    private String destinationsJndiName() throws InvalidPropertyException {
        return flag("useJNDI") && getDestinationLookup() == null ? getDestination() : getDestinationLookup();
    }

    Destination destination() throws InvalidPropertyException {
        String jndiName = destinationsJndiName();
        if (jndiName != null) {
            return lookUp(getDestinationLookup() == null ? "destination" : "destinationLookup", jndiName,
                    Destination.class);
        }
        if (getDestination() == null) {
            throw invalid("destination", "or destinationLookup must be set", null);
        }
        boolean topic = getDestinationType() == null ? getDestination().startsWith("topic://")
                : choice("destinationType", "jakarta.jms.Queue", "jakarta.jms.Topic", "javax.jms.Queue",
                        "javax.jms.Topic").endsWith("Topic");
        try {
            return topic ? new TroikaTopic(getDestination()) : new TroikaQueue(getDestination());
        } catch (JMSException e) {
            throw invalid("destination", "is refused: " + e.getMessage(), e);
        }
    }

    /** Returns the queue managers that the bean may connect to. */
    Members members() throws InvalidPropertyException {
        ConnectionProperties source = getConnectionFactoryLookup() == null ? this
                : lookUp("connectionFactoryLookup", getConnectionFactoryLookup(), PooledFactory.class).properties();
        boolean balanced = flag("dynamicallyBalanced");
        return new Members(() -> {
            TroikaXAConnectionFactory factory = source.newFactory();
            if (getClientId() != null) {
                apply(factory, "clientId", "clientId", getClientId());
            }
            apply(factory, "dynamicallyBalanced", "movable", balanced);
            // A forced move would have a bean see its message twice.
            apply(factory, "dynamicallyBalanced", "balancingTimeout", TroikaConstants.WMQ_BALANCING_TIMEOUT_NEVER);
            return factory;
        });
    }

    private static <T> T lookUp(String property, String name, Class<T> type) throws InvalidPropertyException {
        try {
            return type.cast(InitialContext.doLookup(name.strip()));
        } catch (NamingException | ClassCastException e) {
            throw invalid(property, "names \"" + name + "\", which cannot be used: " + e, e);
        }
    }

    @Override
    public ResourceAdapter getResourceAdapter() {
        return adapter;
    }

    @Override
    public void setResourceAdapter(ResourceAdapter value) {
        adapter = value;
    }

    /** Sets a queue or a topic, by name or URI, or with useJNDI by its name in JNDI. */
    public void setDestination(String value) {
        set("destination", value);
    }

    public String getDestination() {
        return get("destination");
    }

    /** Takes jakarta.jms.Queue or jakarta.jms.Topic. */
    public void setDestinationType(String value) {
        set("destinationType", value);
    }

    public String getDestinationType() {
        return get("destinationType");
    }

    /** Sets the destination by its name in JNDI. */
    public void setDestinationLookup(String value) {
        set("destinationLookup", value);
    }

    public String getDestinationLookup() {
        return get("destinationLookup");
    }

    /** Sets whether destination is a name in JNDI. */
    public void setUseJNDI(String value) {
        set("useJNDI", value);
    }

    public String getUseJNDI() {
        return get("useJNDI");
    }

    /** Names one of the adapter's factories, whose properties take the place of the connection's here. */
    public void setConnectionFactoryLookup(String value) {
        set("connectionFactoryLookup", value);
    }

    public String getConnectionFactoryLookup() {
        return get("connectionFactoryLookup");
    }

    /** Sets a selector. */
    public void setMessageSelector(String value) {
        set("messageSelector", value);
    }

    public String getMessageSelector() {
        return get("messageSelector");
    }

    /** Takes Auto-acknowledge or Dups-ok-acknowledge, which mean the same. */
    public void setAcknowledgeMode(String value) {
        set("acknowledgeMode", value);
    }

    public String getAcknowledgeMode() {
        return get("acknowledgeMode");
    }

    /** Takes NonDurable or Durable. */
    public void setSubscriptionDurability(String value) {
        set("subscriptionDurability", value);
    }

    public String getSubscriptionDurability() {
        return get("subscriptionDurability");
    }

    /** Names the subscription, which all that use the name share. */
    public void setSubscriptionName(String value) {
        set("subscriptionName", value);
    }

    public String getSubscriptionName() {
        return get("subscriptionName");
    }

    /** Sets how many messages may be delivered at once. */
    public void setMaxPoolDepth(String value) {
        set("maxPoolDepth", value);
    }

    public String getMaxPoolDepth() {
        return get("maxPoolDepth");
    }

    /** Sets whether a uniform cluster may ask the bean to move to another member. */
    public void setDynamicallyBalanced(String value) {
        set("dynamicallyBalanced", value);
    }

    public String getDynamicallyBalanced() {
        return get("dynamicallyBalanced");
    }

    /** Has no effect. */
    public void setMaxMessages(String value) {
        set("maxMessages", value);
    }

    public String getMaxMessages() {
        return get("maxMessages");
    }

    /** Has no effect. */
    public void setPoolTimeout(String value) {
        set("poolTimeout", value);
    }

    public String getPoolTimeout() {
        return get("poolTimeout");
    }

    /** Has no effect. */
    public void setStartTimeout(String value) {
        set("startTimeout", value);
    }

    public String getStartTimeout() {
        return get("startTimeout");
    }

    /** Has no effect. */
    public void setRescanInterval(String value) {
        set("rescanInterval", value);
    }

    public String getRescanInterval() {
        return get("rescanInterval");
    }
}
