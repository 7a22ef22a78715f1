package io.github.troikamq.jms;

import io.github.troikamq.channel.Descriptor;
import io.github.troikamq.header.Ccsid;
import io.github.troikamq.header.Elements;
import io.github.troikamq.header.FormatException;
import io.github.troikamq.header.Rfh2;
import io.github.troikamq.jms.message.Ids;
import io.github.troikamq.jms.message.TroikaBytesMessage;
import io.github.troikamq.jms.message.TroikaMapMessage;
import io.github.troikamq.jms.message.TroikaMessage;
import io.github.troikamq.jms.message.TroikaObjectMessage;
import io.github.troikamq.jms.message.TroikaStreamMessage;
import jakarta.jms.BytesMessage;
import jakarta.jms.DeliveryMode;
import jakarta.jms.JMSException;
import jakarta.jms.MapMessage;
import jakarta.jms.Message;
import jakarta.jms.MessageFormatException;
import jakarta.jms.ObjectMessage;
import jakarta.jms.Queue;
import jakarta.jms.StreamMessage;
import jakarta.jms.TextMessage;
import jakarta.jms.Topic;
import java.util.Map;

/** A JMS message on its way to a queue: an MQMD, an MQRFH2 and a body, as IBM's provider lays them out. */
final class Outbound {
    /** The longest life that an MQMD can state, in milliseconds. A longer one has no end. */
    static final long MAX_TIME_TO_LIVE = 999_999_999L * Layout.EXPIRY_UNIT;

    private static final int MAX_SEQUENCE = 999_999_999;
    private static final byte[] EMPTY = {};

    final Descriptor md = new Descriptor();

    private final Message message;
    private final TroikaMessage content;
    private final TroikaDestination to;
    private final Rfh2 header = new Rfh2();
    private final long deliveryDelay;
    private boolean retained;

    /** Sets the message's headers, other than its destination and its id, as a send must. */
    Outbound(Message message, TroikaDestination to, SendOptions options) throws JMSException {
        if (message == null) {
            throw new MessageFormatException("the message is null");
        }
        this.message = message;
        this.content = ForeignMessages.adopt(message);
        this.to = to;
        this.deliveryDelay = options.deliveryDelay;
        md.ccsid = to.getCCSID() == 0 ? Ccsid.UTF8 : to.getCCSID();
        md.encoding = to.getEncoding();
        stamp(options);
    }

    private void stamp(SendOptions options) throws JMSException {
        int persistence = to.getPersistence();
        int mode = persistence == DeliveryMode.PERSISTENT || persistence == DeliveryMode.NON_PERSISTENT ? persistence
                : options.deliveryMode;
        md.persistence = mode == DeliveryMode.PERSISTENT ? Descriptor.PERSISTENT : Descriptor.NOT_PERSISTENT;
        if (persistence == TroikaConstants.WMQ_PER_QDEF) {
            md.persistence = Descriptor.PERSISTENCE_AS_QUEUE;
        }
        md.priority = to.getPriority() == TroikaConstants.WMQ_PRI_APP ? options.priority : to.getPriority();
        long life = to.getExpiry() == TroikaConstants.WMQ_EXP_APP ? options.timeToLive : to.getExpiry();
        life = life > MAX_TIME_TO_LIVE ? 0 : life;
        if (life > 0) {
            md.expiry = (int) ((life + Layout.EXPIRY_UNIT - 1) / Layout.EXPIRY_UNIT);
        }
        long now = System.currentTimeMillis();
        message.setJMSDeliveryMode(mode);
        message.setJMSPriority(md.priority < 0 ? options.priority : md.priority);
        message.setJMSTimestamp(now);
        message.setJMSExpiration(life > 0 ? now + life : 0);
        try {
            message.setJMSDeliveryTime(now + deliveryDelay);
        } catch (AbstractMethodError e) {
            // The message is from a provider of JMS 1.1, which has no such header.
        }
    }

