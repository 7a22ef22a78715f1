package io.github.troikamq.jms;

import io.github.troikamq.channel.Target;
import jakarta.jms.InvalidDestinationException;
import jakarta.jms.JMSException;
import jakarta.jms.Queue;

/** A queue, named plainly or as {@code queue://QMGR/NAME?option=value&option=value}. */
@SuppressWarnings("this-escape") // The constructors call only final methods.
public class TroikaQueue extends TroikaDestination implements Queue {
    static final String SCHEME = "queue://";

    private static final long serialVersionUID = 1L;

    private String queueManager = "";
    /** Where the queue is, if its name does not say: the queue manager that took a request which names it. */
    private String impliedQueueManager = "";

    /** Makes a queue that has yet to be named. */
    public TroikaQueue() {
    }

    /** Makes a queue from a name or a URI. */
    public TroikaQueue(String name) throws JMSException {
        parse(name, false);
    }

    /** Makes a queue that belongs to a queue manager. */
    public TroikaQueue(String queueManager, String name) throws JMSException {
        parse(name, false);
        setBaseQueueManagerName(queueManager);
    }

    @Override
    final void parse(String text, boolean carried) throws InvalidDestinationException {
        if (text == null || text.startsWith(TroikaTopic.SCHEME)) {
            throw new InvalidDestinationException(text + " is not the name of a queue");
        }
        boolean isUri = text.startsWith(SCHEME);
        String path = isUri ? text.substring(SCHEME.length()) : text;
        int mark = path.indexOf('?');
        if (mark >= 0) {
            parseOptions(path.substring(mark + 1), carried);
            path = path.substring(0, mark);
        }
        int slash = isUri ? path.indexOf('/') : -1;
        if (isUri) {
            queueManager = path.substring(0, Math.max(slash, 0)).trim();
        }
        rename(path.substring(slash + 1).trim(), text);
    }

    final void implyQueueManager(String name) {
        impliedQueueManager = name;
    }

    @Override
    final String address() {
        return SCHEME + queueManager + "/" + baseName();
    }

    @Override
    Target target() {
        return Target.queue(baseName(), queueManager.isEmpty() ? impliedQueueManager : queueManager);
    }

    /** Returns the queue's URI, with its options, as IBM's provider does. */
    @Override
    public final String getQueueName() {
        return toURI();
    }

    /** Returns the name that the queue has in MQSC. */
    public final String getBaseQueueName() {
        return baseName();
    }

    /** Sets the name, which may also be a URI. */
    public final void setBaseQueueName(String name) throws JMSException {
        parse(name, false);
    }

    /** Returns the queue's owner, which is empty for the connection's queue manager. */
    public final String getBaseQueueManagerName() {
        return queueManager;
    }

    /** Sets the queue's owner. */
    public final void setBaseQueueManagerName(String name) {
        queueManager = name == null ? "" : name.trim();
        impliedQueueManager = "";
    }
}
