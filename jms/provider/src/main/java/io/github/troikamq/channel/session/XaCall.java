package io.github.troikamq.channel.session;

import io.github.troikamq.channel.MqiException;
import io.github.troikamq.channel.wire.BranchId;
import io.github.troikamq.channel.wire.Frame;
import io.github.troikamq.channel.wire.Segment;
import java.net.ProtocolException;
import java.util.List;
import java.util.Objects;
import javax.transaction.xa.XAException;
import javax.transaction.xa.XAResource;

/** One XA call. It ends with a return code, and fails only if its outcome is unknown. */
class XaCall extends Call {
    int code;
    List<BranchId> recovered = List.of();

    /** Returns a call that needs no sending. */
    static XaCall decided(int code, String detail) {
        XaCall call = new XaCall();
        call.code = code;
        call.detail = detail;
        call.done = true;
        return call;
    }

    static boolean isRollback(int code) {
        return code >= XAException.XA_RBBASE && code <= XAException.XA_RBEND;
    }

    @Override
    boolean isTracked() {
        return type >= Segment.XA_PREPARE && type <= Segment.XA_FORGET;
    }

    @Override
    MqiException answer(Frame frame) throws ProtocolException {
        code = BranchId.returnCode(frame.body);
        if (type == Segment.XA_RECOVER && code >= 0) {
            recovered = code == 0 ? recovered : BranchId.recovered(frame.body);
            code = XAResource.XA_OK;
        }
        return null;
    }

    @Override
    MqiException resolve(ResumeReport report, Conversation next) {
        return report.of(sequence) != null ? null
                : Objects.requireNonNullElse(report.doubtAbout(sequence, true), RETRY);
    }
}
