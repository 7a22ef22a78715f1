package io.github.troikamq.jms.message;

import jakarta.jms.JMSException;
import jakarta.jms.TextMessage;

/** A message whose body is a string. */
public final class TroikaTextMessage extends TroikaMessage implements TextMessage {
    private String text;

    /** Makes a message. The text may be null. */
    public TroikaTextMessage(String text) {
        this.text = text;
    }

    @Override
    public String getText() {
        return text;
    }

    @Override
    public void setText(String value) throws JMSException {
        checkWritable();
        text = value;
    }

    @Override
    public void clearBody() throws JMSException {
        super.clearBody();
        text = null;
    }

    @Override
    Object body() {
        return text;
    }
}
