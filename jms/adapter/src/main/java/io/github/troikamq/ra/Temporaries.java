package io.github.troikamq.ra;

import jakarta.jms.JMSException;
import jakarta.jms.TemporaryQueue;
import jakarta.jms.TemporaryTopic;
import java.lang.System.Logger.Level;
import java.util.ArrayList;
import java.util.List;

/** The temporary queues and topics that were made through a handle. The connection outlives it, and they must not. */
final class Temporaries {
    private final List<Object> made = new ArrayList<>();

    /** Takes the result of any call. */
    void note(Object result) {
        if (result instanceof TemporaryQueue || result instanceof TemporaryTopic) {
            made.add(result);
        }
    }

    void deleteAll() {
        for (Object each : made) {
            try {
                if (each instanceof TemporaryQueue) {
                    ((TemporaryQueue) each).delete();
                } else {
                    ((TemporaryTopic) each).delete();
                }
            } catch (JMSException e) {
                TroikaResourceAdapter.LOG.log(Level.WARNING, e.getMessage());
            }
        }
        made.clear();
    }
}
