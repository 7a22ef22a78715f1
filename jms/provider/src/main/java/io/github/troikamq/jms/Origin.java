package io.github.troikamq.jms;

import io.github.troikamq.channel.Descriptor;
import io.github.troikamq.channel.Handle;
import io.github.troikamq.channel.MqiConnection;
import io.github.troikamq.channel.MqiException;
import io.github.troikamq.channel.OpenOptions;
import io.github.troikamq.channel.Subscription;
import io.github.troikamq.jms.message.Ids;
import jakarta.jms.Destination;
import jakarta.jms.IllegalStateException;
import jakarta.jms.InvalidDestinationException;
import jakarta.jms.JMSException;
import jakarta.jms.Queue;
import java.util.UUID;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Where a consumer's messages come from: a queue or a subscription, and a selector. Several readers may open one. */
final class Origin {
    private static final Pattern BY_ID =
            Pattern.compile("\\s*JMS(Message|Correlation)ID\\s*=\\s*'(ID:\\p{XDigit}{48})'\\s*");

    final TroikaDestination destination;
    /** Null for none. */
    final String selector;
    final boolean noLocal;

    /** Null for a queue. */
    private final Subscription subscription;

    /** Describes a queue, or a subscription that is neither durable nor shared. */
    Origin(TroikaConnection connection, Destination destination, String selector, boolean noLocal) throws JMSException {
        this.destination = TroikaDestination.of(destination);
        this.selector = selector == null || selector.isBlank() ? null : selector;
        this.noLocal = noLocal;
        connection.temporaries.checkReadable(this.destination);
        if (this.destination instanceof Queue) {
            subscription = null;
            return;
        }
        subscription = new Subscription();
        subscription.topic = connection.temporaries.subscriptionString(this.destination);
        subscription.selector = this.selector;
        if (noLocal) {
            String others = "(" + Layout.ORIGIN + " IS NULL OR " + Layout.ORIGIN + " <> '" + connection.origin() + "')";
            subscription.selector = this.selector == null ? others : "(" + this.selector + ") AND " + others;
        }
    }

    /** Makes this a subscription that has a name. One that has other terms, and is not in use, is replaced. */
    Origin named(TroikaConnection connection, String name, boolean durable, boolean shared) throws JMSException {
        if (subscription == null) {
            throw new InvalidDestinationException(destination + " is not a topic");
        }
        if (!shared && connection.getClientID() == null) {
            throw new IllegalStateException("a durable subscription that is not shared needs a client id");
        }
        subscription.name = connection.subscriptionName(name, durable);
        subscription.durable = durable;
        subscription.shared = shared;
        subscription.replace = true;
        return this;
    }

    /** Lets several sessions read this subscription, if it is one. */
    Origin shareable(TroikaSession session) throws JMSException {
        if (subscription != null) {
            if (subscription.durable && !subscription.shared) {
                session.consume(this).close(); // It is made, or checked, as what it is.
                subscription.replace = false;
            } else if (subscription.name == null) {
                subscription.name = session.connection.subscriptionName(UUID.randomUUID().toString(), false);
            }
            subscription.shared = true;
        }
        return this;
    }

    /** Opens it for gets. Unless they are read ahead, a selector that names one id is served from the index. */
    Handle open(MqiConnection mqi, boolean readAhead) throws MqiException {
        if (subscription != null) {
            return mqi.subscribe(subscription);
        }
        OpenOptions options = new OpenOptions();
        options.input = true;
        Matcher id = BY_ID.matcher(selector == null || readAhead ? "" : selector);
        if (!id.matches() || Descriptor.isNone(Ids.field(id.group(2)))) {
            options.selector = selector;
        } else if ("Message".equals(id.group(1))) {
            options.matchMessageId = Ids.field(id.group(2));
        } else {
            options.matchCorrelationId = Ids.field(id.group(2));
        }
        return mqi.open(destination.target(), options);
    }
}
