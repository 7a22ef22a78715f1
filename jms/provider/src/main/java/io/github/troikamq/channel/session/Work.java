package io.github.troikamq.channel.session;

import io.github.troikamq.channel.Descriptor;
import java.util.ArrayList;
import java.util.List;

/** What one unit of work holds. A commit is sure to have an outcome after a failover only if it leaves a record. */
final class Work {
    /** The requests that its puts have sent, and those that its gets have answered. */
    final List<Replies.Awaited> requests = new ArrayList<>();
    final List<Replies.Awaited> answered = new ArrayList<>();
    /** Its commit, once that is sent. */
    Call commit;

    private boolean persistent;
    /** It may have non-persistent messages. */
    private boolean mixed;
    /** It has a persistent message if this handle's queue still has DEFPSIST(YES). */
    private OpenHandle defaulted;

    void sent(Descriptor descriptor) {
        mixed |= descriptor.persistence != Descriptor.PERSISTENT;
    }

    /** Notes a message that is in the unit. The handle is null unless it was put with a default that is persistent. */
    void holds(Descriptor descriptor, OpenHandle byDefault) {
        sent(descriptor);
        persistent |= descriptor.persistence == Descriptor.PERSISTENT;
        defaulted = defaulted == null ? byDefault : defaulted;
    }

    boolean leavesRecord() {
        return !mixed || persistent || defaulted != null && defaulted.persistentByDefault;
    }
}
