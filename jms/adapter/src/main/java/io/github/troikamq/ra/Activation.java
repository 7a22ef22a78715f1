package io.github.troikamq.ra;

import io.github.troikamq.channel.Reason;
import io.github.troikamq.jms.AwaitingConsumer;
import io.github.troikamq.jms.ContainerSession;
import jakarta.jms.Destination;
import jakarta.jms.JMSException;
import jakarta.jms.MessageConsumer;
import jakarta.jms.Session;
import jakarta.jms.Topic;
import jakarta.jms.XAConnection;
import jakarta.resource.ResourceException;
import jakarta.resource.spi.endpoint.MessageEndpointFactory;
import jakarta.resource.spi.work.WorkManager;
import java.lang.System.Logger.Level;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Keeps one message-driven bean connected until it is stopped. The provider rides out failovers and moves, and whatever
 * it gives up on is started again from here.
 */
final class Activation {
    private static final long RETRY_SECONDS = 2;
    /** How long deliveries may take to finish before their connection is closed. */
    private static final long DRAIN_SECONDS = 60;
    /** The error codes that say nothing against the configuration. Another server may yet give up a client id. */
    private static final Set<String> TRANSIENT = Stream.of(Reason.HOST_NOT_AVAILABLE, Reason.Q_MGR_NOT_AVAILABLE,
            Reason.STANDBY_Q_MGR, Reason.Q_MGR_QUIESCING, Reason.Q_MGR_STOPPING, Reason.CHANNEL_NOT_AVAILABLE,
            Reason.CONNECTION_BROKEN, Reason.CALL_INTERRUPTED, Reason.RECONNECT_TIMED_OUT, Reason.OBJECT_IN_USE)
            .map(String::valueOf).collect(Collectors.toSet());

    private final Members members;
    private final Destination destination;
    private final String selector;
    private final boolean durable;
    private final String subscription;
    private final int poolDepth;
    private final Endpoints endpoints;
    private final CountDownLatch stopped = new CountDownLatch(1);
    private final Thread supervisor;

    private volatile Run current;
    private String lastComplaint;

    Activation(TroikaActivationSpec spec, MessageEndpointFactory factory, WorkManager workManager)
            throws ResourceException {
        members = spec.members();
        destination = spec.destination();
        selector = spec.getMessageSelector();
        durable = spec.isDurable();
        poolDepth = spec.poolDepth();
        endpoints = new Endpoints(factory, workManager);
        subscription = spec.getSubscriptionName() != null ? spec.getSubscriptionName()
                : durable ? factory.getActivationName() : UUID.randomUUID().toString();
        supervisor = daemon(this::supervise);
    }

    private static Thread daemon(Runnable task) {
        Thread thread = new Thread(task, "troika-ra");
        thread.setDaemon(true);
        return thread;
    }

    /** Fails if the queue manager refuses the bean. If it cannot be reached, the bean waits for it. */
    void start() throws ResourceException {
        try {
            current = new Run();
        } catch (JMSException e) {
            if (!TRANSIENT.contains(e.getErrorCode())) {
                throw new ResourceException(e.getMessage(), e);
            }
            complain(e);
        }
        supervisor.start();
    }

    void stop() {
        stopped.countDown();
        Run run = current;
        if (run != null) {
            run.close();
        }
    }

    private void supervise() {
        try {
            do {
                try {
                    if (current == null) {
                        current = new Run();
                        lastComplaint = null;
                        TroikaResourceAdapter.LOG.log(Level.INFO, "receiving from " + destination);
                    }
                    if (stopped.getCount() > 0) {
                        complain(current.deliverUntilFailure());
                    }
                    current.close();
                    current = null;
                } catch (JMSException e) {
                    complain(e);
                }
            } while (!stopped.await(RETRY_SECONDS, TimeUnit.SECONDS));
        } catch (InterruptedException e) {
            stop();
        }
    }

    private void complain(Exception cause) {
        if (cause != null && stopped.getCount() > 0 && !Objects.equals(cause.getMessage(), lastComplaint)) {
            lastComplaint = cause.getMessage();
            TroikaResourceAdapter.LOG.log(Level.WARNING,
                    "not receiving from " + destination + ", and trying again: " + lastComplaint);
        }
    }

    private MessageConsumer consume(Session session) throws JMSException {
        if (!(destination instanceof Topic)) {
            return session.createConsumer(destination, selector);
        }
        return durable ? session.createSharedDurableConsumer((Topic) destination, subscription, selector)
                : session.createSharedConsumer((Topic) destination, subscription, selector);
    }

    /** One connection, which a uniform cluster counts as one instance, and a session for each concurrent delivery. */
    private final class Run {
        private final XAConnection connection = members.connect();
        private final List<Thread> waiters = new ArrayList<>();
        /** Each delivery holds a permit. */
        private final Semaphore permits = new Semaphore(poolDepth, true);
        /** Has the cause, or null for closing. */
        private final CompletableFuture<Exception> ended = new CompletableFuture<>();
        private boolean closed;

        Run() throws JMSException {
            try {
                connection.setExceptionListener(ended::complete);
                for (int i = 0; i < poolDepth; i++) {
                    ContainerSession session = (ContainerSession) connection.createXASession();
                    if (endpoints.transacted) {
                        members.requireRecoverable(session.queueManager());
                    }
                    AwaitingConsumer consumer = (AwaitingConsumer) consume(session);
                    Delivery delivery = new Delivery(endpoints, session, consumer, members);
                    waiters.add(daemon(() -> serve(consumer, delivery)));
                }
                connection.start();
            } catch (JMSException e) {
                close();
                throw e;
            }
        }

        Exception deliverUntilFailure() {
            waiters.forEach(Thread::start);
            return ended.join();
        }

        /** Waits on a thread of the adapter's, so that an idle bean holds none of the server's. */
        private void serve(AwaitingConsumer consumer, Delivery delivery) {
            try {
                while (!ended.isDone() && consumer.awaitMessage(0)) {
                    permits.acquire();
                    boolean attempted;
                    try {
                        attempted = ended.isDone() || delivery.attempt();
                    } finally {
                        permits.release();
                    }
                    if (!attempted) {
                        stopped.await(RETRY_SECONDS, TimeUnit.SECONDS);
                    }
                }
            } catch (JMSException | InterruptedException | RuntimeException e) {
                ended.complete(e);
            } finally {
                ended.complete(null);
            }
        }

        synchronized void close() {
            if (closed) {
                return;
            }
            closed = true;
            ended.complete(null);
            try {
                if (permits.tryAcquire(poolDepth, DRAIN_SECONDS, TimeUnit.SECONDS)) {
                    permits.release(poolDepth);
                }
            } catch (InterruptedException e) {
                Thread.currentThread().interrupt();
            }
            try {
                connection.close();
            } catch (JMSException e) {
                TroikaResourceAdapter.LOG.log(Level.WARNING, e.getMessage());
            }
        }
    }
}
