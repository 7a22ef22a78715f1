package io.github.troikamq.ra;

import io.github.troikamq.jms.Failures;
import jakarta.jms.CompletionListener;
import jakarta.jms.IllegalStateException;
import jakarta.jms.JMSConsumer;
import jakarta.jms.JMSContext;
import jakarta.jms.JMSException;
import jakarta.jms.JMSProducer;
import jakarta.jms.MessageConsumer;
import jakarta.jms.MessageProducer;
import jakarta.jms.QueueBrowser;
import jakarta.jms.QueueReceiver;
import jakarta.jms.QueueSender;
import jakarta.jms.Session;
import jakarta.jms.TopicPublisher;
import jakarta.jms.TopicSubscriber;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Stands between an application and a pooled session, or a context, producer, consumer or browser of one. It passes
 * calls on until it is closed. When the server gives its handle another connection, it makes its object again there.
 */
final class Lease implements InvocationHandler {
    private static final Set<String> FORBIDDEN = Set.of("setMessageListener", "getMessageListener", "run", "setAsync",
            "setClientID", "setExceptionListener", "stop", "createContext");
    private static final Set<String> ENDING_WORK = Set.of("commit", "rollback", "recover");
    private static final List<Class<?>> LEASED = List.of(MessageProducer.class, QueueSender.class, TopicPublisher.class,
            MessageConsumer.class, QueueReceiver.class, TopicSubscriber.class, QueueBrowser.class, JMSProducer.class,
            JMSConsumer.class);

    interface Source {
        Object get() throws JMSException;
    }

    final Object proxy;

    private final ConnectionHandle handle;
    /** Null for a session or a context. */
    private final Lease parent;
    private final Source source;
    /** Those that have to be closed. */
    private final Set<Lease> children = ConcurrentHashMap.newKeySet();
    /** The latest call of each setter, in order, to make again on a new object. */
    private final Map<String, Source> settings = new LinkedHashMap<>();
    /** Null until it is needed on the handle's present connection. */
    private Object target;
    /** The pooled connection, or the parent's object, that it belongs to. */
    private Object madeFrom;
    private volatile boolean closed;

    Lease(ConnectionHandle handle, Lease parent, Source source, Class<?>... types) {
        this.handle = handle;
        this.parent = parent;
        this.source = source;
        proxy = Proxy.newProxyInstance(Lease.class.getClassLoader(), types, this);
    }

    @Override
    public Object invoke(Object self, Method method, Object[] args) throws JMSException {
        if (method.getDeclaringClass() == Object.class) {
            return "equals".equals(method.getName()) ? self == args[0] : call(this, method, args);
        }
        try {
            return dispatch(method, args);
        } catch (JMSException e) {
            if (method.getExceptionTypes().length == 0) {
                throw Failures.toUnchecked(e);
            }
            throw e;
        }
    }

    private Object dispatch(Method method, Object[] args) throws JMSException {
        String name = method.getName();
        if ("close".equals(name)) {
            close();
            return null;
        }
        Object on = target();
        if (FORBIDDEN.contains(name) || List.of(method.getParameterTypes()).contains(CompletionListener.class)) {
            throw ConnectionHandle.forbidden(name);
        }
        if (ENDING_WORK.contains(name) && handle.pooled().isEnlisted()) {
            throw new IllegalStateException(name + "() may not be used in a transaction that the server manages");
        }
        switch (name) {
            case "getTransacted":
                return handle.mode() == Session.SESSION_TRANSACTED;
            case "getAcknowledgeMode":
            case "getSessionMode":
                return handle.mode();
            case "getExceptionListener":
                return null;
            default:
                return LEASED.contains(method.getReturnType()) && parent == null ? lease(method, args)
                        : passOn(on, method, args);
        }
    }

    private Object passOn(Object on, Method method, Object[] args) throws JMSException {
        Object result = call(on, method, args);
        String name = method.getName();
        if (name.startsWith("set") || "clearProperties".equals(name)) {
            String key = "setProperty".equals(name) ? name + args[0] : name;
            settings.remove(key);
            settings.put(key, () -> call(target, method, args));
        } else if (name.startsWith("createTemporary")) {
            handle.temporaries().note(result);
        } else if ("start".equals(name)) {
            handle.start();
        }
        return result == on ? proxy : result;
    }

    private Object lease(Method method, Object[] args) throws JMSException {
        Object made = call(target, method, args);
        Lease child = new Lease(handle, this, () -> call(target(), method, args),
                LEASED.stream().filter(type -> type.isInstance(made)).toArray(Class<?>[]::new));
        child.target = made;
        child.madeFrom = target;
        if (made instanceof AutoCloseable) {
            children.add(child);
        }
        return child.proxy;
    }

    private Object target() throws JMSException {
        if (closed) {
            throw new IllegalStateException("it has been closed");
        }
        Object from = parent == null ? handle.pooled() : parent.target();
        if (target == null || from != madeFrom) {
            target = source.get();
            madeFrom = from;
            for (Source setting : settings.values()) {
                setting.get();
            }
        }
        return target;
    }

    private static Object call(Object on, Method method, Object[] args) throws JMSException {
        try {
            return method.invoke(on, args);
        } catch (IllegalAccessException e) {
            throw new AssertionError(e);
        } catch (InvocationTargetException e) {
            if (e.getCause() instanceof JMSException) {
                throw (JMSException) e.getCause();
            } else if (e.getCause() instanceof Error) {
                throw (Error) e.getCause();
            }
            throw (RuntimeException) e.getCause();
        }
    }

    /** Closes what is open on the present connection, though not its session. */
    void detach() throws JMSException {
        for (Lease child : children) {
            child.detach();
        }
        Object last = target;
        target = null;
        if (last instanceof MessageProducer) {
            ((MessageProducer) last).close();
        } else if (last instanceof MessageConsumer) {
            ((MessageConsumer) last).close();
        } else if (last instanceof QueueBrowser) {
            ((QueueBrowser) last).close();
        } else if (last instanceof JMSConsumer) {
            ((JMSConsumer) last).close();
        }
    }

    void close() throws JMSException {
        if (closed) {
            return;
        }
        closed = true;
        if (parent != null) {
            parent.children.remove(this);
            detach();
            return;
        }
        try {
            detach();
            handle.sessionClosed();
        } finally {
            if (proxy instanceof JMSContext) {
                handle.close();
            }
        }
    }
}
