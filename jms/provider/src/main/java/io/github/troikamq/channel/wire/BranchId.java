package io.github.troikamq.channel.wire;

import java.net.ProtocolException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import javax.transaction.xa.Xid;

/**
 * An XID by value, and the XA calls, which open with this header in both directions.
 *
 * <pre>
 * header: 0 length, BE   4 return code   8 flags   12 resource manager
 * XID:    0 format   4 and 5 the lengths of gtrid and bqual   6 both, and zeros to a multiple of 4
 * </pre>
 */
public final class BranchId implements Xid {
    private final int format;
    private final byte[] global;
    private final byte[] qualifier;

    private BranchId(int format, byte[] global, byte[] qualifier) {
        this.format = format;
        this.global = global;
        this.qualifier = qualifier;
    }

    /** Copies a transaction manager's XID. It returns null for one that is not valid. */
    public static BranchId of(Xid xid) {
        if (xid == null || xid.getFormatId() == -1) {
            return null;
        }
        byte[] global = xid.getGlobalTransactionId();
        byte[] qualifier = Objects.requireNonNullElse(xid.getBranchQualifier(), new byte[0]);
        if (global == null || global.length == 0 || global.length > MAXGTRIDSIZE || qualifier.length > MAXBQUALSIZE) {
            return null;
        }
        return new BranchId(xid.getFormatId(), global.clone(), qualifier.clone());
    }

    private static Encoder header(int flags) {
        return new Encoder(160).zeros(8).word(flags).word(0);
    }

    /** Returns a call on this branch. Only a start has the timeout. */
    public Request request(int type, int flags, int timeoutSeconds) {
        Encoder out = header(flags).word(format).octet(global.length).octet(qualifier.length).bytes(global)
                .bytes(qualifier);
        out.zeros(-out.size() & 3);
        return new Request(type, type == Segment.XA_START ? out.word(timeoutSeconds) : out);
    }

    /** Asks for so many of the branches that are in doubt. */
    public static Request recover(int flags, int count) {
        return new Request(Segment.XA_RECOVER, header(flags).word(count));
    }

    /** Reads the header of a reply. */
    public static int returnCode(Decoder in) throws ProtocolException {
        int code = in.skip(4).word();
        in.skip(8);
        return code;
    }

    /** Reads what follows the header of a good reply to {@link #recover}. */
    public static List<BranchId> recovered(Decoder in) throws ProtocolException {
        List<BranchId> branches = new ArrayList<>();
        for (int count = in.word(); count > 0; count--) {
            int format = in.word();
            int globalLength = in.octet();
            int qualifierLength = in.octet();
            branches.add(new BranchId(format, in.bytes(globalLength), in.bytes(qualifierLength)));
            in.skip(-(6 + globalLength + qualifierLength) & 3);
        }
        return branches;
    }

    @Override
    public int getFormatId() {
        return format;
    }

    @Override
    public byte[] getGlobalTransactionId() {
        return global.clone();
    }

    @Override
    public byte[] getBranchQualifier() {
        return qualifier.clone();
    }

    @Override
    public boolean equals(Object other) {
        return other instanceof BranchId && format == ((BranchId) other).format
                && Arrays.equals(global, ((BranchId) other).global)
                && Arrays.equals(qualifier, ((BranchId) other).qualifier);
    }

    @Override
    public int hashCode() {
        return Arrays.hashCode(global) * 31 + Arrays.hashCode(qualifier);
    }

    @Override
    public String toString() {
        return format + ":" + hex(global) + ":" + hex(qualifier);
    }

    private static String hex(byte[] bytes) {
        StringBuilder text = new StringBuilder();
        for (byte b : bytes) {
            text.append(String.format("%02X", b));
        }
        return text.toString();
    }
}
