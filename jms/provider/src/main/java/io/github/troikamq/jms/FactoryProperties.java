package io.github.troikamq.jms;

import io.github.troikamq.channel.Settings;
import jakarta.jms.JMSException;
import java.io.Serializable;
import java.net.MalformedURLException;
import java.net.URI;
import java.net.URL;
import java.util.EnumMap;
import java.util.Map;
import javax.naming.NamingException;
import javax.naming.Reference;
import javax.naming.Referenceable;
import javax.naming.StringRefAddr;
import javax.net.ssl.SSLSocketFactory;

/** The settings of a connection factory, under the names that IBM's factories give them. */
public abstract class FactoryProperties implements Referenceable, Serializable {
    static final Map<Integer, Settings.Transport> TRANSPORTS = Map.of(
            TroikaConstants.WMQ_CM_BINDINGS, Settings.Transport.BINDINGS,
            TroikaConstants.WMQ_CM_CLIENT, Settings.Transport.CLIENT,
            TroikaConstants.WMQ_CM_BINDINGS_THEN_CLIENT, Settings.Transport.BINDINGS_THEN_CLIENT);
    static final Map<Integer, Settings.Reconnect> RECONNECTS = Map.of(
            TroikaConstants.WMQ_CLIENT_RECONNECT_AS_DEF, Settings.Reconnect.AS_DEFINED,
            TroikaConstants.WMQ_CLIENT_RECONNECT, Settings.Reconnect.ANY,
            TroikaConstants.WMQ_CLIENT_RECONNECT_Q_MGR, Settings.Reconnect.SAME_QUEUE_MANAGER,
            TroikaConstants.WMQ_CLIENT_RECONNECT_DISABLED, Settings.Reconnect.DISABLED);

    private static final long serialVersionUID = 1L;

    private final EnumMap<FactoryProperty, Serializable> values = new EnumMap<>(FactoryProperty.class);
    private transient String password;
    private transient SSLSocketFactory socketFactory;
    /** Outlives the socket factory in a serialized copy, which must not then connect without it. */
    private boolean needsSocketFactory;

    FactoryProperties() {
    }

    /** Returns what the channel layer needs to connect. */
    final Settings settings(String user, String userPassword) throws JMSException {
        if (needsSocketFactory && socketFactory == null) {
            throw new JMSException("the SSL socket factory was not serialized with this factory: set it again");
        }
        Settings settings = new Settings();
        settings.transport = TRANSPORTS.get(getTransportType());
        settings.queueManager = getQueueManager();
        settings.host = getHostName();
        settings.port = getPort();
        settings.connectionNameList = getConnectionNameList();
        settings.ccdtUrl = (String) get(FactoryProperty.CCDT);
        settings.channel = getChannel();
        settings.applicationName = getAppName();
        boolean given = user != null && !user.isEmpty();
        settings.user = given ? user : getUser();
        settings.password = given ? userPassword : password;
        settings.plainPassword = getPlainPassword();
        settings.reconnect = RECONNECTS.get(getClientReconnectOptions());
        settings.reconnectTimeoutSeconds = getClientReconnectTimeout();
        settings.silenceLimitMillis = getSilenceLimit();
        settings.cipherSuite = getSSLCipherSuite();
        settings.peerName = getSSLPeerName();
        settings.socketFactory = socketFactory;
        settings.movable = getMovable();
        settings.requestReply = getBalancingApplicationType() == 1;
        settings.ignoreTransactions = getBalancingOptions() == 1;
        if (getBalancingTimeout() != TroikaConstants.WMQ_BALANCING_TIMEOUT_AS_DEFAULT) {
            settings.balancingTimeoutSeconds = getBalancingTimeout();
        }
        return settings;
    }

    private Object get(FactoryProperty property) {
        return values.getOrDefault(property, property.initial);
    }

    private void set(FactoryProperty property, Object value) throws JMSException {
        if (property == FactoryProperty.PASSWORD) {
            password = (String) property.convert(value);
        } else {
            values.put(property, property.convert(value));
        }
    }

