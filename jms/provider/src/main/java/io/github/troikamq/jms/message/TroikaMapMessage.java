package io.github.troikamq.jms.message;

import jakarta.jms.JMSException;
import jakarta.jms.MapMessage;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.Enumeration;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Objects;

/** A message whose body is a set of named values. */
public final class TroikaMapMessage extends TroikaMessage implements MapMessage {
    private final Map<String, Object> entries;

    /** Makes a message that owns the map. */
    public TroikaMapMessage(Map<String, Object> entries) {
        this.entries = entries;
    }

    /** Returns the entries, whose arrays must not be changed. */
    public Map<String, Object> entries() {
        return Collections.unmodifiableMap(entries);
    }

    @Override
    public boolean getBoolean(String name) throws JMSException {
        return Conversions.toBoolean(entries.get(name));
    }

    @Override
    public byte getByte(String name) throws JMSException {
        return Conversions.toByte(entries.get(name));
    }

    @Override
    public short getShort(String name) throws JMSException {
        return Conversions.toShort(entries.get(name));
    }

    @Override
    public int getInt(String name) throws JMSException {
        return Conversions.toInt(entries.get(name));
    }

    @Override
    public long getLong(String name) throws JMSException {
        return Conversions.toLong(entries.get(name));
    }

    @Override
    public float getFloat(String name) throws JMSException {
        return Conversions.toFloat(entries.get(name));
    }

    @Override
    public double getDouble(String name) throws JMSException {
        return Conversions.toDouble(entries.get(name));
    }

    @Override
    public char getChar(String name) throws JMSException {
        return Conversions.toChar(entries.get(name));
    }

    @Override
    public String getString(String name) throws JMSException {
        return Conversions.toText(entries.get(name));
    }

    @Override
    public byte[] getBytes(String name) throws JMSException {
        return Conversions.toBytes(getObject(name));
    }

    @Override
    public Object getObject(String name) {
        return Conversions.copy(entries.get(name));
    }

    @Override
    public Enumeration<String> getMapNames() {
        return Collections.enumeration(new ArrayList<>(entries.keySet()));
    }

    @Override
    public boolean itemExists(String name) {
        return entries.containsKey(name);
    }

    @Override
    public void setBoolean(String name, boolean value) throws JMSException {
        setObject(name, value);
    }

    @Override
    public void setByte(String name, byte value) throws JMSException {
        setObject(name, value);
    }

    @Override
    public void setShort(String name, short value) throws JMSException {
        setObject(name, value);
    }

    @Override
    public void setInt(String name, int value) throws JMSException {
        setObject(name, value);
    }

    @Override
    public void setLong(String name, long value) throws JMSException {
        setObject(name, value);
    }

    @Override
    public void setFloat(String name, float value) throws JMSException {
        setObject(name, value);
    }

    @Override
    public void setDouble(String name, double value) throws JMSException {
        setObject(name, value);
    }

    @Override
    public void setChar(String name, char value) throws JMSException {
        setObject(name, value);
    }

    @Override
    public void setString(String name, String value) throws JMSException {
        setObject(name, value);
    }

    @Override
    public void setBytes(String name, byte[] value) throws JMSException {
        setObject(name, value);
    }

    @Override
    public void setBytes(String name, byte[] value, int offset, int length) throws JMSException {
        Objects.checkFromIndexSize(offset, length, value.length);
        setObject(name, Arrays.copyOfRange(value, offset, offset + length));
    }

    @Override
    public void setObject(String name, Object value) throws JMSException {
        if (name == null || name.isEmpty()) {
            throw new IllegalArgumentException("an entry of a map needs a name");
        }
        checkWritable();
        entries.put(name, Conversions.toElement(value));
    }

    @Override
    public void clearBody() throws JMSException {
        super.clearBody();
        entries.clear();
    }

    @Override
    Object body() {
        Map<String, Object> copy = new LinkedHashMap<>(entries);
        copy.replaceAll((name, value) -> Conversions.copy(value));
        return copy.isEmpty() ? null : copy;
    }
}
