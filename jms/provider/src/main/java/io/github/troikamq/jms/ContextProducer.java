package io.github.troikamq.jms;

import io.github.troikamq.jms.message.TroikaMessage;
import io.github.troikamq.jms.message.TroikaTextMessage;
import jakarta.jms.BytesMessage;
import jakarta.jms.CompletionListener;
import jakarta.jms.Destination;
import jakarta.jms.JMSException;
import jakarta.jms.JMSProducer;
import jakarta.jms.MapMessage;
import jakarta.jms.Message;
import java.io.Serializable;
import java.util.Collections;
import java.util.Map;
import java.util.Set;

/** A producer of the simplified API: settings, headers and properties that it gives to each message that it sends. */
final class ContextProducer implements JMSProducer {
    private final TroikaSession session;
    /** Holds the headers and properties. */
    private final TroikaMessage template = new TroikaMessage();

    private SendOptions options = SendOptions.initial();
    private CompletionListener listener;
    private boolean disableMessageId;
    private boolean disableTimestamp;

    ContextProducer(TroikaSession session) throws JMSException {
        this.session = session;
    }

    private JMSProducer chain(Failures.Action action) {
        Failures.runUnchecked(action);
        return this;
    }

    private void applyTemplate(Message message) throws JMSException {
        for (Map.Entry<String, Object> property : template.properties().entrySet()) {
            message.setObjectProperty(property.getKey(), property.getValue());
        }
        if (template.getJMSCorrelationID() != null) {
            message.setJMSCorrelationID(template.getJMSCorrelationID());
        }
        if (template.getJMSType() != null) {
            message.setJMSType(template.getJMSType());
        }
        if (template.getJMSReplyTo() != null) {
            message.setJMSReplyTo(template.getJMSReplyTo());
        }
    }

    @Override
    public JMSProducer send(Destination to, Message message) {
        return chain(() -> {
            session.checkOpen();
            if (message != null) {
                applyTemplate(message);
            }
            session.sender.send(to, null, message, options, listener);
        });
    }

    @Override
    public JMSProducer send(Destination to, String body) {
        return send(to, new TroikaTextMessage(body));
    }

    @Override
    public JMSProducer send(Destination to, Map<String, Object> body) {
        return chain(() -> {
            MapMessage message = session.createMapMessage();
            if (body != null) {
                for (Map.Entry<String, Object> entry : body.entrySet()) {
                    message.setObject(entry.getKey(), entry.getValue());
                }
            }
            send(to, message);
        });
    }

    @Override
    public JMSProducer send(Destination to, byte[] body) {
        return chain(() -> {
            BytesMessage message = session.createBytesMessage();
            if (body != null) {
                message.writeBytes(body);
            }
            send(to, message);
        });
    }

    @Override
    public JMSProducer send(Destination to, Serializable body) {
        return chain(() -> send(to, session.createObjectMessage(body)));
    }

    @Override
    public int getDeliveryMode() {
        return options.deliveryMode;
    }

    @Override
    public JMSProducer setDeliveryMode(int value) {
        return chain(() -> options = options.withDeliveryMode(value));
    }

    @Override
    public int getPriority() {
        return options.priority;
    }

    @Override
    public JMSProducer setPriority(int value) {
        return chain(() -> options = options.withPriority(value));
    }

    @Override
    public long getTimeToLive() {
        return options.timeToLive;
    }

    @Override
    public JMSProducer setTimeToLive(long value) {
        return chain(() -> options = options.withTimeToLive(value));
    }

    @Override
    public long getDeliveryDelay() {
        return options.deliveryDelay;
    }

    @Override
    public JMSProducer setDeliveryDelay(long value) {
        return chain(() -> options = options.withDeliveryDelay(value));
    }

    @Override
    public boolean getDisableMessageID() {
        return disableMessageId;
    }

    @Override
    public JMSProducer setDisableMessageID(boolean value) {
        disableMessageId = value;
        return this;
    }

    @Override
    public boolean getDisableMessageTimestamp() {
        return disableTimestamp;
    }

