package io.github.troikamq.jms.message;

import jakarta.jms.JMSException;
import jakarta.jms.MessageEOFException;
import jakarta.jms.MessageFormatException;
import jakarta.jms.StreamMessage;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Objects;

/** A message whose body is a sequence of values. A read that fails does not move on. */
public final class TroikaStreamMessage extends TroikaMessage implements StreamMessage {
    private static final int NOT_IN_BYTES = -1;

    private final List<Object> values;
    private int next;
    /** How much readBytes has read of the next value. */
    private int offset = NOT_IN_BYTES;

    /** Makes a message that owns the list. */
    public TroikaStreamMessage(List<Object> values) {
        this.values = values;
    }

    /** Returns all the values, however many have been read. */
    public List<Object> values() {
        return Collections.unmodifiableList(values);
    }

    private Object peek() throws JMSException {
        checkReadable();
        if (offset != NOT_IN_BYTES) {
            throw new MessageFormatException("readBytes() has not yet reached the end of its byte[]");
        }
        if (next == values.size()) {
            throw new MessageEOFException("the stream has no more values");
        }
        return values.get(next);
    }

    private <T> T consumed(T value) {
        next++;
        return value;
    }

    @Override
    public boolean readBoolean() throws JMSException {
        return consumed(Conversions.toBoolean(peek()));
    }

    @Override
    public byte readByte() throws JMSException {
        return consumed(Conversions.toByte(peek()));
    }

    @Override
    public short readShort() throws JMSException {
        return consumed(Conversions.toShort(peek()));
    }

    @Override
    public int readInt() throws JMSException {
        return consumed(Conversions.toInt(peek()));
    }

    @Override
    public long readLong() throws JMSException {
        return consumed(Conversions.toLong(peek()));
    }

    @Override
    public float readFloat() throws JMSException {
        return consumed(Conversions.toFloat(peek()));
    }

    @Override
    public double readDouble() throws JMSException {
        return consumed(Conversions.toDouble(peek()));
    }

    @Override
    public char readChar() throws JMSException {
        return consumed(Conversions.toChar(peek()));
    }

    @Override
    public String readString() throws JMSException {
        return consumed(Conversions.toText(peek()));
    }

    @Override
    public Object readObject() throws JMSException {
        return consumed(Conversions.copy(peek()));
    }

    @Override
    public int readBytes(byte[] buffer) throws JMSException {
        byte[] bytes = Conversions.toBytes(offset == NOT_IN_BYTES ? peek() : values.get(next));
        if (bytes == null || offset == bytes.length) {
            offset = NOT_IN_BYTES;
            return consumed(-1);
        }
        int start = Math.max(offset, 0);
        int count = Math.min(buffer.length, bytes.length - start);
        System.arraycopy(bytes, start, buffer, 0, count);
        if (count < buffer.length) {
            offset = NOT_IN_BYTES;
            return consumed(count);
        }
        offset = start + count;
        return count;
    }

    @Override
    public void writeBoolean(boolean value) throws JMSException {
        writeObject(value);
    }

    @Override
    public void writeByte(byte value) throws JMSException {
        writeObject(value);
    }

    @Override
    public void writeShort(short value) throws JMSException {
        writeObject(value);
    }

    @Override
    public void writeInt(int value) throws JMSException {
        writeObject(value);
    }

    @Override
    public void writeLong(long value) throws JMSException {
        writeObject(value);
    }

    @Override
    public void writeFloat(float value) throws JMSException {
        writeObject(value);
    }

    @Override
    public void writeDouble(double value) throws JMSException {
        writeObject(value);
    }

    @Override
    public void writeChar(char value) throws JMSException {
        writeObject(value);
    }

    @Override
    public void writeString(String value) throws JMSException {
        writeObject(value);
    }

    @Override
    public void writeBytes(byte[] value) throws JMSException {
        writeObject(value);
    }

    @Override
    public void writeBytes(byte[] value, int start, int length) throws JMSException {
        Objects.checkFromIndexSize(start, length, value.length);
        writeObject(Arrays.copyOfRange(value, start, start + length));
    }

    @Override
    public void writeObject(Object value) throws JMSException {
        checkWritable();
        values.add(Conversions.toElement(value));
    }

    @Override
    public void reset() {
        makeBodyReadOnly();
        next = 0;
        offset = NOT_IN_BYTES;
    }

    @Override
    public void clearBody() throws JMSException {
        reset();
        super.clearBody();
        values.clear();
    }

    @Override
    Object body() throws JMSException {
        throw new MessageFormatException("the body of a StreamMessage cannot be read as one value");
    }
}