    /** Sets a property by its name as a bean's, or by a key of {@link TroikaConstants}. Text will do for any type. */
    public final void setObjectProperty(String name, Object value) throws JMSException {
        if (TroikaConstants.WMQ_SSL_SOCKET_FACTORY.equals(name)) {
            setSSLSocketFactory(value);
        } else {
            set(FactoryProperty.named(name), value);
        }
    }

    /** Returns a property other than the password. */
    public final Object getObjectProperty(String name) throws JMSException {
        return get(FactoryProperty.named(name));
    }

    /** Is {@link #setObjectProperty}. */
    public final void setStringProperty(String name, String value) throws JMSException {
        setObjectProperty(name, value);
    }

    /** Is {@link #setObjectProperty}. */
    public final void setIntProperty(String name, int value) throws JMSException {
        setObjectProperty(name, value);
    }

    /** Is {@link #setObjectProperty}. */
    public final void setBooleanProperty(String name, boolean value) throws JMSException {
        setObjectProperty(name, value);
    }

    /** Returns a property as text. */
    public final String getStringProperty(String name) throws JMSException {
        return getObjectProperty(name).toString();
    }

    /** Sets the host of a single instance. */
    public final void setHostName(String value) throws JMSException {
        set(FactoryProperty.HOST, value);
    }

    public final String getHostName() {
        return (String) get(FactoryProperty.HOST);
    }

    /** Sets its port, and that of each connection name that has none. */
    public final void setPort(int value) throws JMSException {
        set(FactoryProperty.PORT, value);
    }

    public final int getPort() {
        return (Integer) get(FactoryProperty.PORT);
    }

    /** Sets the instances to try in place of the host, as in {@code athos(1414),porthos(1414)}. */
    public final void setConnectionNameList(String value) throws JMSException {
        set(FactoryProperty.CONNECTION_NAMES, value);
    }

    public final String getConnectionNameList() {
        return (String) get(FactoryProperty.CONNECTION_NAMES);
    }

    /** Sets a JSON channel table, which takes the place of the addresses and the channel. */
    public final void setCCDTURL(URL value) throws JMSException {
        set(FactoryProperty.CCDT, value);
    }

    public final URL getCCDTURL() {
        try {
            return URI.create((String) get(FactoryProperty.CCDT)).toURL();
        } catch (MalformedURLException | IllegalArgumentException e) {
            return null;
        }
    }

    /** Sets the SVRCONN channel. The default is SYSTEM.DEF.SVRCONN. */
    public final void setChannel(String value) throws JMSException {
        set(FactoryProperty.CHANNEL, value);
    }

    public final String getChannel() {
        return (String) get(FactoryProperty.CHANNEL);
    }

    /** Sets the queue manager. With none, or a name that starts with a star, whichever answers is accepted. */
    public final void setQueueManager(String value) throws JMSException {
        set(FactoryProperty.QUEUE_MANAGER, value);
    }

    public final String getQueueManager() {
        return (String) get(FactoryProperty.QUEUE_MANAGER);
    }

    /** Takes one of the WMQ_CM constants. Connecting with WMQ_CM_BINDINGS is refused. */
    public final void setTransportType(int value) throws JMSException {
        set(FactoryProperty.TRANSPORT, value);
    }

    public final int getTransportType() {
        return (Integer) get(FactoryProperty.TRANSPORT);
    }

    /** Sets the name by which the application is shown and balanced, of up to 28 bytes. */
    public final void setAppName(String value) throws JMSException {
        set(FactoryProperty.APPLICATION, value);
    }

    public final String getAppName() {
        return (String) get(FactoryProperty.APPLICATION);
    }

    /** Sets the user of connections that are made without one. */
    public final void setUser(String value) throws JMSException {
        set(FactoryProperty.USER, value);
    }

    public final String getUser() {
        return (String) get(FactoryProperty.USER);
    }

