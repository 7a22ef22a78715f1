package io.github.troikamq.ra;

import io.github.troikamq.jms.TroikaTopic;
import jakarta.jms.JMSException;
import jakarta.jms.Topic;

/** A topic that a server defines. */
public class AdministeredTopic extends AdministeredDestination implements Topic {
    private static final long serialVersionUID = 1L;

    /** Makes a topic that has yet to be named. */
    public AdministeredTopic() {
    }

    @Override
    public String getTopicName() throws JMSException {
        return uri(new TroikaTopic(required("baseTopicName")));
    }

    /** Sets the topic string or URI. */
    public void setBaseTopicName(String value) {
        set("baseTopicName", value);
    }

    public String getBaseTopicName() {
        return get("baseTopicName");
    }
}