    @Override
    public JMSProducer setDisableMessageTimestamp(boolean value) {
        disableTimestamp = value;
        return this;
    }

    @Override
    public CompletionListener getAsync() {
        return listener;
    }

    @Override
    public JMSProducer setAsync(CompletionListener value) {
        listener = value;
        return this;
    }

    @Override
    public String getJMSCorrelationID() {
        return template.getJMSCorrelationID();
    }

    @Override
    public JMSProducer setJMSCorrelationID(String value) {
        return chain(() -> template.setJMSCorrelationID(value));
    }

    @Override
    public byte[] getJMSCorrelationIDAsBytes() {
        return template.getJMSCorrelationIDAsBytes();
    }

    @Override
    public JMSProducer setJMSCorrelationIDAsBytes(byte[] value) {
        return chain(() -> template.setJMSCorrelationIDAsBytes(value));
    }

    @Override
    public String getJMSType() {
        return template.getJMSType();
    }

    @Override
    public JMSProducer setJMSType(String value) {
        return chain(() -> template.setJMSType(value));
    }

    @Override
    public Destination getJMSReplyTo() {
        return template.getJMSReplyTo();
    }

    @Override
    public JMSProducer setJMSReplyTo(Destination value) {
        return chain(() -> template.setJMSReplyTo(value));
    }

    @Override
    public boolean getBooleanProperty(String name) {
        return Failures.unchecked(() -> template.getBooleanProperty(name));
    }

    @Override
    public JMSProducer setProperty(String name, boolean value) {
        return chain(() -> template.setObjectProperty(name, value));
    }

    @Override
    public byte getByteProperty(String name) {
        return Failures.unchecked(() -> template.getByteProperty(name));
    }

    @Override
    public JMSProducer setProperty(String name, byte value) {
        return chain(() -> template.setObjectProperty(name, value));
    }

    @Override
    public short getShortProperty(String name) {
        return Failures.unchecked(() -> template.getShortProperty(name));
    }

    @Override
    public JMSProducer setProperty(String name, short value) {
        return chain(() -> template.setObjectProperty(name, value));
    }

    @Override
    public int getIntProperty(String name) {
        return Failures.unchecked(() -> template.getIntProperty(name));
    }

    @Override
    public JMSProducer setProperty(String name, int value) {
        return chain(() -> template.setObjectProperty(name, value));
    }

    @Override
    public long getLongProperty(String name) {
        return Failures.unchecked(() -> template.getLongProperty(name));
    }

    @Override
    public JMSProducer setProperty(String name, long value) {
        return chain(() -> template.setObjectProperty(name, value));
    }

    @Override
    public float getFloatProperty(String name) {
        return Failures.unchecked(() -> template.getFloatProperty(name));
    }

    @Override
    public JMSProducer setProperty(String name, float value) {
        return chain(() -> template.setObjectProperty(name, value));
    }

    @Override
    public double getDoubleProperty(String name) {
        return Failures.unchecked(() -> template.getDoubleProperty(name));
    }

    @Override
    public JMSProducer setProperty(String name, double value) {
        return chain(() -> template.setObjectProperty(name, value));
    }

    @Override
    public String getStringProperty(String name) {
        return Failures.unchecked(() -> template.getStringProperty(name));
    }

    @Override
    public JMSProducer setProperty(String name, String value) {
        return chain(() -> template.setObjectProperty(name, value));
    }

    @Override
    public Object getObjectProperty(String name) {
        return Failures.unchecked(() -> template.getObjectProperty(name));
    }

    @Override
    public JMSProducer setProperty(String name, Object value) {
        return chain(() -> template.setObjectProperty(name, value));
    }

    @Override
    public JMSProducer clearProperties() {
        return chain(template::clearProperties);
    }

    @Override
    public boolean propertyExists(String name) {
        return template.propertyExists(name);
    }

    @Override
    public Set<String> getPropertyNames() {
        return Collections.unmodifiableSet(template.properties().keySet());
    }
}
