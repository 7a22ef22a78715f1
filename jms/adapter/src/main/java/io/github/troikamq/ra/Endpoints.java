package io.github.troikamq.ra;

import jakarta.jms.Message;
import jakarta.jms.MessageListener;
import jakarta.resource.NotSupportedException;
import jakarta.resource.ResourceException;
import jakarta.resource.spi.endpoint.MessageEndpointFactory;
import jakarta.resource.spi.work.WorkManager;
import java.lang.reflect.Method;

/** The server's side of a message-driven bean: its instances, and the threads that they run on. */
final class Endpoints {
    final MessageEndpointFactory factory;
    final WorkManager workManager;
    final Method onMessage;
    /** Whether the server's transaction takes the message. */
    final boolean transacted;

    Endpoints(MessageEndpointFactory factory, WorkManager workManager) throws ResourceException {
        this.factory = factory;
        this.workManager = workManager;
        try {
            onMessage = MessageListener.class.getMethod("onMessage", Message.class);
            transacted = factory.isDeliveryTransacted(onMessage);
        } catch (NoSuchMethodException e) {
            throw new NotSupportedException("the bean is not a jakarta.jms.MessageListener", e);
        }
    }
}
