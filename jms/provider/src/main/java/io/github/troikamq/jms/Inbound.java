package io.github.troikamq.jms;

import io.github.troikamq.channel.Descriptor;
import io.github.troikamq.channel.MqiMessage;
import io.github.troikamq.header.Ccsid;
import io.github.troikamq.header.Elements;
import io.github.troikamq.header.FormatException;
import io.github.troikamq.header.PutTime;
import io.github.troikamq.header.Rfh2;
import io.github.troikamq.jms.message.Ids;
import io.github.troikamq.jms.message.ObjectFilter;
import io.github.troikamq.jms.message.TroikaBytesMessage;
import io.github.troikamq.jms.message.TroikaMapMessage;
import io.github.troikamq.jms.message.TroikaMessage;
import io.github.troikamq.jms.message.TroikaObjectMessage;
import io.github.troikamq.jms.message.TroikaStreamMessage;
import io.github.troikamq.jms.message.TroikaTextMessage;
import jakarta.jms.DeliveryMode;
import jakarta.jms.InvalidDestinationException;
import jakarta.jms.Queue;
import jakarta.jms.Topic;
import java.lang.System.Logger.Level;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Objects;

/**
 * Turns what a consumer or a browser has got into JMS messages. Any MQ program may have written it, and it may already
 * be off its queue. So this never fails: what cannot be read as its headers say becomes a BytesMessage.
 */
final class Inbound {
    private static final int DATE_LENGTH = 8;

    private final TroikaDestination source;
    private final Temporaries temporaries;
    private final ObjectFilter filter;
    private final boolean matchTargetClient;

    Inbound(TroikaDestination source, Temporaries temporaries, ObjectFilter filter, boolean matchTargetClient) {
        this.source = source;
        this.temporaries = temporaries;
        this.filter = filter;
        this.matchTargetClient = matchTargetClient;
    }

    /** Returns the message, which the caller has yet to mark as received. */
    TroikaMessage decode(MqiMessage got, String localQueueManager) {
        Descriptor md = got.descriptor().clone();
        ByteBuffer body = ByteBuffer.wrap(got.data());
        Map<String, Object> stored = Map.of();
        try {
            if (source.getMessageBodyStyle() != TroikaConstants.WMQ_MESSAGE_BODY_MQ) {
                stored = Rfh2.take(md, body);
            }
        } catch (FormatException e) {
            warn(md, e);
            md = got.descriptor();
            body = ByteBuffer.wrap(got.data());
        }
        TroikaMessage message;
        try {
            message = withBody(md, stored, body);
        } catch (FormatException e) {
            warn(md, e);
            message = new TroikaBytesMessage(body, md.encoding);
        }
        readHeaders(message, md, stored);
        message.setJMSDestination(destination(stored));
        message.setJMSReplyTo(replyTo(md, stored, localQueueManager));
        readApplicationProperties(stored, message.properties());
        readGroup(md, stored, message.properties());
        if (Boolean.TRUE.equals(stored.get("mqps.Ret"))) {
            message.properties().put(TroikaConstants.JMS_IBM_RETAIN, TroikaConstants.RETAIN_PUBLICATION);
        }
        readDescriptor(md, message.properties());
        return message;
    }

    private void warn(Descriptor md, FormatException cause) {
        Failures.LOG.log(Level.WARNING, "message " + Ids.text(md.messageId) + " of " + source
                + " is delivered as a BytesMessage: " + cause.getMessage());
    }

    private TroikaMessage withBody(Descriptor md, Map<String, Object> stored, ByteBuffer body) throws FormatException {
        String domain = String.valueOf(stored.get("mcd.Msd"));
        boolean none = !body.hasRemaining() && "none".equals(stored.get("amqp.Body"));
        if ("MQAMQP".equals(md.format)) {
            domain = "jms_bytes"; // AMQP's own sections, for which MQ has no form
        }
        switch (domain) {
            case "jms_text":
                none |= !body.hasRemaining() && stored.containsKey("mcd.msgbody");
                return new TroikaTextMessage(none ? null : text(md, body));
            case "jms_map":
                return new TroikaMapMessage(none ? new LinkedHashMap<>() : Elements.readMap(text(md, body)));
            case "jms_stream":
                return new TroikaStreamMessage(none ? new ArrayList<>() : Elements.readStream(text(md, body)));
            case "jms_object":
                return new TroikaObjectMessage(Arrays.copyOfRange(body.array(), body.position(), body.limit()), filter);
            case "jms_bytes":
                return new TroikaBytesMessage(body, md.encoding);
            default:
                if (none || "jms_none".equals(domain) && !body.hasRemaining()) {
                    return new TroikaMessage();
                }
                return Layout.STRING_FORMAT.equals(md.format) ? new TroikaTextMessage(text(md, body))
                        : new TroikaBytesMessage(body, md.encoding);
        }
    }

    private static String text(Descriptor md, ByteBuffer body) throws FormatException {
        return Ccsid.decode(body, md.ccsid, md.encoding);
    }