    /**
     * Completes the descriptor, and returns the data. Call it once.
     *
     * @param origin names the sending connection
     */
    byte[] encode(String origin) throws JMSException {
        try {
            String text = describeBody();
            writeHeaders();
            writeProperties();
            byte[] body = text == null ? bytes() : Ccsid.encode(text, md.ccsid, md.encoding);
            boolean plain = to.getTargetClient() == TroikaConstants.WMQ_CLIENT_NONJMS_MQ
                    || to.getMessageBodyStyle() == TroikaConstants.WMQ_MESSAGE_BODY_MQ;
            Rfh2 written = plain ? new Rfh2() : header;
            if (to instanceof Topic) {
                written.add("mqps", "Origin", origin);
            }
            return written.wrap(md, body);
        } catch (FormatException e) {
            throw Failures.linked(new MessageFormatException("cannot send to " + to + ": " + e.getMessage()), e);
        }
    }

    /** Reports whether the message, once it is encoded, is a publication that asks to be retained. */
    boolean isRetained() {
        return retained;
    }

    /** Returns the body if it is text. */
    private String describeBody() throws JMSException {
        String domain = "jms_none";
        String text = null;
        if (content instanceof TextMessage) {
            domain = "jms_text";
            text = ((TextMessage) content).getText();
        } else if (content instanceof MapMessage) {
            domain = "jms_map";
            text = Elements.writeMap(((TroikaMapMessage) content).entries());
        } else if (content instanceof StreamMessage) {
            domain = "jms_stream";
            text = Elements.writeStream(((TroikaStreamMessage) content).values());
        } else if (content instanceof BytesMessage) {
            domain = "jms_bytes";
        } else if (content instanceof ObjectMessage) {
            domain = "jms_object";
        }
        header.addField("mcd", "Msd", domain);
        header.addField("mcd", "Type", message.getJMSType());
        if (content instanceof TextMessage && text == null) {
            header.add("mcd", "msgbody", null);
            text = "";
        }
        md.format = text == null ? "" : Layout.STRING_FORMAT;
        return text;
    }

    private byte[] bytes() {
        if (content instanceof BytesMessage) {
            return ((TroikaBytesMessage) content).bytes();
        }
        return content instanceof ObjectMessage ? ((TroikaObjectMessage) content).serialized() : EMPTY;
    }

    private void writeHeaders() throws JMSException {
        header.addField("jms", "Dst", to.carriedUri());
        if (message.getJMSReplyTo() != null) {
            TroikaDestination reply = TroikaDestination.of(message.getJMSReplyTo());
            header.addField("jms", "Rto", reply.carriedUri());
            if (reply instanceof Queue) {
                md.messageType = Descriptor.REQUEST;
                md.replyToQueue = reply.target().name();
                md.replyToQueueManager = reply.target().queueManager();
            }
        }
        header.addField("jms", "Tms", message.getJMSTimestamp());
        if (message.getJMSExpiration() != 0) {
            header.addField("jms", "Exp", message.getJMSExpiration());
        }
        if (message.getJMSCorrelationID() != null) {
            header.addField("jms", "Cid", message.getJMSCorrelationID());
            md.correlationId = Ids.field(message.getJMSCorrelationID());
        }
        if (message.getJMSPriority() != Message.DEFAULT_PRIORITY) {
            header.addField("jms", "Pri", message.getJMSPriority());
        }
        header.addField("jms", "Dlv", message.getJMSDeliveryMode());
        if (deliveryDelay > 0) {
            header.add("mqext", "Dly", deliveryDelay);
            header.add("mqext", "Dlt", message.getJMSTimestamp() + deliveryDelay);
        }
    }

