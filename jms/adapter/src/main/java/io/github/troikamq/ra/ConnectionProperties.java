package io.github.troikamq.ra;

import io.github.troikamq.jms.TroikaConstants;
import io.github.troikamq.jms.TroikaXAConnectionFactory;
import jakarta.jms.JMSException;
import jakarta.resource.spi.InvalidPropertyException;
import java.util.Map;

/** What connection factories and activation specifications both have, under the names of IBM's adapter. */
public abstract class ConnectionProperties extends Bean {
    private static final long serialVersionUID = 1L;
    private static final String[] SAME_NAMES = {
        "hostName", "port", "connectionNameList", "ccdtURL", "channel", "queueManager", "password", "clientId",
        "sslCipherSuite", "sslPeerName", "temporaryModel", "tempQPrefix", "targetClientMatching", "objectFilter",
    };
    private static final Map<String, String> OTHER_NAMES = Map.of("applicationName", "appName", "userName", "user");

    ConnectionProperties() {
    }

    /** Returns a new factory of the provider, whose connections are never asked to move. */
    final TroikaXAConnectionFactory newFactory() throws InvalidPropertyException {
        TroikaXAConnectionFactory factory = new TroikaXAConnectionFactory();
        choice("transportType", "CLIENT", "BINDINGS_THEN_CLIENT");
        for (String name : SAME_NAMES) {
            apply(factory, name, name, get(name));
        }
        for (Map.Entry<String, String> names : OTHER_NAMES.entrySet()) {
            apply(factory, names.getKey(), names.getValue(), get(names.getKey()));
        }
        if (getSslSocketFactory() != null) {
            apply(factory, "sslSocketFactory", TroikaConstants.WMQ_SSL_SOCKET_FACTORY, newSocketFactory());
        }
        if (getArbitraryProperties() != null) {
            for (String pair : getArbitraryProperties().replace("\"", "").split(",")) {
                String[] parts = pair.split("=", 2);
                if (parts.length != 2) {
                    throw invalid("arbitraryProperties", "takes name=value, with commas between", null);
                }
                apply(factory, "arbitraryProperties", parts[0].strip(), parts[1]);
            }
        }
        apply(factory, "movable", "movable", false);
        return factory;
    }

    static void apply(TroikaXAConnectionFactory factory, String name, String providersName, Object value)
            throws InvalidPropertyException {
        try {
            factory.setObjectProperty(providersName, value);
        } catch (JMSException e) {
            throw invalid(name, "is refused: " + e.getMessage(), e);
        }
    }

    private Object newSocketFactory() throws InvalidPropertyException {
        try {
            return Class.forName(getSslSocketFactory().strip()).getConstructor().newInstance();
        } catch (ReflectiveOperationException e) {
            throw invalid("sslSocketFactory", "names no class that the adapter can make: " + e, e);
        }
    }

    /** Sets the host of a single instance. */
    public void setHostName(String value) {
        set("hostName", value);
    }

    public String getHostName() {
        return get("hostName");
    }

    /** Sets its port. */
    public void setPort(String value) {
        set("port", value);
    }

    public String getPort() {
        return get("port");
    }

    /** Sets the instances to try in place of the host, as in {@code athos(1414),porthos(1414)}. */
    public void setConnectionNameList(String value) {
        set("connectionNameList", value);
    }

    public String getConnectionNameList() {
        return get("connectionNameList");
    }

    /** Sets a JSON channel table, which takes the place of the addresses and the channel. */
    public void setCcdtURL(String value) {
        set("ccdtURL", value);
    }

    public String getCcdtURL() {
        return get("ccdtURL");
    }

    /** Sets the SVRCONN channel. */
    public void setChannel(String value) {
        set("channel", value);
    }

    public String getChannel() {
        return get("channel");
    }

    /** Sets the queue manager, or after a star a group in the channel table. */
    public void setQueueManager(String value) {
        set("queueManager", value);
    }

    public String getQueueManager() {
        return get("queueManager");
    }

    /** Takes CLIENT or BINDINGS_THEN_CLIENT, which mean the same. */
    public void setTransportType(String value) {
        set("transportType", value);
    }

    public String getTransportType() {
        return get("transportType");
    }

    /** Sets the name by which a uniform cluster balances. */
    public void setApplicationName(String value) {
        set("applicationName", value);
    }

    public String getApplicationName() {
        return get("applicationName");
    }

    /** Sets the user for when neither the server nor the application gives one. */
    public void setUserName(String value) {
        set("userName", value);
    }

    public String getUserName() {
        return get("userName");
    }

    /** Sets that user's password. */
    public void setPassword(String value) {
        set("password", value);
    }

    public String getPassword() {
        return get("password");
    }

    /** Sets the client id, which one connection at a time can have. */
    public void setClientId(String value) {
        set("clientId", value);
    }

    public String getClientId() {
        return get("clientId");
    }

    /** Turns TLS on. */
    public void setSslCipherSuite(String value) {
        set("sslCipherSuite", value);
    }

    public String getSslCipherSuite() {
        return get("sslCipherSuite");
    }

    /** Sets a pattern that the queue manager's certificate must match. */
    public void setSslPeerName(String value) {
        set("sslPeerName", value);
    }

    public String getSslPeerName() {
        return get("sslPeerName");
    }

    /** Names a subclass of SSLSocketFactory that has a constructor of no arguments. */
    public void setSslSocketFactory(String value) {
        set("sslSocketFactory", value);
    }

    public String getSslSocketFactory() {
        return get("sslSocketFactory");
    }

    /** Sets the model of temporary queues. */
    public void setTemporaryModel(String value) {
        set("temporaryModel", value);
    }

    public String getTemporaryModel() {
        return get("temporaryModel");
    }

    /** Sets how their names begin. */
    public void setTempQPrefix(String value) {
        set("tempQPrefix", value);
    }

    public String getTempQPrefix() {
        return get("tempQPrefix");
    }

    /** Sets whether the reply to a request that is not from JMS is sent without an MQRFH2. */
    public void setTargetClientMatching(String value) {
        set("targetClientMatching", value);
    }

    public String getTargetClientMatching() {
        return get("targetClientMatching");
    }

    /** Lists the classes that an ObjectMessage may hold. */
    public void setObjectFilter(String value) {
        set("objectFilter", value);
    }

    public String getObjectFilter() {
        return get("objectFilter");
    }

    /** Has no effect. */
    public void setFailIfQuiesce(String value) {
        set("failIfQuiesce", value);
    }

    public String getFailIfQuiesce() {
        return get("failIfQuiesce");
    }

    /** Sets any other properties of the provider's factories, as in {@code silenceLimit=2000,plainPassword=true}. */
    public void setArbitraryProperties(String value) {
        set("arbitraryProperties", value);
    }

    public String getArbitraryProperties() {
        return get("arbitraryProperties");
    }
}
