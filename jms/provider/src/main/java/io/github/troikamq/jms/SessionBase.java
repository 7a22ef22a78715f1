package io.github.troikamq.jms;

import io.github.troikamq.jms.message.TroikaBytesMessage;
import io.github.troikamq.jms.message.TroikaMapMessage;
import io.github.troikamq.jms.message.TroikaMessage;
import io.github.troikamq.jms.message.TroikaObjectMessage;
import io.github.troikamq.jms.message.TroikaStreamMessage;
import io.github.troikamq.jms.message.TroikaTextMessage;
import jakarta.jms.BytesMessage;
import jakarta.jms.JMSException;
import jakarta.jms.MapMessage;
import jakarta.jms.Message;
import jakarta.jms.ObjectMessage;
import jakarta.jms.Queue;
import jakarta.jms.QueueSession;
import jakarta.jms.StreamMessage;
import jakarta.jms.TextMessage;
import jakarta.jms.Topic;
import jakarta.jms.TopicSession;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.LinkedHashMap;

/** The methods of a session that need no queue manager: those that make messages and name destinations. */
abstract class SessionBase implements QueueSession, TopicSession {
    final Domain domain;

    SessionBase(Domain domain) {
        this.domain = domain;
    }

    abstract void checkOpen() throws JMSException;

    @Override
    public Message createMessage() throws JMSException {
        checkOpen();
        return new TroikaMessage();
    }

    @Override
    public BytesMessage createBytesMessage() throws JMSException {
        checkOpen();
        return new TroikaBytesMessage();
    }

    @Override
    public MapMessage createMapMessage() throws JMSException {
        checkOpen();
        return new TroikaMapMessage(new LinkedHashMap<>());
    }

    @Override
    public StreamMessage createStreamMessage() throws JMSException {
        checkOpen();
        return new TroikaStreamMessage(new ArrayList<>());
    }

    @Override
    public ObjectMessage createObjectMessage() throws JMSException {
        checkOpen();
        return new TroikaObjectMessage();
    }

    @Override
    public TextMessage createTextMessage(String text) throws JMSException {
        checkOpen();
        return new TroikaTextMessage(text);
    }

    @Override
    public TextMessage createTextMessage() throws JMSException {
        return createTextMessage(null);
    }

    @Override
    public ObjectMessage createObjectMessage(Serializable object) throws JMSException {
        ObjectMessage message = createObjectMessage();
        message.setObject(object);
        return message;
    }

    @Override
    public Queue createQueue(String name) throws JMSException {
        check(Domain.QUEUES, "createQueue");
        return new TroikaQueue(name);
    }

    @Override
    public Topic createTopic(String name) throws JMSException {
        check(Domain.TOPICS, "createTopic");
        return new TroikaTopic(name);
    }

    final void check(Domain needed, String call) throws JMSException {
        checkOpen();
        domain.require(needed, call);
    }
}