    private void writeProperties() throws JMSException {
        for (Map.Entry<String, Object> property : content.properties().entrySet()) {
            String name = property.getKey();
            int dot = name.indexOf('.');
            if (name.startsWith("JMS") && writeDefinedProperty(name, property.getValue())) {
                continue;
            }
            if (dot < 0 || Layout.isReserved(name.substring(0, dot))) {
                header.add("usr", name, property.getValue());
            } else {
                header.add(name.substring(0, dot), name.substring(dot + 1), property.getValue());
            }
        }
        // Numbers that have been written keep their order, whatever properties were copied from another message.
        if (content instanceof BytesMessage && ((TroikaBytesMessage) content).encoding() != 0) {
            md.encoding = ((TroikaBytesMessage) content).encoding();
        }
        if (to.getMQMDWriteEnabled()) {
            for (String name : content.properties().keySet()) {
                if (name.startsWith(DescriptorField.PREFIX)) {
                    DescriptorField.write(md, content, name);
                }
            }
        }
    }

    /** Writes a property that JMS or MQ defines, and reports whether it is one. */
    private boolean writeDefinedProperty(String name, Object value) throws JMSException {
        if (value == null) {
            return name.startsWith("JMSX") || name.startsWith("JMS_IBM_");
        }
        switch (name) {
            case "JMSXGroupID":
                header.addField("jms", "Gid", value);
                md.groupId = Ids.field(value.toString());
                md.flags |= Layout.IN_GROUP;
                return true;
            case "JMSXGroupSeq":
                writeSequence(DescriptorField.numberOf(content, name));
                return true;
            case "JMSXUserID":
            case "JMSXAppID":
            case "JMSXDeliveryCount":
                return true;
            default:
                if (name.startsWith("JMS_IBM_") && !name.startsWith(DescriptorField.PREFIX)) {
                    writeMqProperty(name);
                }
                return name.startsWith("JMS_IBM_");
        }
    }

    private void writeSequence(int sequence) {
        header.addField("jms", "Seq", sequence);
        if (sequence >= 1 && sequence <= MAX_SEQUENCE && content.properties().get("JMSXGroupID") != null) {
            md.sequenceNumber = sequence;
        }
    }

    private void writeMqProperty(String name) throws JMSException {
        switch (name) {
            case "JMS_IBM_MsgType":
                writeMessageType(DescriptorField.numberOf(content, name));
                break;
            case "JMS_IBM_Feedback":
                md.feedback = DescriptorField.numberOf(content, name);
                break;
            case "JMS_IBM_Format":
                md.format = DescriptorField.textOf(content, name, 8);
                break;
            case "JMS_IBM_Encoding":
                md.encoding = DescriptorField.numberOf(content, name);
                break;
            case "JMS_IBM_Character_Set":
                try {
                    md.ccsid = Ccsid.parse(content.getStringProperty(name));
                } catch (FormatException e) {
                    throw new MessageFormatException("property " + name + " is wrong: " + e.getMessage());
                }
                break;
            case "JMS_IBM_Last_Msg_In_Group":
                md.flags |= content.getBooleanProperty(name) ? Layout.LAST_IN_GROUP : 0;
                break;
            case TroikaConstants.JMS_IBM_RETAIN:
                retained = DescriptorField.numberOf(content, name) == TroikaConstants.RETAIN_PUBLICATION
                        && to instanceof Topic;
                break;
            case "JMS_IBM_PutApplType":
            case "JMS_IBM_PutDate":
            case "JMS_IBM_PutTime":
                break; // They are in every received message, and the queue manager sets them anew.
            default:
                writeReport(name);
        }
    }

    /** A received request that is sent on without its reply-to queue is no longer a request. */
    private void writeMessageType(int type) {
        if (type != Descriptor.REQUEST || !md.replyToQueue.isEmpty()) {
            md.messageType = type;
        }
    }

    private void writeReport(String name) throws JMSException {
        Integer mask = Layout.REPORTS.get(name);
        if (mask == null) {
            throw new MessageFormatException("property " + name + " is not supported");
        }
        int bits = DescriptorField.numberOf(content, name);
        if ((bits & ~mask) != 0) {
            throw new MessageFormatException("property " + name + " is " + bits + ", which is not such an MQRO option");
        }
        md.report |= bits;
    }
}
