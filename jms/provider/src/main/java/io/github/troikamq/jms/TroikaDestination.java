package io.github.troikamq.jms;

import io.github.troikamq.channel.Context;
import io.github.troikamq.channel.Target;
import jakarta.jms.Destination;
import jakarta.jms.InvalidDestinationException;
import jakarta.jms.JMSException;
import jakarta.jms.Queue;
import jakarta.jms.Topic;
import java.io.Serializable;
import java.util.EnumMap;
import java.util.Set;
import java.util.stream.Collectors;
import javax.naming.Reference;
import javax.naming.Referenceable;
import javax.naming.StringRefAddr;

/** A queue or a topic, with options that overrule what producers say. Set them before the destination is used. */
public abstract class TroikaDestination implements Destination, Referenceable, Serializable {
    private static final long serialVersionUID = 1L;

    private final EnumMap<DestinationOption, Long> options = new EnumMap<>(DestinationOption.class);
    private String name = "";
    private boolean replyTo;

    TroikaDestination() {
    }

    /** Returns a destination of ours as it is, and takes another provider's by its name. */
    static TroikaDestination of(Destination destination) throws JMSException {
        if (destination instanceof TroikaDestination) {
            return (TroikaDestination) destination;
        } else if (destination instanceof Queue) {
            return new TroikaQueue(((Queue) destination).getQueueName());
        } else if (destination instanceof Topic) {
            return new TroikaTopic(((Topic) destination).getTopicName());
        }
        throw new InvalidDestinationException(destination + " is neither a queue nor a topic");
    }

    /** Returns the destination that a message names, or null if it names none that can be read. */
    static TroikaDestination carried(String uri) {
        if (uri == null) {
            return null;
        }
        TroikaDestination destination = uri.startsWith(TroikaTopic.SCHEME) ? new TroikaTopic() : new TroikaQueue();
        try {
            destination.parse(uri, true);
            return destination;
        } catch (InvalidDestinationException e) {
            return null;
        }
    }

    /** Reads a name or a URI. In one that a message has carried, options that it may not give are passed over. */
    abstract void parse(String text, boolean carried) throws InvalidDestinationException;

    /** Returns the URI without its options. */
    abstract String address();

    abstract Target target();

    final void parseOptions(String query, boolean carried) throws InvalidDestinationException {
        for (String pair : query.split("&")) {
            String[] parts = pair.split("=", 2);
            String key = parts[0].trim();
            if (!pair.isBlank() && (!carried || DestinationOption.CARRIED.contains(DestinationOption.find(key)))) {
                setStringProperty(key, parts.length == 2 ? parts[1] : "");
            }
        }
    }

    final void rename(String baseName, String given) throws InvalidDestinationException {
        if (baseName.isEmpty()) {
            throw new InvalidDestinationException("\"" + given + "\" has no name in it");
        }
        name = baseName;
    }

    final String baseName() {
        return name;
    }

    /** Notes that a request has named this queue for its reply. */
    final void markAsReplyTo() {
        replyTo = true;
    }

    final boolean isReplyTo() {
        return replyTo;
    }

    final Context context() {
        switch (getMQMDMessageContext()) {
            case TroikaConstants.WMQ_MDCTX_SET_IDENTITY_CONTEXT:
                return Context.SET_IDENTITY;
            case TroikaConstants.WMQ_MDCTX_SET_ALL_CONTEXT:
                return Context.SET_ALL;
            default:
                return Context.DEFAULT;
        }
    }

    /** Returns the URI as a message carries it. */
    final String carriedUri() {
        return uri(DestinationOption.CARRIED);
    }

    /** Returns the URI, with the options that have been set. */
    public final String toURI() {
        return uri(options.keySet());
    }

    private String uri(Set<DestinationOption> shown) {
        if (options.isEmpty()) {
            return address();
        }
        String query = options.keySet().stream().filter(shown::contains)
                .map(option -> option.spelling + "=" + get(option)).collect(Collectors.joining("&"));
        return query.isEmpty() ? address() : address() + "?" + query;
    }

    private long get(DestinationOption option) {
        Long value = options.get(option);
        return value == null ? option.initial : value;
    }

    private void set(DestinationOption option, long value) throws InvalidDestinationException {
        if (value == option.initial) {
            options.remove(option);
        } else {
            options.put(option, option.check(value));
        }
    }

    /** Sets an option by the name and the text that it has in a URI. */
    public final void setStringProperty(String key, String value) throws InvalidDestinationException {
        DestinationOption option = DestinationOption.named(key);
        set(option, option.parse(String.valueOf(value).trim()));
    }

