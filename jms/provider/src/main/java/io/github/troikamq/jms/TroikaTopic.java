package io.github.troikamq.jms;

import io.github.troikamq.channel.Target;
import jakarta.jms.InvalidDestinationException;
import jakarta.jms.JMSException;
import jakarta.jms.Topic;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A topic, named by its string or as {@code topic://STRING?option=value&option=value}. */
@SuppressWarnings("this-escape") // The constructors call only final methods.
public class TroikaTopic extends TroikaDestination implements Topic {
    static final String SCHEME = "topic://";

    private static final long serialVersionUID = 1L;
    /** A question mark that is followed by anything else is part of the topic string. */
    private static final Pattern OPTIONS = Pattern.compile("\\?\\w+=");

    /** Makes a topic that has yet to be named. */
    public TroikaTopic() {
    }

    /** Makes a topic from a topic string or a URI. */
    public TroikaTopic(String name) throws JMSException {
        parse(name, false);
    }

    @Override
    final void parse(String text, boolean carried) throws InvalidDestinationException {
        if (text == null || text.startsWith(TroikaQueue.SCHEME)) {
            throw new InvalidDestinationException(text + " is not the name of a topic");
        }
        boolean isUri = text.startsWith(SCHEME);
        String path = isUri ? text.substring(SCHEME.length()) : text;
        Matcher options = OPTIONS.matcher(path);
        if (isUri && options.find()) {
            parseOptions(path.substring(options.start() + 1), carried);
            path = path.substring(0, options.start());
        }
        rename(path, text);
    }

    @Override
    final String address() {
        return SCHEME + baseName();
    }

    @Override
    final Target target() {
        return Target.topic(baseName());
    }

    /** Returns the topic's URI, with its options, as IBM's provider does. */
    @Override
    public final String getTopicName() {
        return toURI();
    }

    /** Returns the topic string. */
    public final String getBaseTopicName() {
        return baseName();
    }

    /** Sets the topic string, which may also be a URI. */
    public final void setBaseTopicName(String name) throws JMSException {
        parse(name, false);
    }
}
