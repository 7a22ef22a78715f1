package io.github.troikamq.jms;

import io.github.troikamq.channel.Descriptor;
import io.github.troikamq.header.FormatException;
import io.github.troikamq.header.PutTime;
import jakarta.jms.JMSException;
import jakarta.jms.Message;
import jakarta.jms.MessageFormatException;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.function.BiConsumer;
import java.util.function.Function;

/** The fields of the MQMD as the properties JMS_IBM_MQMD_*, which a destination's options turn on. */
final class DescriptorField {
    static final String PREFIX = "JMS_IBM_MQMD_";

    private static final int TOKEN_LENGTH = 32;
    private static final int DATE_LENGTH = 8;
    private static final Map<String, DescriptorField> BY_NAME = new LinkedHashMap<>();

    private interface Setter {
        void set(Descriptor md, Message message, String property) throws JMSException;
    }

    private final Function<Descriptor, Object> getter;
    private final Setter setter;

    static {
        number("Report", md -> md.report, (md, value) -> md.report = value);
        number("MsgType", md -> md.messageType, (md, value) -> md.messageType = value);
        number("Expiry", md -> md.expiry, (md, value) -> md.expiry = value);
        number("Feedback", md -> md.feedback, (md, value) -> md.feedback = value);
        number("Encoding", md -> md.encoding, (md, value) -> md.encoding = value);
        number("CodedCharSetId", md -> md.ccsid, (md, value) -> md.ccsid = value);
        text("Format", 8, md -> md.format, (md, value) -> md.format = value);
        number("Priority", md -> md.priority, (md, value) -> md.priority = value);
        number("Persistence", md -> md.persistence, (md, value) -> md.persistence = value);
        bytes("MsgId", Descriptor.ID_LENGTH, md -> md.messageId, (md, value) -> md.messageId = value);
        bytes("CorrelId", Descriptor.ID_LENGTH, md -> md.correlationId, (md, value) -> md.correlationId = value);
        number("BackoutCount", md -> md.backoutCount, (md, value) -> md.backoutCount = value);
        text("ReplyToQ", 48, md -> md.replyToQueue, (md, value) -> md.replyToQueue = value);
        text("ReplyToQMgr", 48, md -> md.replyToQueueManager, (md, value) -> md.replyToQueueManager = value);
        text("UserIdentifier", 12, md -> md.userId, (md, value) -> md.userId = value);
        bytes("AccountingToken", TOKEN_LENGTH, md -> md.accountingToken, (md, value) -> md.accountingToken = value);
        text("ApplIdentityData", 32, md -> md.applicationIdentityData,
                (md, value) -> md.applicationIdentityData = value);
        number("PutApplType", md -> md.putApplicationType, (md, value) -> md.putApplicationType = value);
        text("PutApplName", 28, md -> md.putApplicationName, (md, value) -> md.putApplicationName = value);
        text("ApplOriginData", 4, md -> md.applicationOriginData, (md, value) -> md.applicationOriginData = value);
        bytes("GroupId", Descriptor.ID_LENGTH, md -> md.groupId, (md, value) -> md.groupId = value);
        number("MsgSeqNumber", md -> md.sequenceNumber, (md, value) -> md.sequenceNumber = value);
        number("Offset", md -> md.offset, (md, value) -> md.offset = value);
        number("MsgFlags", md -> md.flags, (md, value) -> md.flags = value);
        number("OriginalLength", md -> md.originalLength, (md, value) -> md.originalLength = value);
        add("PutDate", md -> PutTime.format(md.putTime).substring(0, DATE_LENGTH), DescriptorField::setPutTime);
        add("PutTime", md -> PutTime.format(md.putTime).substring(DATE_LENGTH), DescriptorField::setPutTime);
    }

    private DescriptorField(Function<Descriptor, Object> getter, Setter setter) {
        this.getter = getter;
        this.setter = setter;
    }

    /** Adds a property for each field. */
    static void readAll(Descriptor md, Map<String, Object> into) {
        BY_NAME.forEach((name, field) -> into.put(name, field.getter.apply(md)));
    }

    /** Sets the field that a property of the message names. */
    static void write(Descriptor md, Message message, String property) throws JMSException {
        DescriptorField field = BY_NAME.get(property);
        if (field == null) {
            throw new MessageFormatException("property " + property + " names no field of the MQMD");
        }
        field.setter.set(md, message, property);
    }

    private static void add(String name, Function<Descriptor, Object> getter, Setter setter) {
        BY_NAME.put(PREFIX + name, new DescriptorField(getter, setter));
    }

    private static void number(String name, Function<Descriptor, Object> getter, BiConsumer<Descriptor, Integer> set) {
        add(name, getter, (md, message, property) -> set.accept(md, numberOf(message, property)));
    }

    private static void text(String name, int width, Function<Descriptor, String> getter,
            BiConsumer<Descriptor, String> set) {
        add(name, md -> pad(getter.apply(md), width),
                (md, message, property) -> set.accept(md, textOf(message, property, width)));
    }

    private static void bytes(String name, int width, Function<Descriptor, Object> getter,
            BiConsumer<Descriptor, byte[]> set) {
        add(name, getter, (md, message, property) -> {
            Object value = message.getObjectProperty(property);
            if (!(value instanceof byte[]) || ((byte[]) value).length > width) {
                throw new MessageFormatException("property " + property + " must be a byte[] of up to " + width);
            }
            set.accept(md, Arrays.copyOf((byte[]) value, width));
        });
    }

    private static void setPutTime(Descriptor md, Message message, String property) throws JMSException {
        String now = PutTime.format(System.currentTimeMillis());
        String date = message.getStringProperty(PREFIX + "PutDate");
        String time = message.getStringProperty(PREFIX + "PutTime");
        try {
            md.putTime = PutTime.parse((date == null ? now.substring(0, DATE_LENGTH) : date)
                    + (time == null ? now.substring(DATE_LENGTH) : time));
        } catch (FormatException e) {
            throw new MessageFormatException("property " + property + " is wrong: " + e.getMessage());
        }
    }

    /** Returns text with the trailing blanks that its field has, which applications compare with MQ's constants. */
    static String pad(String text, int width) {
        return text + " ".repeat(Math.max(0, width - text.length()));
    }

    static int numberOf(Message message, String property) throws JMSException {
        try {
            return message.getIntProperty(property);
        } catch (NumberFormatException | MessageFormatException e) {
            throw new MessageFormatException("property " + property + " must be an int");
        }
    }

    static String textOf(Message message, String property, int width) throws JMSException {
        Object value = message.getObjectProperty(property);
        String text = value instanceof String ? ((String) value).stripTrailing() : null;
        if (text == null || text.getBytes(StandardCharsets.UTF_8).length > width) {
            throw new MessageFormatException("property " + property + " must be text of up to " + width + " bytes");
        }
        return text;
    }
}