    /** Sets an option by its name. */
    public final void setIntProperty(String key, int value) throws JMSException {
        set(DestinationOption.named(key), value);
    }

    /** Sets an option by its name. */
    public final void setBooleanProperty(String key, boolean value) throws JMSException {
        set(DestinationOption.named(key), value ? 1 : 0);
    }

    /** With WMQ_CLIENT_NONJMS_MQ, messages are sent without an MQRFH2, and so without properties. */
    public final void setTargetClient(int value) throws JMSException {
        set(DestinationOption.TARGET_CLIENT, value);
    }

    public final int getTargetClient() {
        return (int) get(DestinationOption.TARGET_CLIENT);
    }

    /** Takes one of the WMQ_PER constants. */
    public final void setPersistence(int value) throws JMSException {
        set(DestinationOption.PERSISTENCE, value);
    }

    public final int getPersistence() {
        return (int) get(DestinationOption.PERSISTENCE);
    }

    /** Takes 0 to 9, WMQ_PRI_QDEF or WMQ_PRI_APP. */
    public final void setPriority(int value) throws JMSException {
        set(DestinationOption.PRIORITY, value);
    }

    public final int getPriority() {
        return (int) get(DestinationOption.PRIORITY);
    }

    /** Takes milliseconds, WMQ_EXP_UNLIMITED or WMQ_EXP_APP. */
    public final void setExpiry(long value) throws JMSException {
        set(DestinationOption.EXPIRY, value);
    }

    public final long getExpiry() {
        return get(DestinationOption.EXPIRY);
    }

    /** Sets the character set in which text is sent. With 0 it is UTF-8. */
    public final void setCCSID(int value) throws JMSException {
        set(DestinationOption.CCSID, value);
    }

    public final int getCCSID() {
        return (int) get(DestinationOption.CCSID);
    }

    /** Sets the byte order that messages are labelled with, and that of UTF-16. */
    public final void setEncoding(int value) throws JMSException {
        set(DestinationOption.ENCODING, value);
    }

    public final int getEncoding() {
        return (int) get(DestinationOption.ENCODING);
    }

    /** With WMQ_MESSAGE_BODY_MQ, any MQRFH2 is part of the body, both ways. */
    public final void setMessageBodyStyle(int value) throws JMSException {
        set(DestinationOption.MESSAGE_BODY, value);
    }

    public final int getMessageBodyStyle() {
        return (int) get(DestinationOption.MESSAGE_BODY);
    }

    /** Gives received messages the properties JMS_IBM_MQMD_*. */
    public final void setMQMDReadEnabled(boolean value) throws JMSException {
        set(DestinationOption.MD_READ, value ? 1 : 0);
    }

    public final boolean getMQMDReadEnabled() {
        return get(DestinationOption.MD_READ) == 1;
    }

    /** Lets the properties JMS_IBM_MQMD_* set the descriptors of sent messages. */
    public final void setMQMDWriteEnabled(boolean value) throws JMSException {
        set(DestinationOption.MD_WRITE, value ? 1 : 0);
    }

    public final boolean getMQMDWriteEnabled() {
        return get(DestinationOption.MD_WRITE) == 1;
    }

    /** Takes one of the WMQ_MDCTX constants, which say what context those properties may set. */
    public final void setMQMDMessageContext(int value) throws JMSException {
        set(DestinationOption.MD_CONTEXT, value);
    }

    public final int getMQMDMessageContext() {
        return (int) get(DestinationOption.MD_CONTEXT);
    }

    /** With 1, a send in a transaction does not wait, and a refusal fails the commit. */
    public final void setPutAsyncAllowed(int value) throws JMSException {
        set(DestinationOption.PUT_ASYNC, value);
    }

    public final int getPutAsyncAllowed() {
        return (int) get(DestinationOption.PUT_ASYNC);
    }

    /** With 1, consumers that acknowledge automatically read ahead. With -1 the connection factory decides. */
    public final void setReadAheadAllowed(int value) throws JMSException {
        set(DestinationOption.READ_AHEAD, value);
    }

    public final int getReadAheadAllowed() {
        return (int) get(DestinationOption.READ_AHEAD);
    }

    @Override
    public final Reference getReference() {
        return new Reference(getClass().getName(), new StringRefAddr(TroikaObjectFactory.URI, toURI()),
                TroikaObjectFactory.class.getName(), null);
    }

    @Override
    public final boolean equals(Object other) {
        return other instanceof TroikaDestination && address().equals(((TroikaDestination) other).address());
    }

    @Override
    public final int hashCode() {
        return address().hashCode();
    }

    @Override
    public final String toString() {
        return toURI();
    }
}
