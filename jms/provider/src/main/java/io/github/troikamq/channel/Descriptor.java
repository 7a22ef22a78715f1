package io.github.troikamq.channel;

import java.util.Arrays;

/**
 * A message descriptor, MQMD version 2, with MQ's initial values. No field is ever null. Text has no trailing blanks.
 * An id has 24 bytes, and all zeros mean none. Arrays are shared between descriptors: replace one, never change it.
 */
public final class Descriptor implements Cloneable {
    /** The length of a message, correlation or group id. */
    public static final int ID_LENGTH = 24;
    /** MQPER_NOT_PERSISTENT. */
    public static final int NOT_PERSISTENT = 0;
    /** MQPER_PERSISTENT. */
    public static final int PERSISTENT = 1;
    /** MQPER_PERSISTENCE_AS_Q_DEF. */
    public static final int PERSISTENCE_AS_QUEUE = 2;
    /** MQPRI_PRIORITY_AS_Q_DEF. */
    public static final int PRIORITY_AS_QUEUE = -1;
    /** MQEI_UNLIMITED. */
    public static final int EXPIRY_UNLIMITED = -1;
    /** MQMT_REQUEST. */
    public static final int REQUEST = 1;
    /** MQMT_DATAGRAM. */
    public static final int DATAGRAM = 8;

    private static final byte[] NO_ID = new byte[ID_LENGTH];
    private static final byte[] NO_TOKEN = new byte[32];

    /** MQRO options. */
    public int report;
    /** An MQMT value. */
    public int messageType = DATAGRAM;
    /** In tenths of a second. */
    public int expiry = EXPIRY_UNLIMITED;
    /** An MQFB value, or a reason. */
    public int feedback;
    /** Of the data's first header, or of the data. */
    public int encoding = 0x222;
    /** Likewise. 0 means the queue manager's. */
    public int ccsid;
    /** Up to 8 bytes. */
    public String format = "";
    /** From 0 to 9. */
    public int priority = PRIORITY_AS_QUEUE;
    /** One of the three constants. */
    public int persistence = PERSISTENCE_AS_QUEUE;
    /** MsgId. */
    public byte[] messageId = NO_ID;
    /** CorrelId. */
    public byte[] correlationId = NO_ID;
    /** At least 1 if the message may have been seen before. A put ignores it. */
    public int backoutCount;
    /** Up to 48 bytes. */
    public String replyToQueue = "";
    /** Up to 48 bytes. */
    public String replyToQueueManager = "";

    /** Identity context: up to 12 bytes. */
    public String userId = "";
    /** Identity context: 32 bytes. */
    public byte[] accountingToken = NO_TOKEN;
    /** Identity context: up to 32 bytes. */
    public String applicationIdentityData = "";
    /** Origin context: an MQAT value. */
    public int putApplicationType;
    /** Origin context: up to 28 bytes. */
    public String putApplicationName = "";
    /** Origin context: PutDate and PutTime in milliseconds since 1970, or 0 for none. */
    public long putTime;
    /** Origin context: up to 4 bytes. */
    public String applicationOriginData = "";

    /** GroupId. */
    public byte[] groupId = NO_ID;
    /** The place in the group, from 1. */
    public int sequenceNumber = 1;
    /** Of a segment. */
    public int offset;
    /** MQMF flags. */
    public int flags;
    /** Of the message that a report is about, or -1. */
    public int originalLength = -1;

    /** Reports whether an id is all zeros. */
    public static boolean isNone(byte[] id) {
        return Arrays.equals(id, NO_ID);
    }

    @Override
    public Descriptor clone() {
        try {
            return (Descriptor) super.clone();
        } catch (CloneNotSupportedException e) {
            throw new AssertionError(e);
        }
    }
}
