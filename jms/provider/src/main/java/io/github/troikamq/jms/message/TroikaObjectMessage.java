package io.github.troikamq.jms.message;

import jakarta.jms.JMSException;
import jakarta.jms.ObjectMessage;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.ObjectOutputStream;
import java.io.Serializable;

/** A message whose body is a serialized object. One that has been received is read only through a filter. */
public final class TroikaObjectMessage extends TroikaMessage implements ObjectMessage {
    private byte[] serialized;
    private ObjectFilter filter;

    /** Makes a message with no object. */
    public TroikaObjectMessage() {
    }

    /** Makes a message that owns bytes from elsewhere. */
    public TroikaObjectMessage(byte[] serialized, ObjectFilter filter) {
        this.serialized = serialized.length == 0 ? null : serialized;
        this.filter = filter;
    }

    /** Returns the serialized object, which must not be changed. It is empty if there is none. */
    public byte[] serialized() {
        return serialized == null ? new byte[0] : serialized;
    }

    @Override
    public void setObject(Serializable object) throws JMSException {
        checkWritable();
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        try (ObjectOutputStream out = new ObjectOutputStream(bytes)) {
            out.writeObject(object);
        } catch (IOException e) {
            throw ObjectFilter.failure("the object cannot be serialized: " + e, e);
        }
        serialized = object == null ? null : bytes.toByteArray();
        filter = ObjectFilter.OWN_OBJECTS;
    }

    @Override
    public Serializable getObject() throws JMSException {
        return serialized == null ? null : filter.read(serialized);
    }

    @Override
    public void clearBody() throws JMSException {
        super.clearBody();
        serialized = null;
    }

    @Override
    Object body() throws JMSException {
        return getObject();
    }
}
