package io.github.troikamq.jms;

import io.github.troikamq.header.Ccsid;
import io.github.troikamq.header.FormatException;
import jakarta.jms.InvalidDestinationException;
import java.util.EnumSet;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The options of a destination, by the names that they have in its URI. */
enum DestinationOption {
    CCSID("CCSID", 0, 1, 65_535),
    ENCODING("encoding", Ccsid.BIG_ENDIAN, 1, 0xFFF),
    EXPIRY("expiry", TroikaConstants.WMQ_EXP_APP, -2, Outbound.MAX_TIME_TO_LIVE),
    PERSISTENCE("persistence", TroikaConstants.WMQ_PER_APP, -2, 3),
    PRIORITY("priority", TroikaConstants.WMQ_PRI_APP, -2, 9),
    TARGET_CLIENT("targetClient", 0, 0, 1),

    MESSAGE_BODY("messageBody", 2, 0, 2),
    MD_READ("mdReadEnabled", 0, 0, 1),
    MD_WRITE("mdWriteEnabled", 0, 0, 1),
    MD_CONTEXT("mdMessageContext", 0, 0, 2),
    PUT_ASYNC("putAsyncAllowed", -1, -1, 1),
    READ_AHEAD("readAheadAllowed", -1, -1, 1),

    // These tune IBM's client, and have no effect.
    READ_AHEAD_CLOSE("readAheadClosePolicy", 2, 1, 2),
    FAIL_IF_QUIESCE("failIfQuiesce", 1, 0, 1),
    BROKER_VERSION("brokerVersion", 1, -1, 1);

    /** Those that a message may give for its own destinations. The others are for the application alone to choose. */
    static final Set<DestinationOption> CARRIED = EnumSet.range(CCSID, TARGET_CLIENT);

    final String spelling;
    final long initial;
    private final long lowest;
    private final long highest;

    DestinationOption(String spelling, long initial, long lowest, long highest) {
        this.spelling = spelling;
        this.initial = initial;
        this.lowest = lowest;
        this.highest = highest;
    }

    /** Returns the option of this name in any case, or null. */
    static DestinationOption find(String name) {
        return Stream.of(values()).filter(option -> option.spelling.equalsIgnoreCase(name)).findAny().orElse(null);
    }

    static DestinationOption named(String name) throws InvalidDestinationException {
        DestinationOption option = find(name);
        if (option == null) {
            throw new InvalidDestinationException("a destination has no option \"" + name + "\": use "
                    + Stream.of(values()).map(known -> known.spelling).collect(Collectors.joining(", ")));
        }
        return option;
    }

    long parse(String text) throws InvalidDestinationException {
        if (highest == 1 && text.matches("(?i)true|false")) {
            return Boolean.parseBoolean(text) ? 1 : 0;
        }
        if (!text.matches("-?\\d{1,18}")) {
            throw outOfRange(text);
        }
        return check(Long.parseLong(text));
    }

    long check(long value) throws InvalidDestinationException {
        if (value < lowest || value > highest) {
            throw outOfRange(Long.toString(value));
        }
        if (this == ENCODING && (value & 0xF) > 2) {
            throw new InvalidDestinationException("the option encoding names no byte order with " + value
                    + ": use 273 for big-endian, or 546 for little-endian");
        }
        if (this == CCSID) {
            try {
                Ccsid.charset((int) value, Ccsid.BIG_ENDIAN);
            } catch (FormatException e) {
                throw new InvalidDestinationException("the option CCSID is wrong: " + e.getMessage());
            }
        }
        return value;
    }

    private InvalidDestinationException outOfRange(String text) {
        return new InvalidDestinationException(
                "the option " + spelling + " takes " + lowest + " to " + highest + ", not \"" + text + "\"");
    }
}
