package io.github.troikamq.channel.wire;

import io.github.troikamq.channel.Descriptor;
import io.github.troikamq.channel.MqiException;
import io.github.troikamq.channel.OpenOptions;
import io.github.troikamq.channel.Reason;
import io.github.troikamq.channel.Subscription;
import io.github.troikamq.channel.Target;
import java.net.ProtocolException;

/** What an MQOPEN asks for: an MQOD of version 4, the options, and for a subscription its terms. */
public final class Open {
    private static final int QUEUE = 1;
    private static final int TOPIC = 8;
    private static final int CLIENT_ID = 10_001;

    private static final int INPUT = 0x1;
    private static final int BROWSE = 0x8;
    private static final int OUTPUT = 0x10;
    private static final int INQUIRE = 0x20;
    private static final int FAIL_IF_QUIESCING = 0x2000;
    /** By {@link Context}, each with those before it. */
    private static final int[] CONTEXT_OPTIONS = {0, 0x700, 0xF00};

    private static final int DURABLE = 0x1;
    private static final int SHARED = 0x2;
    private static final int REPLACE = 0x4;
    private static final int REMOVE = 0x8;

    private static final int NAME = Descriptors.NAME;
    private static final int OD_SIZE = 400;
    private static final int MAX_TEXT = 10_240;

    private final int type;
    private final int options;
    private String name = "";
    private String queueManager = "";
    private String topic = "";
    private String selector = "";
    private String subscription;
    private int subscriptionFlags;

    /** What the reply to an MQOPEN says. */
    public static final class Reply {
        public final int handle;
        /** That of the queue which a model queue has made, or else the one that was asked for. */
        public final String name;
        public final String resolvedName;
        /** The cluster member that the handle is bound to. */
        public final String member;
        public final boolean persistentByDefault;

        /** Reads a reply from its handle on. */
        public Reply(Decoder in) throws ProtocolException {
            handle = in.word();
            in.structure("OD");
            name = in.skip(4).text(NAME);
            resolvedName = in.skip(180).text(NAME);
            member = in.text(NAME);
            int topicLength = in.skip(12).word();
            int selectorLength = in.skip(16).word();
            in.skip(28).skip(topicLength + (-topicLength & 3)).skip(selectorLength + (-selectorLength & 3)).skip(4);
            persistentByDefault = in.remaining() >= 28 && "FOPA".equals(in.text(4))
                    && in.skip(8).word() == Descriptor.PERSISTENT;
        }
    }

    private Open(int type, int options) {
        this.type = type;
        this.options = options | FAIL_IF_QUIESCING;
    }

    /** Asks for a queue, a topic or a client id. */
    public static Open of(Target target, OpenOptions o) throws MqiException {
        int purposes = (o.input ? INPUT : 0) | (o.browse ? BROWSE : 0) | (o.output ? OUTPUT : 0)
                | (o.inquire ? INQUIRE : 0);
        if (purposes == 0) {
            throw new MqiException(Reason.OPTIONS_ERROR, "set input, output, browse or inquire");
        }
        int named = target.isClientId() ? CLIENT_ID : QUEUE;
        Open open = new Open(target.isTopic() ? TOPIC : named,
                purposes | CONTEXT_OPTIONS[o.context.ordinal()]);
        if (target.isTopic()) {
            open.topic = checkText(target.name(), "topic string", Reason.TOPIC_STRING_ERROR);
        } else {
            open.name = checkName(target.name());
            open.queueManager = checkName(target.queueManager());
        }
        open.selector = checkText(o.selector, "selector", Reason.SELECTOR_SYNTAX_ERROR);
        return open;
    }

    /** Asks for a subscription. */
    public static Open of(Subscription s) throws MqiException {
        Open open = new Open(TOPIC, INPUT);
        open.topic = checkText(s.topic, "topic string", Reason.TOPIC_STRING_ERROR);
        open.selector = checkText(s.selector, "selector", Reason.SELECTOR_SYNTAX_ERROR);
        open.subscription = checkText(s.name, "subscription's name", Reason.SUB_NAME_ERROR);
        open.subscriptionFlags = (s.durable ? DURABLE : 0) | (s.shared ? SHARED : 0) | (s.replace ? REPLACE : 0);
        return open;
    }

    /** Asks for a subscription to be removed. */
    public static Open removing(String subscription) throws MqiException {
        Open open = new Open(TOPIC, INPUT);
        open.subscription = checkText(subscription, "subscription's name", Reason.SUB_NAME_ERROR);
        open.subscriptionFlags = REMOVE;
        return open;
    }

    /** Returns an object's name, unless a field of 48 bytes cannot carry it. */
    public static String checkName(String name) throws MqiException {
        if (Encoder.utf8(name).length > NAME || name.chars().anyMatch(Character::isISOControl)) {
            throw new MqiException(Reason.OBJECT_NAME_ERROR,
                    String.format("\"%.60s\" is not a name of up to 48 characters", name));
        }
        return name;
    }

    private static String checkText(String text, String what, int reason) throws MqiException {
        if (text != null && Encoder.utf8(text).length > MAX_TEXT) {
            throw new MqiException(reason, "the " + what + " is longer than " + MAX_TEXT + " bytes");
        }
        return text == null ? "" : text;
    }

    /** Returns the object's name, which is empty for a topic. */
    public String queueName() {
        return name;
    }

    /** Keeps a later request from deleting a subscription that another has made meanwhile. */
    public void stopReplacing() {
        subscriptionFlags &= ~REPLACE;
    }

    /**
     * Returns the MQOPEN.
     *
     * @param object the queue to open: this one's, or the one that it made
     * @param member the cluster member that the handle was bound to, or empty
     */
    public Request request(String object, String dynamicName, String member) {
        Encoder out = Calls.api(0, 512);
        describe(out, object, dynamicName, member);
        out.word(options);
        if ((options & OUTPUT) != 0) {
            out.structure("FOPA", 1).word(28).zeros(16);
        }
        if (subscription != null) {
            byte[] text = Encoder.utf8(subscription);
            out.structure("TSUB", 1).word(subscriptionFlags).text("", NAME).word(text.length).padded(text);
        }
        return new Request(Segment.MQOPEN, out);
    }

    void describe(Encoder out, String object, String dynamicName, String member) {
        byte[] topicText = Encoder.utf8(topic);
        byte[] selectorText = Encoder.utf8(selector);
        out.structure("OD", 4).word(type).text(object, NAME).text(queueManager, NAME).text(dynamicName, NAME)
                .text("", 12).zeros(72).text("", NAME).text(member, NAME);
        place(out, OD_SIZE, topicText.length);
        place(out, OD_SIZE + topicText.length + (-topicText.length & 3), selectorText.length);
        place(out, OD_SIZE, 0);
        out.word(type).padded(topicText).padded(selectorText);
    }

    private static void place(Encoder out, int offset, int length) {
        final int utf8 = 1208;
        out.word(0).word(offset).word(0).word(length).word(utf8);
    }

    /** Passes over the MQOD of an MQPUT1's reply. */
    static void skipDescription(Decoder in) throws ProtocolException {
        int topicLength = in.skip(348).word();
        in.skip(OD_SIZE - 352).skip(topicLength + (-topicLength & 3));
    }
}
