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
import jakarta.jms.MessageEOFException;
import jakarta.jms.ObjectMessage;
import jakarta.jms.StreamMessage;
import jakarta.jms.TextMessage;
import java.util.ArrayList;
import java.util.Enumeration;
import java.util.LinkedHashMap;

/** Copies the body and properties of another provider's message, which JMS lets an application send. */
final class ForeignMessages {
    private ForeignMessages() {
    }

    /** Returns a message of ours as it is. */
    static TroikaMessage adopt(Message message) throws JMSException {
        if (message instanceof TroikaMessage) {
            return (TroikaMessage) message;
        }
        TroikaMessage copy = copyBody(message);
        for (Enumeration<?> names = message.getPropertyNames(); names.hasMoreElements();) {
            String name = (String) names.nextElement();
            copy.setObjectProperty(name, message.getObjectProperty(name));
        }
        return copy;
    }

    private static TroikaMessage copyBody(Message message) throws JMSException {
        if (message instanceof TextMessage) {
            return new TroikaTextMessage(((TextMessage) message).getText());
        } else if (message instanceof BytesMessage) {
            return copyBytes((BytesMessage) message);
        } else if (message instanceof MapMessage) {
            return copyMap((MapMessage) message);
        } else if (message instanceof StreamMessage) {
            return copyStream((StreamMessage) message);
        } else if (message instanceof ObjectMessage) {
            TroikaObjectMessage copy = new TroikaObjectMessage();
            copy.setObject(((ObjectMessage) message).getObject());
            return copy;
        }
        return new TroikaMessage();
    }

    private static TroikaMessage copyBytes(BytesMessage message) throws JMSException {
        message.reset();
        TroikaBytesMessage copy = new TroikaBytesMessage();
        byte[] piece = new byte[8192];
        for (int length = message.readBytes(piece); length > 0; length = message.readBytes(piece)) {
            copy.writeBytes(piece, 0, length);
        }
        return copy;
    }

    private static TroikaMessage copyMap(MapMessage message) throws JMSException {
        TroikaMapMessage copy = new TroikaMapMessage(new LinkedHashMap<>());
        for (Enumeration<?> names = message.getMapNames(); names.hasMoreElements();) {
            String name = (String) names.nextElement();
            copy.setObject(name, message.getObject(name));
        }
        return copy;
    }

    private static TroikaMessage copyStream(StreamMessage message) throws JMSException {
        message.reset();
        TroikaStreamMessage copy = new TroikaStreamMessage(new ArrayList<>());
        try {
            while (true) {
                copy.writeObject(message.readObject());
            }
        } catch (MessageEOFException end) {
            return copy;
        }
    }
}
