package io.github.troikamq.jms;

import io.github.troikamq.header.Ccsid;
import io.github.troikamq.jms.message.ObjectFilter;
import jakarta.jms.JMSException;
import java.io.Serializable;

/** The properties of a connection factory: the name of each as a bean's, its key in IBM's API, and its default. */
enum FactoryProperty {
    HOST("hostName", TroikaConstants.WMQ_HOST_NAME, "localhost"),
    PORT("port", TroikaConstants.WMQ_PORT, 1414),
    CONNECTION_NAMES("connectionNameList", TroikaConstants.WMQ_CONNECTION_NAME_LIST, ""),
    CCDT("ccdtUrl", TroikaConstants.WMQ_CCDTURL, ""),
    CHANNEL("channel", TroikaConstants.WMQ_CHANNEL, ""),
    QUEUE_MANAGER("queueManager", TroikaConstants.WMQ_QUEUE_MANAGER, ""),
    TRANSPORT("transportType", TroikaConstants.WMQ_CONNECTION_MODE, TroikaConstants.WMQ_CM_CLIENT),
    APPLICATION("appName", TroikaConstants.WMQ_APPLICATIONNAME, ""),
    USER("user", TroikaConstants.USERID, ""),
    PASSWORD("password", TroikaConstants.PASSWORD, ""),
    PLAIN_PASSWORD("plainPassword", null, false),
    CLIENT_ID("clientID", TroikaConstants.CLIENT_ID, ""),
    RECONNECT("clientReconnectOptions", TroikaConstants.WMQ_CLIENT_RECONNECT_OPTIONS,
            TroikaConstants.WMQ_CLIENT_RECONNECT_AS_DEF),
    RECONNECT_TIMEOUT("clientReconnectTimeout", TroikaConstants.WMQ_CLIENT_RECONNECT_TIMEOUT, 1800),
    SILENCE_LIMIT("silenceLimit", null, 1200),
    CIPHER_SUITE("sslCipherSuite", TroikaConstants.WMQ_SSL_CIPHER_SUITE, ""),
    PEER_NAME("sslPeerName", TroikaConstants.WMQ_SSL_PEER_NAME, ""),
    TEMPORARY_MODEL("temporaryModel", TroikaConstants.WMQ_TEMPORARY_MODEL, "SYSTEM.DEFAULT.MODEL.QUEUE"),
    TEMPORARY_PREFIX("tempQPrefix", TroikaConstants.WMQ_TEMP_Q_PREFIX, "AMQ.*"),
    BALANCING_TYPE("balancingApplicationType", TroikaConstants.WMQ_BALANCING_APPLICATION_TYPE, 0),
    BALANCING_OPTIONS("balancingOptions", TroikaConstants.WMQ_BALANCING_OPTIONS, 0),
    BALANCING_TIMEOUT("balancingTimeout", TroikaConstants.WMQ_BALANCING_TIMEOUT,
            TroikaConstants.WMQ_BALANCING_TIMEOUT_AS_DEFAULT),
    MOVABLE("movable", null, true),
    CCSID("ccsid", TroikaConstants.WMQ_QMGR_CCSID, Ccsid.UTF8),
    READ_AHEAD("readAheadAllowed", null, 0),
    READ_AHEAD_WINDOW("readAheadWindow", null, 128),
    PUT_ASYNC("putAsyncAllowed", null, 0),
    TARGET_CLIENT_MATCHING("targetClientMatching", TroikaConstants.WMQ_TARGET_CLIENT_MATCHING, true),
    OBJECT_FILTER("objectFilter", null, ""),
    MQCSP("userAuthenticationMQCSP", TroikaConstants.USER_AUTHENTICATION_MQCSP, true),
    FAIL_IF_QUIESCE("failIfQuiesce", null, 1),
    DESCRIPTION("description", null, "");

    final String spelling;
    final Serializable initial;
    private final String key;

    FactoryProperty(String spelling, String key, Serializable initial) {
        this.spelling = spelling;
        this.key = key;
        this.initial = initial;
    }

    static FactoryProperty named(String name) throws JMSException {
        for (FactoryProperty property : values()) {
            if (property.spelling.equalsIgnoreCase(name) || property.key != null && property.key.equals(name)) {
                return property;
            }
        }
        throw new JMSException("a connection factory has no property \"" + name + "\"");
    }

    /** Returns a value, which may be given as text, in the property's type. Null or empty text is the default. */
    Serializable convert(Object value) throws JMSException {
        String text = value == null ? "" : value.toString();
        text = this == PASSWORD ? text : text.trim();
        if (text.isEmpty()) {
            return initial;
        } else if (initial instanceof Boolean) {
            require(text.matches("(?i)true|false"), text, "true or false");
            return Boolean.valueOf(text);
        } else if (initial instanceof Integer) {
            require(text.matches("-?\\d{1,10}") && Math.abs(Long.parseLong(text)) <= Integer.MAX_VALUE, text, "an int");
            check(Integer.parseInt(text));
            return Integer.valueOf(text);
        } else if (this == OBJECT_FILTER) {
            try {
                new ObjectFilter(text);
            } catch (IllegalArgumentException e) {
                throw new JMSException("the property " + spelling + " is malformed: " + e.getMessage());
            }
        }
        return text;
    }

    private void check(int value) throws JMSException {
        switch (this) {
            case PORT:
            case READ_AHEAD_WINDOW:
                require(value >= 1 && value <= 65_535, value, "1 to 65535");
                break;
            case TRANSPORT:
                require(FactoryProperties.TRANSPORTS.containsKey(value), value, "one of the WMQ_CM constants");
                break;
            case RECONNECT:
                require(FactoryProperties.RECONNECTS.containsKey(value), value, "a WMQ_CLIENT_RECONNECT constant");
                break;
            case BALANCING_TYPE:
            case BALANCING_OPTIONS:
                require(value == 0 || value == 1, value, "0 or 1");
                break;
            case READ_AHEAD:
            case PUT_ASYNC:
                require(value >= -1 && value <= 1, value, "-1 to 1");
                break;
            case BALANCING_TIMEOUT:
                require(value >= TroikaConstants.WMQ_BALANCING_TIMEOUT_NEVER, value, "seconds, -1 or -2");
                break;
            default:
                require(value >= 0, value, "no negative number");
        }
    }

    private void require(boolean holds, Object value, String allowed) throws JMSException {
        if (!holds) {
            throw new JMSException("the property " + spelling + " takes " + allowed + ", not \"" + value + "\"");
        }
    }
}
