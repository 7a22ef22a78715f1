package io.github.troikamq.channel.wire;

/** The types and flags of segments. */
public final class Segment {
    public static final int ID = 0x01;
    public static final int STATUS = 0x05;
    public static final int USER_ID = 0x08;
    public static final int HEARTBEAT = 0x09;
    public static final int CREDENTIALS = 0x0A;

    public static final int MQCONN = 0x81;
    public static final int MQDISC = 0x82;
    public static final int MQOPEN = 0x83;
    public static final int MQCLOSE = 0x84;
    public static final int MQGET = 0x85;
    public static final int MQPUT = 0x86;
    public static final int MQPUT1 = 0x87;
    public static final int MQCMIT = 0x8A;
    public static final int MQBACK = 0x8B;

    public static final int XA_START = 0xA1;
    public static final int XA_END = 0xA2;
    public static final int XA_PREPARE = 0xA5;
    public static final int XA_COMMIT = 0xA6;
    public static final int XA_ROLLBACK = 0xA7;
    public static final int XA_FORGET = 0xA8;
    public static final int XA_RECOVER = 0xA9;

    public static final int HELLO = 0xE0;
    public static final int DETAIL = 0xE1;
    public static final int RESULT = 0xE2;
    public static final int PUT = 0xE3;
    public static final int CONSUME = 0xE4;
    public static final int DELIVER = 0xE5;
    public static final int SETTLE = 0xE6;
    public static final int SETTLED = 0xE7;
    public static final int CREDIT = 0xE8;
    public static final int STOP = 0xE9;
    public static final int ENDED = 0xEA;
    public static final int AWAIT = 0xEB;
    public static final int CANCEL = 0xEC;
    public static final int LEAVE = 0xEE;
    public static final int RESUME = 0xEF;
    public static final int OUTCOME = 0xF0;
    public static final int RECEIVED = 0xF1;
    public static final int MOVE = 0xF8;
    public static final int STAY = 0xF9;

    public static final int FLAG_CONFIRM = 0x01;
    public static final int FLAG_ERROR = 0x02;
    public static final int FLAG_ACCEPTED = 0x40;

    /** The transmission size that is offered. It counts the header. */
    public static final int MAX_SIZE = 32_748;
    /** The longest message that any queue manager takes. */
    public static final int MAX_MESSAGE = 100 << 20;

    static final int FLAG_FIRST = 0x10;
    static final int FLAG_LAST = 0x20;
    static final int FLAGS_WHOLE = FLAG_FIRST | FLAG_LAST;
    static final int HEADER_SIZE = 28;
    static final int CCSID = 819;

    private Segment() {
    }

    /** Returns the type of the answer to a request. */
    public static int answerTo(int type) {
        return type < HELLO ? type + 0x10 : RESULT;
    }

    /** Reports whether the first and last flags have meaning. */
    static boolean splits(int type) {
        return type > 0x80;
    }

    /** Reports whether a request starts with its own length. */
    static boolean hasLength(int type) {
        return type > 0x80 && type < HELLO;
    }
}