    private static void readHeaders(TroikaMessage message, Descriptor md, Map<String, Object> stored) {
        message.setJMSMessageID(Ids.text(md.messageId));
        message.setJMSDeliveryMode(
                md.persistence == Descriptor.PERSISTENT ? DeliveryMode.PERSISTENT : DeliveryMode.NON_PERSISTENT);
        message.setJMSPriority(Math.min(md.priority, 9));
        message.setJMSRedelivered(md.backoutCount > 0);
        message.setJMSType(string(stored, "mcd.Type"));
        message.setJMSTimestamp(number(stored, "jms.Tms", md.putTime));
        message.setJMSDeliveryTime(number(stored, "mqext.Dlt", message.getJMSTimestamp()));
        if (md.expiry != Descriptor.EXPIRY_UNLIMITED) {
            long byDescriptor = System.currentTimeMillis() + (long) md.expiry * Layout.EXPIRY_UNIT;
            message.setJMSExpiration(number(stored, "jms.Exp", byDescriptor));
        }
        message.setJMSCorrelationID(id(stored, "jms.Cid", md.correlationId));
    }

    private TroikaDestination destination(Map<String, Object> stored) {
        TroikaDestination named = TroikaDestination.carried(string(stored, "jms.Dst"));
        String topic = string(stored, "mqps.Top");
        if (topic != null && !(named instanceof Topic)) {
            named = TroikaDestination.carried(TroikaTopic.SCHEME + topic);
        }
        return named == null ? source : recognize(named);
    }

    /** The descriptor counts above the header, since queue managers resolve its names and MQI programs change them. */
    private TroikaDestination replyTo(Descriptor md, Map<String, Object> stored, String localQueueManager) {
        TroikaDestination named = TroikaDestination.carried(string(stored, "jms.Rto"));
        if (md.replyToQueue.isEmpty()) {
            return named == null ? null : recognize(named);
        }
        if (!(named instanceof Queue) || !named.baseName().equals(md.replyToQueue)) {
            boolean plain = matchTargetClient && !stored.containsKey("mcd.Msd");
            named = TroikaDestination.carried(TroikaQueue.SCHEME + md.replyToQueueManager + "/" + md.replyToQueue
                    + (plain ? "?targetClient=1" : ""));
        }
        if (named == null) {
            return null;
        }
        TroikaQueue queue = (TroikaQueue) recognize(named);
        if (queue.getBaseQueueManagerName().isEmpty() && md.replyToQueueManager.equals(localQueueManager)) {
            queue.implyQueueManager(localQueueManager);
        } else {
            queue.setBaseQueueManagerName(md.replyToQueueManager);
        }
        queue.markAsReplyTo();
        return queue;
    }

    private TroikaDestination recognize(TroikaDestination named) {
        try {
            return temporaries.recognize(named);
        } catch (InvalidDestinationException e) {
            return named;
        }
    }

    private static void readApplicationProperties(Map<String, Object> stored, Map<String, Object> into) {
        stored.forEach((path, value) -> {
            if (!Layout.isReserved(path.substring(0, path.indexOf('.')))) {
                into.put(path, value);
            } else if (path.startsWith("usr.") && !path.startsWith("usr.JMS_IBM_")) {
                into.put(path.substring("usr.".length()), value);
            }
        });
    }

    private static void readGroup(Descriptor md, Map<String, Object> stored, Map<String, Object> into) {
        String group = id(stored, "jms.Gid", md.groupId);
        if (group != null) {
            into.put("JMSXGroupID", group);
        }
        if (stored.containsKey("jms.Seq") || group != null && !stored.containsKey("jms.Gid")) {
            into.put("JMSXGroupSeq", (int) number(stored, "jms.Seq", md.sequenceNumber));
        }
        if ((md.flags & Layout.LAST_IN_GROUP) != 0) {
            into.put("JMS_IBM_Last_Msg_In_Group", true);
        }
    }

    private void readDescriptor(Descriptor md, Map<String, Object> into) {
        String putTime = PutTime.format(md.putTime);
        into.put("JMSXDeliveryCount", md.backoutCount + 1);
        into.put("JMSXUserID", DescriptorField.pad(md.userId, 12));
        into.put("JMSXAppID", DescriptorField.pad(md.putApplicationName, 28));
        into.put("JMS_IBM_MsgType", md.messageType);
        into.put("JMS_IBM_Format", DescriptorField.pad(md.format, 8));
        into.put("JMS_IBM_Encoding", md.encoding);
        into.put("JMS_IBM_Character_Set", Ccsid.name(md.ccsid));
        into.put("JMS_IBM_PutApplType", md.putApplicationType);
        into.put("JMS_IBM_PutDate", putTime.substring(0, DATE_LENGTH));
        into.put("JMS_IBM_PutTime", putTime.substring(DATE_LENGTH));
        if (md.feedback != 0) {
            into.put("JMS_IBM_Feedback", md.feedback);
        }
        if (md.report != 0) {
            Layout.REPORTS.forEach((name, mask) -> {
                if ((md.report & mask) != 0) {
                    into.put(name, md.report & mask);
                }
            });
        }
        if (source.getMQMDReadEnabled()) {
            DescriptorField.readAll(md, into);
        }
    }

    private static String id(Map<String, Object> stored, String path, byte[] field) {
        String text = string(stored, path);
        return text != null || Descriptor.isNone(field) ? text : Ids.text(field);
    }

    private static String string(Map<String, Object> stored, String path) {
        return Objects.toString(stored.get(path), null);
    }

    private static long number(Map<String, Object> stored, String path, long otherwise) {
        String text = string(stored, path);
        try {
            return text == null ? otherwise : Long.parseLong(text.trim());
        } catch (NumberFormatException e) {
            return otherwise;
        }
    }
}
