package io.github.troikamq.jms.message;

import io.github.troikamq.header.Ccsid;
import jakarta.jms.BytesMessage;
import jakarta.jms.JMSException;
import jakarta.jms.MessageEOFException;
import jakarta.jms.MessageFormatException;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Objects;

/**
 * A message whose body is bytes. Numbers are big-endian, unless the property JMS_IBM_Encoding says otherwise, as it
 * does in a message from a program that writes little-endian ones.
 */
public final class TroikaBytesMessage extends TroikaMessage implements BytesMessage {
    private static final String ENCODING = "JMS_IBM_Encoding";

    /** While the body is written, its position is the end. While it is read, its limit is. */
    private ByteBuffer buffer;
    /** The encoding of the numbers in the body, or 0 if that has yet to be settled. */
    private int encoding;

    /** Makes an empty message. */
    public TroikaBytesMessage() {
        buffer = ByteBuffer.allocate(0);
    }

    /** Makes a read-only message that owns the remaining bytes. */
    public TroikaBytesMessage(ByteBuffer body, int encoding) {
        this.buffer = body.slice().order(Ccsid.order(encoding));
        this.encoding = encoding;
        makeBodyReadOnly();
    }

    /** Returns a copy of the whole body, however much has been read. */
    public byte[] bytes() {
        int start = buffer.arrayOffset();
        int length = isBodyReadOnly() ? buffer.limit() : buffer.position();
        return Arrays.copyOfRange(buffer.array(), start, start + length);
    }

    /** Returns the encoding of the numbers in the body, or 0 if none has been written. */
    public int encoding() {
        return encoding;
    }

    private ByteBuffer reading(int length) throws JMSException {
        checkReadable();
        if (buffer.remaining() < length) {
            throw new MessageEOFException("the body has " + buffer.remaining() + " bytes left, not " + length);
        }
        return buffer;
    }

    private ByteBuffer writing(int length) throws JMSException {
        checkWritable();
        if (buffer.remaining() < length) {
            int capacity = Math.max(Math.addExact(buffer.position(), length), Math.max(64, 2 * buffer.capacity()));
            buffer = ByteBuffer.allocate(capacity).put(buffer.flip());
        }
        return buffer;
    }

    private ByteBuffer writingNumber(int length) throws JMSException {
        writing(length);
        if (encoding == 0) {
            encoding = getObjectProperty(ENCODING) == null ? Ccsid.BIG_ENDIAN : getIntProperty(ENCODING);
        }
        return buffer.order(Ccsid.order(encoding));
    }

    @Override
    public long getBodyLength() throws JMSException {
        return reading(0).limit();
    }

    @Override
    public boolean readBoolean() throws JMSException {
        return readByte() != 0;
    }

    @Override
    public byte readByte() throws JMSException {
        return reading(1).get();
    }

    @Override
    public int readUnsignedByte() throws JMSException {
        return Byte.toUnsignedInt(readByte());
    }

    @Override
    public int readUnsignedShort() throws JMSException {
        return Short.toUnsignedInt(readShort());
    }

    @Override
    public short readShort() throws JMSException {
        return reading(2).getShort();
    }

    @Override
    public char readChar() throws JMSException {
        return reading(2).getChar();
    }

    @Override
    public int readInt() throws JMSException {
        return reading(4).getInt();
    }

    @Override
    public long readLong() throws JMSException {
        return reading(8).getLong();
    }

    @Override
    public float readFloat() throws JMSException {
        return reading(4).getFloat();
    }

    @Override
    public double readDouble() throws JMSException {
        return reading(8).getDouble();
    }

    @Override
    public String readUTF() throws JMSException {
        int length = 2 + Short.toUnsignedInt(reading(2).duplicate().getShort());
        int start = reading(length).position();
        try {
            String text = new DataInputStream(
                    new ByteArrayInputStream(buffer.array(), buffer.arrayOffset() + start, length)).readUTF();
            buffer.position(start + length);
            return text;
        } catch (IOException e) {
            throw new MessageFormatException("the body does not hold a string here: " + e.getMessage());
        }
    }

    @Override
    public int readBytes(byte[] value) throws JMSException {
        return readBytes(value, value.length);
    }

    @Override
    public int readBytes(byte[] value, int length) throws JMSException {
        checkReadable();
        Objects.checkFromIndexSize(0, length, value.length);
        if (!buffer.hasRemaining()) {
            return -1;
        }
        int count = Math.min(length, buffer.remaining());
        buffer.get(value, 0, count);
        return count;
    }

    @Override
    public void writeBoolean(boolean value) throws JMSException {
        writeByte((byte) (value ? 1 : 0));
    }

    @Override
    public void writeByte(byte value) throws JMSException {
        writing(1).put(value);
    }

    @Override
    public void writeShort(short value) throws JMSException {
        writingNumber(2).putShort(value);
    }

    @Override
    public void writeChar(char value) throws JMSException {
        writingNumber(2).putChar(value);
    }

    @Override
    public void writeInt(int value) throws JMSException {
        writingNumber(4).putInt(value);
    }

    @Override
    public void writeLong(long value) throws JMSException {
        writingNumber(8).putLong(value);
    }

    @Override
    public void writeFloat(float value) throws JMSException {
        writingNumber(4).putFloat(value);
    }

    @Override
    public void writeDouble(double value) throws JMSException {
        writingNumber(8).putDouble(value);
    }

    @Override
    public void writeUTF(String value) throws JMSException {
        checkWritable();
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        try {
            new DataOutputStream(bytes).writeUTF(value);
        } catch (IOException e) {
            throw new MessageFormatException("writeUTF() takes at most 65,535 bytes: use writeBytes()");
        }
        writeBytes(bytes.toByteArray());
    }

    @Override
    public void writeBytes(byte[] value) throws JMSException {
        writeBytes(value, 0, value.length);
    }

    @Override
    public void writeBytes(byte[] value, int offset, int length) throws JMSException {
        writing(length).put(value, offset, length);
    }

    @Override
    public void writeObject(Object value) throws JMSException {
        checkWritable();
        Object element = Conversions.toElement(Objects.requireNonNull(value, "a BytesMessage cannot hold null"));
        if (element instanceof Boolean) {
            writeBoolean((Boolean) element);
        } else if (element instanceof Byte) {
            writeByte((Byte) element);
        } else if (element instanceof Short) {
            writeShort((Short) element);
        } else if (element instanceof Character) {
            writeChar((Character) element);
        } else if (element instanceof Integer) {
            writeInt((Integer) element);
        } else if (element instanceof Long) {
            writeLong((Long) element);
        } else if (element instanceof Float) {
            writeFloat((Float) element);
        } else if (element instanceof Double) {
            writeDouble((Double) element);
        } else if (element instanceof String) {
            writeUTF((String) element);
        } else {
            writeBytes((byte[]) element);
        }
    }

    @Override
    public void reset() {
        if (!isBodyReadOnly()) {
            buffer.flip();
        }
        buffer.rewind().order(Ccsid.order(encoding));
        makeBodyReadOnly();
    }

    @Override
    public void clearBody() throws JMSException {
        super.clearBody();
        buffer = ByteBuffer.allocate(0);
        encoding = 0;
    }

    @Override
    public <T> T getBody(Class<T> c) throws JMSException {
        reset();
        return super.getBody(c);
    }

    @Override
    Object body() {
        byte[] bytes = bytes();
        return bytes.length == 0 ? null : bytes;
    }
}
