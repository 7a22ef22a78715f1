package io.github.troikamq.jms;

import io.github.troikamq.channel.MqiException;
import io.github.troikamq.channel.Reason;
import jakarta.jms.IllegalStateException;
import jakarta.jms.IllegalStateRuntimeException;
import jakarta.jms.InvalidClientIDException;
import jakarta.jms.InvalidClientIDRuntimeException;
import jakarta.jms.InvalidDestinationException;
import jakarta.jms.InvalidDestinationRuntimeException;
import jakarta.jms.InvalidSelectorException;
import jakarta.jms.InvalidSelectorRuntimeException;
import jakarta.jms.JMSException;
import jakarta.jms.JMSRuntimeException;
import jakarta.jms.JMSSecurityException;
import jakarta.jms.JMSSecurityRuntimeException;
import jakarta.jms.MessageFormatException;
import jakarta.jms.MessageFormatRuntimeException;
import jakarta.jms.MessageNotWriteableException;
import jakarta.jms.MessageNotWriteableRuntimeException;
import jakarta.jms.ResourceAllocationException;
import jakarta.jms.ResourceAllocationRuntimeException;
import jakarta.jms.TransactionInProgressException;
import jakarta.jms.TransactionInProgressRuntimeException;
import jakarta.jms.TransactionRolledBackException;
import jakarta.jms.TransactionRolledBackRuntimeException;
import java.lang.System.Logger;

/** Makes JMS's exceptions. The error code is MQ's reason code in decimal, and the linked exception has it too. */
public final class Failures {
    /** For what has no caller to be thrown to. */
    static final Logger LOG = System.getLogger("io.github.troikamq.jms");

    private static final int SELECTOR_NOT_AVAILABLE = 2551;
    private static final int UNKNOWN_ALIAS_BASE_Q = 2082;
    private static final int Q_SPACE_NOT_AVAILABLE = 2056;
    private static final int STORAGE_NOT_AVAILABLE = 2071;
    private static final int HANDLE_NOT_AVAILABLE = 2017;

    /** A call that may throw JMS's checked exceptions. */
    interface Call<T> {
        T call() throws JMSException;
    }

    /** Likewise, with no result. */
    interface Action {
        void run() throws JMSException;
    }

    private Failures() {
    }

    /** Returns the exception for a call that failed while doing what is described, as in "send to queue:///Q". */
    static JMSException of(String doing, MqiException cause) {
        String message = "cannot " + doing + ": " + cause.getMessage();
        String code = Integer.toString(cause.getReason());
        switch (cause.getReason()) {
            case Reason.BACKED_OUT:
                return linked(new TransactionRolledBackException(message, code), cause);
            case Reason.NOT_AUTHORIZED:
            case Reason.SECURITY_ERROR:
                return linked(new JMSSecurityException(message, code), cause);
            case Reason.UNKNOWN_OBJECT_NAME:
            case Reason.UNKNOWN_OBJECT_Q_MGR:
            case Reason.UNKNOWN_REMOTE_Q_MGR:
            case UNKNOWN_ALIAS_BASE_Q:
            case Reason.OBJECT_NAME_ERROR:
            case Reason.Q_DELETED:
            case Reason.TOPIC_STRING_ERROR:
            case Reason.NO_SUBSCRIPTION:
                return linked(new InvalidDestinationException(message, code), cause);
            case Reason.SELECTOR_SYNTAX_ERROR:
            case SELECTOR_NOT_AVAILABLE:
                return linked(new InvalidSelectorException(message, code), cause);
            case Reason.Q_FULL:
            case Reason.SYNCPOINT_LIMIT_REACHED:
            case Q_SPACE_NOT_AVAILABLE:
            case STORAGE_NOT_AVAILABLE:
            case HANDLE_NOT_AVAILABLE:
                return linked(new ResourceAllocationException(message, code), cause);
            case Reason.HCONN_ERROR:
                return linked(new IllegalStateException(message, code), cause);
            default:
                return linked(new JMSException(message, code), cause);
        }
    }

    static <E extends JMSException> E linked(E failure, Exception cause) {
        failure.setLinkedException(cause);
        failure.initCause(cause);
        return failure;
    }

    /** Makes a call for the simplified API, whose exceptions are unchecked. */
    static <T> T unchecked(Call<T> call) {
        try {
            return call.call();
        } catch (JMSException e) {
            throw toUnchecked(e);
        }
    }

    static void runUnchecked(Action action) {
        try {
            action.run();
        } catch (JMSException e) {
            throw toUnchecked(e);
        }
    }

    /** Returns the exception that the simplified API has in place of a checked one. */
    public static JMSRuntimeException toUnchecked(JMSException e) {
        String message = e.getMessage();
        String code = e.getErrorCode();
        Exception cause = e.getLinkedException() == null ? e : e.getLinkedException();
        if (e instanceof IllegalStateException) {
            return new IllegalStateRuntimeException(message, code, cause);
        } else if (e instanceof InvalidClientIDException) {
            return new InvalidClientIDRuntimeException(message, code, cause);
        } else if (e instanceof InvalidDestinationException) {
            return new InvalidDestinationRuntimeException(message, code, cause);
        } else if (e instanceof InvalidSelectorException) {
            return new InvalidSelectorRuntimeException(message, code, cause);
        } else if (e instanceof JMSSecurityException) {
            return new JMSSecurityRuntimeException(message, code, cause);
        } else if (e instanceof MessageFormatException) {
            return new MessageFormatRuntimeException(message, code, cause);
        } else if (e instanceof MessageNotWriteableException) {
            return new MessageNotWriteableRuntimeException(message, code, cause);
        } else if (e instanceof ResourceAllocationException) {
            return new ResourceAllocationRuntimeException(message, code, cause);
        } else if (e instanceof TransactionInProgressException) {
            return new TransactionInProgressRuntimeException(message, code, cause);
        } else if (e instanceof TransactionRolledBackException) {
            return new TransactionRolledBackRuntimeException(message, code, cause);
        }
        return new JMSRuntimeException(message, code, cause);
    }
}
