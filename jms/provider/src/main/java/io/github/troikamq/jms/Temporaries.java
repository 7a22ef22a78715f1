package io.github.troikamq.jms;

import io.github.troikamq.channel.Handle;
import io.github.troikamq.channel.MqiConnection;
import io.github.troikamq.channel.MqiException;
import io.github.troikamq.channel.OpenOptions;
import io.github.troikamq.channel.Target;
import jakarta.jms.Destination;
import jakarta.jms.IllegalStateException;
import jakarta.jms.InvalidDestinationException;
import jakarta.jms.JMSException;
import jakarta.jms.Queue;
import jakarta.jms.TemporaryQueue;
import jakarta.jms.TemporaryTopic;
import jakarta.jms.Topic;
import java.lang.System.Logger.Level;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;

/** The temporary queues and topics of one connection, which alone may read and delete them. */
final class Temporaries {
    private static final class Entry {
        /** Null for a topic, which needs no making. */
        private final Handle handle;
        /** Empty for a queue. */
        private final String key;
        private final AtomicInteger consumers = new AtomicInteger();

        Entry(Handle handle, String key) {
            this.handle = handle;
            this.key = key;
        }
    }

    private final Map<String, Entry> byName = new ConcurrentHashMap<>();

    TemporaryQueue createQueue(MqiConnection mqi, String model, String prefix) throws JMSException {
        OpenOptions options = new OpenOptions();
        options.inquire = true;
        options.dynamicName = prefix.endsWith("*") ? prefix : prefix + "*";
        try {
            Handle handle = mqi.open(Target.queue(model, ""), options);
            if (handle.name().equals(model)) {
                handle.close();
                throw new InvalidDestinationException("temporaryModel names " + model + ", which is not a model queue");
            }
            byName.put(handle.name(), new Entry(handle, ""));
            TroikaTemporaryQueue queue = new TroikaTemporaryQueue(this);
            queue.setBaseQueueName(handle.name());
            queue.setBaseQueueManagerName(mqi.queueManager());
            queue.setPersistence(TroikaConstants.WMQ_PER_NON);
            return queue;
        } catch (MqiException e) {
            throw Failures.of("make a temporary queue from " + model, e);
        }
    }

    TemporaryTopic createTopic() throws JMSException {
        TroikaTemporaryTopic topic = new TroikaTemporaryTopic(this);
        String key = TroikaTemporaryTopic.newKey();
        topic.setBaseTopicName(TroikaTemporaryTopic.nameFor(key));
        byName.put(topic.baseName(), new Entry(null, key));
        return topic;
    }

    /** Returns a destination that has come in a message as a temporary one, if that is what it is. */
    TroikaDestination recognize(TroikaDestination named) throws InvalidDestinationException {
        String name = named.baseName();
        Temporaries owner = byName.containsKey(name) ? this : null;
        TroikaDestination temporary;
        if (named instanceof Topic && TroikaTemporaryTopic.NAME.matcher(name).matches()) {
            temporary = new TroikaTemporaryTopic(owner);
        } else if (named instanceof Queue && (owner != null
                || name.startsWith("AMQ.") && named.getPersistence() == TroikaConstants.WMQ_PER_NON)) {
            temporary = new TroikaTemporaryQueue(owner);
        } else {
            return named;
        }
        temporary.parse(named.toURI(), true);
        return temporary;
    }

    /** Refuses a consumer on a temporary destination that is not this connection's. */
    void checkReadable(TroikaDestination destination) throws InvalidDestinationException {
        if (isTemporary(destination) && !byName.containsKey(destination.baseName())) {
            throw new InvalidDestinationException(
                    destination + " is temporary, and has been deleted or belongs to another connection");
        }
    }

    /** Returns the string to subscribe with, which for a temporary topic of this connection ends with its key. */
    String subscriptionString(TroikaDestination topic) {
        Entry entry = byName.get(topic.baseName());
        return entry == null ? topic.baseName() : topic.baseName() + entry.key;
    }

    private static boolean isTemporary(Destination destination) {
        return destination instanceof TemporaryQueue || destination instanceof TemporaryTopic;
    }

    void countConsumers(TroikaDestination destination, int change) {
        Entry entry = byName.get(destination.baseName());
        if (entry != null) {
            entry.consumers.addAndGet(change);
        }
    }

    static void delete(Temporaries owner, TroikaDestination destination) throws JMSException {
        if (owner == null) {
            throw new InvalidDestinationException("only the connection that made " + destination + " can delete it");
        }
        Entry entry = owner.byName.get(destination.baseName());
        if (entry != null && entry.consumers.get() > 0) {
            throw new IllegalStateException("close the consumers of " + destination + " before deleting it");
        }
        try {
            owner.delete(destination.baseName());
        } catch (MqiException e) {
            throw Failures.of("delete " + destination, e);
        }
    }

    private void delete(String name) throws MqiException {
        Entry entry = byName.remove(name);
        if (entry != null && entry.handle != null) {
            entry.handle.delete();
        }
    }

    /** Deletes them all. A queue from a model with DEFTYPE(PERMDYN) would otherwise outlive the connection. */
    void deleteAll() {
        for (String name : byName.keySet()) {
            try {
                delete(name);
            } catch (MqiException e) {
                Failures.LOG.log(Level.DEBUG, "cannot delete the temporary queue " + name, e);
            }
        }
    }
}
