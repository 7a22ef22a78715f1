package io.github.troikamq.jms.message;

import jakarta.jms.MessageFormatException;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.ObjectInputFilter;
import java.io.ObjectInputFilter.FilterInfo;
import java.io.ObjectInputFilter.Status;
import java.io.ObjectInputStream;
import java.io.ObjectStreamClass;
import java.io.Serializable;

/**
 * Deserializes objects whose classes a pattern allows, and no others. Whoever can put to a queue chooses those
 * classes, and some classes run code as they are read. The JVM's own filter can refuse more, but cannot allow more.
 */
public final class ObjectFilter {
    /** For the bytes that setObject has itself written. */
    static final ObjectFilter OWN_OBJECTS = new ObjectFilter("*");

    private static final int MAX_DEPTH = 200;
    /** A hash table may be this much longer than the bytes of its entries. */
    private static final int SLOTS_PER_BYTE = 8;
    private static final int SPARE_SLOTS = 1024;

    private final ObjectInputFilter pattern;

    /**
     * Makes a filter from a pattern in the syntax of {@code jdk.serialFilter}. Null or empty allows nothing.
     *
     * @throws IllegalArgumentException if the pattern is malformed
     */
    public ObjectFilter(String pattern) {
        this.pattern = pattern == null ? null : ObjectInputFilter.Config.createFilter(pattern.replaceAll("\\s", ""));
    }

    Serializable read(byte[] serialized) throws MessageFormatException {
        Input in = null;
        try {
            in = new Input(serialized);
            return (Serializable) in.readObject();
        } catch (IOException | ClassNotFoundException | RuntimeException e) {
            boolean refused = in != null && in.refusal != null;
            throw failure("the object cannot be deserialized: " + (refused ? in.refusal : e), e);
        }
    }

    static MessageFormatException failure(String message, Exception cause) {
        MessageFormatException failure = new MessageFormatException(message);
        failure.setLinkedException(cause);
        failure.initCause(cause);
        return failure;
    }

    /** Returns why a step of the deserialization is refused, or null. */
    private String refusal(FilterInfo step, int length) {
        if (step.depth() > MAX_DEPTH) {
            return "it is nested more than " + MAX_DEPTH + " deep";
        }
        if (step.arrayLength() > (long) SLOTS_PER_BYTE * length + SPARE_SLOTS) {
            return "it claims an array of " + step.arrayLength() + " elements";
        }
        Class<?> type = step.serialClass();
        // An array runs no code, and each of its elements is checked in its turn.
        boolean needsLeave = type != null && !type.isArray() && !type.isPrimitive();
        Status status = pattern == null ? Status.UNDECIDED : pattern.checkInput(step);
        if (status == Status.REJECTED || needsLeave && status != Status.ALLOWED) {
            return "the connection factory's objectFilter does not allow " + (type == null ? "it" : type.getName());
        }
        ObjectInputFilter global = ObjectInputFilter.Config.getSerialFilter();
        return global != null && global.checkInput(step) == Status.REJECTED ? "jdk.serialFilter refuses it" : null;
    }

    /** Finds classes as the application does, since a container may have loaded the provider apart from it. */
    private final class Input extends ObjectInputStream {
        private String refusal;

        Input(byte[] serialized) throws IOException {
            super(new ByteArrayInputStream(serialized));
            setObjectInputFilter(step -> {
                refusal = refusal == null ? refusal(step, serialized.length) : refusal;
                return refusal == null ? Status.ALLOWED : Status.REJECTED;
            });
        }

        @Override
        protected Class<?> resolveClass(ObjectStreamClass type) throws IOException, ClassNotFoundException {
            try {
                return Class.forName(type.getName(), false, Thread.currentThread().getContextClassLoader());
            } catch (ClassNotFoundException e) {
                return super.resolveClass(type);
            }
        }
    }
}
