package io.github.troikamq.jms;

import io.github.troikamq.channel.MqiConnection;
import jakarta.jms.JMSConsumer;
import jakarta.jms.Message;
import jakarta.jms.MessageListener;
import java.util.Objects;

/** A consumer of the simplified API. */
final class ContextConsumer implements JMSConsumer {
    private final TroikaConsumer consumer;

    ContextConsumer(TroikaConsumer consumer) {
        this.consumer = consumer;
    }

    @Override
    public String getMessageSelector() {
        return Failures.unchecked(() -> consumer.getMessageSelector());
    }

    @Override
    public MessageListener getMessageListener() {
        return Failures.unchecked(() -> consumer.getMessageListener());
    }

    @Override
    public void setMessageListener(MessageListener listener) {
        Failures.runUnchecked(() -> consumer.setMessageListener(listener));
    }

    @Override
    public Message receive() {
        return Failures.unchecked(() -> consumer.receive());
    }

    @Override
    public Message receive(long timeout) {
        return Failures.unchecked(() -> consumer.receive(timeout));
    }

    @Override
    public Message receiveNoWait() {
        return Failures.unchecked(() -> consumer.receiveNoWait());
    }

    @Override
    public void close() {
        Failures.runUnchecked(() -> consumer.close());
    }

    @Override
    public <T> T receiveBody(Class<T> type) {
        return body(type, MqiConnection.FOREVER);
    }

    @Override
    public <T> T receiveBody(Class<T> type, long timeout) {
        return body(type, TroikaConsumer.waitOf(timeout));
    }

    @Override
    public <T> T receiveBodyNoWait(Class<T> type) {
        return body(type, 0);
    }

    private <T> T body(Class<T> type, long waitMillis) {
        return Failures.unchecked(() -> {
            Message message = consumer.receive(waitMillis, Objects.requireNonNull(type));
            return message == null ? null : message.getBody(type);
        });
    }
}
