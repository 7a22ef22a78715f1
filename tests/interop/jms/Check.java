import jakarta.jms.JMSException;
import jakarta.jms.Message;
import jakarta.jms.MessageConsumer;
import java.util.Objects;

/** What the JMS programs share. */
class Check {
    static final long PATIENCE = 60_000;

    interface Action {
        void run() throws Exception;
    }

    static void equal(Object got, Object want) {
        if (!Objects.deepEquals(got, want)) {
            throw new AssertionError("got " + got + ", want " + want);
        }
    }

    static void fails(Class<? extends Exception> kind, String text, Action action) {
        try {
            action.run();
        } catch (Exception e) {
            if (kind.isInstance(e) && String.valueOf(e.getMessage()).contains(text)) {
                return;
            }
            throw new AssertionError("want " + kind.getSimpleName() + " with " + text, e);
        }
        throw new AssertionError("want " + kind.getSimpleName() + ", and nothing failed");
    }

    static Message receive(MessageConsumer consumer) throws JMSException {
        return Objects.requireNonNull(consumer.receive(PATIENCE), "no message came");
    }

    static Message expect(MessageConsumer consumer, String text) throws JMSException {
        Message m = receive(consumer);
        equal(m.getBody(String.class), text);
        return m;
    }

    /** Runs the named methods, each on a new object, and prints "ok NAME" or "FAIL NAME" and the cause. */
    static void runCases(Class<? extends AutoCloseable> suite, String url, String... names) throws Exception {
        for (String name : names) {
            try (AutoCloseable object =
                    suite.getDeclaredConstructor(String.class, String.class).newInstance(url, name.toUpperCase())) {
                suite.getDeclaredMethod(name).invoke(object);
                System.out.println("ok " + name);
            } catch (Exception e) {
                System.out.println("FAIL " + name);
                (e.getCause() == null ? e : e.getCause()).printStackTrace(System.out);
            }
        }
        System.exit(0);
    }
}
