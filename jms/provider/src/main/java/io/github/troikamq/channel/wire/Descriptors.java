package io.github.troikamq.channel.wire;

import io.github.troikamq.channel.Descriptor;
import io.github.troikamq.channel.MqiException;
import io.github.troikamq.channel.MqiMessage;
import io.github.troikamq.channel.Reason;
import java.net.ProtocolException;
import java.time.DateTimeException;
import java.time.Instant;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.Arrays;
import java.util.Locale;

/** The two forms of a message descriptor: MQMD version 2, and the compact one of the extensions. */
public final class Descriptors {
    static final int NAME = 48;

    private static final int ID = Descriptor.ID_LENGTH;
    private static final int TOKEN = 32;
    private static final DateTimeFormatter PUT_TIME = DateTimeFormatter.ofPattern("uuuuMMddHHmmssSS", Locale.ROOT);

    private static final int HAS_MESSAGE_ID = 0x01;
    private static final int HAS_CORRELATION_ID = 0x02;
    private static final int HAS_CONTROL = 0x04;
    private static final int HAS_REPLY_TO = 0x08;
    private static final int HAS_CONTEXT = 0x10;
    private static final int HAS_APPLICATION_DATA = 0x20;
    private static final int HAS_GROUP = 0x40;

    private Descriptors() {
    }

    /** Refuses a descriptor that the wire would cut short. */
    public static void check(Descriptor d) throws MqiException {
        checkLength("MsgId", d.messageId, ID);
        checkLength("CorrelId", d.correlationId, ID);
        checkLength("GroupId", d.groupId, ID);
        checkLength("AccountingToken", d.accountingToken, TOKEN);
        checkWidth("Format", d.format, 8);
        checkWidth("ReplyToQ", d.replyToQueue, NAME);
        checkWidth("ReplyToQMgr", d.replyToQueueManager, NAME);
        checkWidth("UserIdentifier", d.userId, 12);
        checkWidth("ApplIdentityData", d.applicationIdentityData, 32);
        checkWidth("PutApplName", d.putApplicationName, 28);
        checkWidth("ApplOriginData", d.applicationOriginData, 4);
    }

    private static void checkLength(String field, byte[] value, int length) throws MqiException {
        if (value.length != length) {
            throw new MqiException(Reason.MD_ERROR, field + " has " + value.length + " bytes, not " + length);
        }
    }

    private static void checkWidth(String field, String value, int width) throws MqiException {
        if (!value.isEmpty() && Encoder.utf8(value).length > width) {
            throw new MqiException(Reason.MD_ERROR, field + " is longer than " + width + " bytes");
        }
    }

    static void encode(Encoder out, Descriptor d) {
        out.structure("MD", 2).word(d.report).word(d.messageType).word(d.expiry).word(d.feedback).word(d.encoding)
                .word(d.ccsid).text(d.format, 8).word(d.priority).word(d.persistence).bytes(d.messageId)
                .bytes(d.correlationId).word(d.backoutCount).text(d.replyToQueue, NAME)
                .text(d.replyToQueueManager, NAME).text(d.userId, 12).bytes(d.accountingToken)
                .text(d.applicationIdentityData, 32).word(d.putApplicationType).text(d.putApplicationName, 28)
                .text(formatTime(d.putTime), 16).text(d.applicationOriginData, 4);
        encodeGroup(out, d);
    }

    static Descriptor decode(Decoder in) throws ProtocolException {
        final int version = in.structure("MD");
        Descriptor d = new Descriptor();
        decodeControl(in, d);
        d.encoding = in.word();
        d.ccsid = in.word();
        d.format = in.text(8);
        d.priority = in.word();
        d.persistence = in.word();
        d.messageId = in.bytes(ID);
        d.correlationId = in.bytes(ID);
        d.backoutCount = in.word();
        d.replyToQueue = in.text(NAME);
        d.replyToQueueManager = in.text(NAME);
        d.userId = in.text(12);
        d.accountingToken = in.bytes(TOKEN);
        d.applicationIdentityData = in.text(32);
        d.putApplicationType = in.word();
        d.putApplicationName = in.text(28);
        d.putTime = parseTime(in.text(16));
        d.applicationOriginData = in.text(4);
        if (version >= 2) {
            decodeGroup(in, d);
        }
        return d;
    }

    private static String formatTime(long millis) {
        return millis == 0 ? "" : PUT_TIME.format(Instant.ofEpochMilli(millis).atOffset(ZoneOffset.UTC));
    }

    /** Reads YYYYMMDDHHMMSSth in UTC. Anything else is no time. */
    private static long parseTime(String text) {
        try {
            return text.length() < 16 ? 0 : LocalDateTime.of(Integer.parseInt(text, 0, 4, 10), pair(text, 4),
                    pair(text, 6), pair(text, 8), pair(text, 10), pair(text, 12), pair(text, 14) * 10_000_000)
                    .toInstant(ZoneOffset.UTC).toEpochMilli();
        } catch (NumberFormatException | DateTimeException e) {
            return 0;
        }
    }