    /** Sets that user's password. It is left out of a JNDI reference, and of a serialized factory. */
    public final void setPassword(String value) throws JMSException {
        set(FactoryProperty.PASSWORD, value);
    }

    /** Lets a password go to another host without TLS. */
    public final void setPlainPassword(boolean value) throws JMSException {
        set(FactoryProperty.PLAIN_PASSWORD, value);
    }

    public final boolean getPlainPassword() {
        return (Boolean) get(FactoryProperty.PLAIN_PASSWORD);
    }

    /** Sets the client id of connections. Only one connection at a time can have it. */
    public final void setClientID(String value) throws JMSException {
        set(FactoryProperty.CLIENT_ID, value);
    }

    public final String getClientID() {
        return (String) get(FactoryProperty.CLIENT_ID);
    }

    /** Takes one of the WMQ_CLIENT_RECONNECT constants. By default connections reconnect, unless a table says no. */
    public final void setClientReconnectOptions(int value) throws JMSException {
        set(FactoryProperty.RECONNECT, value);
    }

    public final int getClientReconnectOptions() {
        return (Integer) get(FactoryProperty.RECONNECT);
    }

    /** Sets how many seconds one reconnection may take. */
    public final void setClientReconnectTimeout(int value) throws JMSException {
        set(FactoryProperty.RECONNECT_TIMEOUT, value);
    }

    public final int getClientReconnectTimeout() {
        return (Integer) get(FactoryProperty.RECONNECT_TIMEOUT);
    }

    /** Sets for how many milliseconds an instance may be silent before it counts as lost. */
    public final void setSilenceLimit(int value) throws JMSException {
        set(FactoryProperty.SILENCE_LIMIT, value);
    }

    public final int getSilenceLimit() {
        return (Integer) get(FactoryProperty.SILENCE_LIMIT);
    }

    /** Turns TLS on. It takes a cipher suite, a CipherSpec, or an alias such as *TLS12ORHIGHER. */
    public final void setSSLCipherSuite(String value) throws JMSException {
        set(FactoryProperty.CIPHER_SUITE, value);
    }

    public final String getSSLCipherSuite() {
        return (String) get(FactoryProperty.CIPHER_SUITE);
    }

    /** Sets a pattern, as for SSLPEER, that the queue manager's certificate must match. */
    public final void setSSLPeerName(String value) throws JMSException {
        set(FactoryProperty.PEER_NAME, value);
    }

    public final String getSSLPeerName() {
        return (String) get(FactoryProperty.PEER_NAME);
    }

    /** Sets the model from which temporary queues are made. */
    public final void setTemporaryModel(String value) throws JMSException {
        set(FactoryProperty.TEMPORARY_MODEL, value);
    }

    public final String getTemporaryModel() {
        return (String) get(FactoryProperty.TEMPORARY_MODEL);
    }

    /** Sets how their names start. */
    public final void setTempQPrefix(String value) throws JMSException {
        set(FactoryProperty.TEMPORARY_PREFIX, value);
    }

    public final String getTempQPrefix() {
        return (String) get(FactoryProperty.TEMPORARY_PREFIX);
    }

    /** With WMQ_BALANCING_APPLICATION_TYPE_REQUEST_REPLY, a move waits for the reply to each request. */
    public final void setBalancingApplicationType(int value) throws JMSException {
        set(FactoryProperty.BALANCING_TYPE, value);
    }

    public final int getBalancingApplicationType() {
        return (Integer) get(FactoryProperty.BALANCING_TYPE);
    }

    /** With WMQ_BALANCING_OPTIONS_IGNORE_TRANSACTIONS, a move backs transactions out rather than wait for them. */
    public final void setBalancingOptions(int value) throws JMSException {
        set(FactoryProperty.BALANCING_OPTIONS, value);
    }

    public final int getBalancingOptions() {
        return (Integer) get(FactoryProperty.BALANCING_OPTIONS);
    }

    /** Sets how long a move waits before it interrupts work: seconds, or a WMQ_BALANCING_TIMEOUT constant. */
    public final void setBalancingTimeout(int value) throws JMSException {
        set(FactoryProperty.BALANCING_TIMEOUT, value);
    }

    public final int getBalancingTimeout() {
        return (Integer) get(FactoryProperty.BALANCING_TIMEOUT);
    }

    /** Sets whether a uniform cluster may ask connections to move. */
    public final void setMovable(boolean value) throws JMSException {
        set(FactoryProperty.MOVABLE, value);
    }

    public final boolean getMovable() {
        return (Boolean) get(FactoryProperty.MOVABLE);
    }

    /** Has no effect. */
    public final void setCCSID(int value) throws JMSException {
        set(FactoryProperty.CCSID, value);
    }

    /** With 1, consumers that acknowledge automatically read ahead, unless their destination says 0. */
    public final void setReadAheadAllowed(int value) throws JMSException {
        set(FactoryProperty.READ_AHEAD, value);
    }

    public final int getReadAheadAllowed() {
        return (Integer) get(FactoryProperty.READ_AHEAD);
    }

    /** Sets how many messages such a consumer may hold. */
    public final void setReadAheadWindow(int value) throws JMSException {
        set(FactoryProperty.READ_AHEAD_WINDOW, value);
    }

    public final int getReadAheadWindow() {
        return (Integer) get(FactoryProperty.READ_AHEAD_WINDOW);
    }

    /** With 1, a send in a transaction does not wait, unless its destination says 0. */
    public final void setPutAsyncAllowed(int value) throws JMSException {
        set(FactoryProperty.PUT_ASYNC, value);
    }

    public final int getPutAsyncAllowed() {
        return (Integer) get(FactoryProperty.PUT_ASYNC);
    }

    /** Sets whether the reply to a request that is not from JMS is sent without an MQRFH2. */
    public final void setTargetClientMatching(boolean value) throws JMSException {
        set(FactoryProperty.TARGET_CLIENT_MATCHING, value);
    }

    public final boolean getTargetClientMatching() {
        return (Boolean) get(FactoryProperty.TARGET_CLIENT_MATCHING);
    }

    /** Sets the classes that an ObjectMessage may hold, as for jdk.serialFilter. By default it may hold none. */
    public final void setObjectFilter(String value) throws JMSException {
        set(FactoryProperty.OBJECT_FILTER, value);
    }

    public final String getObjectFilter() {
        return (String) get(FactoryProperty.OBJECT_FILTER);
    }

    /** Has no effect. */
    public final void setUserAuthenticationMQCSP(boolean value) throws JMSException {
        set(FactoryProperty.MQCSP, value);
    }

    /** Has no effect. */
    public final void setFailIfQuiesce(int value) throws JMSException {
        set(FactoryProperty.FAIL_IF_QUIESCE, value);
    }

    /** Has no effect. */
    public final void setDescription(String value) throws JMSException {
        set(FactoryProperty.DESCRIPTION, value);
    }

    /** Turns TLS on, with the trust and the keys of an {@link SSLSocketFactory} in place of the JVM's defaults. */
    public final void setSSLSocketFactory(Object value) throws JMSException {
        if (value != null && !(value instanceof SSLSocketFactory)) {
            throw new JMSException("the SSL socket factory cannot be a " + value.getClass().getName());
        }
        socketFactory = (SSLSocketFactory) value;
        needsSocketFactory = value != null;
    }

    public final Object getSSLSocketFactory() {
        return socketFactory;
    }

    @Override
    public final Reference getReference() throws NamingException {
        if (needsSocketFactory) {
            throw new NamingException("a JNDI reference cannot hold an SSL socket factory: set it after the lookup");
        }
        Reference reference = new Reference(getClass().getName(), TroikaObjectFactory.class.getName(), null);
        values.forEach((property, value) -> reference.add(new StringRefAddr(property.spelling, value.toString())));
        return reference;
    }
}