    private static int pair(String text, int at) {
        return Integer.parseInt(text, at, at + 2, 10);
    }

    private static int partsOf(Descriptor d) {
        boolean control = d.report != 0 || d.messageType != Descriptor.DATAGRAM
                || d.expiry != Descriptor.EXPIRY_UNLIMITED || d.feedback != 0 || d.backoutCount != 0;
        boolean context = !d.userId.isEmpty() || d.putApplicationType != 0 || !d.putApplicationName.isEmpty()
                || d.putTime != 0;
        boolean applicationData = !Arrays.equals(d.accountingToken, new byte[TOKEN])
                || !d.applicationIdentityData.isEmpty() || !d.applicationOriginData.isEmpty();
        boolean group = !Descriptor.isNone(d.groupId) || d.sequenceNumber != 1 || d.offset != 0 || d.flags != 0
                || d.originalLength != -1;
        return (Descriptor.isNone(d.messageId) ? 0 : HAS_MESSAGE_ID)
                | (Descriptor.isNone(d.correlationId) ? 0 : HAS_CORRELATION_ID) | (control ? HAS_CONTROL : 0)
                | (d.replyToQueue.isEmpty() && d.replyToQueueManager.isEmpty() ? 0 : HAS_REPLY_TO)
                | (context ? HAS_CONTEXT : 0) | (applicationData ? HAS_APPLICATION_DATA : 0) | (group ? HAS_GROUP : 0);
    }

    static void encodeCompact(Encoder out, Descriptor d) {
        int parts = partsOf(d);
        out.half(parts).word(d.priority).word(d.persistence).word(d.encoding).word(d.ccsid).shortText(d.format);
        if ((parts & HAS_MESSAGE_ID) != 0) {
            out.bytes(d.messageId);
        }
        if ((parts & HAS_CORRELATION_ID) != 0) {
            out.bytes(d.correlationId);
        }
        if ((parts & HAS_CONTROL) != 0) {
            out.word(d.report).word(d.messageType).word(d.expiry).word(d.feedback).word(d.backoutCount);
        }
        if ((parts & HAS_REPLY_TO) != 0) {
            out.shortText(d.replyToQueue).shortText(d.replyToQueueManager);
        }
        if ((parts & HAS_CONTEXT) != 0) {
            out.shortText(d.userId).word(d.putApplicationType).shortText(d.putApplicationName).wide(d.putTime);
        }
        if ((parts & HAS_APPLICATION_DATA) != 0) {
            out.bytes(d.accountingToken).shortText(d.applicationIdentityData).shortText(d.applicationOriginData);
        }
        if ((parts & HAS_GROUP) != 0) {
            encodeGroup(out, d);
        }
    }

    /** Reads a compact descriptor and the data that follows it. */
    public static MqiMessage decodeCompactMessage(Decoder in) throws ProtocolException {
        int parts = in.half();
        if (parts >= HAS_GROUP << 1) {
            throw new ProtocolException("a descriptor has unknown parts");
        }
        Descriptor d = new Descriptor();
        d.priority = in.word();
        d.persistence = in.word();
        d.encoding = in.word();
        d.ccsid = in.word();
        d.format = in.shortText();
        decodeParts(in, parts, d);
        return new MqiMessage(d, in.bytes(in.remaining()));
    }

    private static void decodeParts(Decoder in, int parts, Descriptor d) throws ProtocolException {
        if ((parts & HAS_MESSAGE_ID) != 0) {
            d.messageId = in.bytes(ID);
        }
        if ((parts & HAS_CORRELATION_ID) != 0) {
            d.correlationId = in.bytes(ID);
        }
        if ((parts & HAS_CONTROL) != 0) {
            decodeControl(in, d);
            d.backoutCount = in.word();
        }
        if ((parts & HAS_REPLY_TO) != 0) {
            d.replyToQueue = in.shortText();
            d.replyToQueueManager = in.shortText();
        }
        if ((parts & HAS_CONTEXT) != 0) {
            d.userId = in.shortText();
            d.putApplicationType = in.word();
            d.putApplicationName = in.shortText();
            d.putTime = in.wide();
        }
        if ((parts & HAS_APPLICATION_DATA) != 0) {
            d.accountingToken = in.bytes(TOKEN);
            d.applicationIdentityData = in.shortText();
            d.applicationOriginData = in.shortText();
        }
        if ((parts & HAS_GROUP) != 0) {
            decodeGroup(in, d);
        }
    }

    private static void decodeControl(Decoder in, Descriptor d) throws ProtocolException {
        d.report = in.word();
        d.messageType = in.word();
        d.expiry = in.word();
        d.feedback = in.word();
    }

    private static void encodeGroup(Encoder out, Descriptor d) {
        out.bytes(d.groupId).word(d.sequenceNumber).word(d.offset).word(d.flags).word(d.originalLength);
    }

    private static void decodeGroup(Decoder in, Descriptor d) throws ProtocolException {
        d.groupId = in.bytes(ID);
        d.sequenceNumber = in.word();
        d.offset = in.word();
        d.flags = in.word();
        d.originalLength = in.word();
    }
}
