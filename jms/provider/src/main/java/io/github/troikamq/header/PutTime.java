package io.github.troikamq.header;

import java.time.Instant;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeParseException;

/** MQ's PutDate and PutTime as one text of 16 digits, in UTC and to a hundredth of a second. */
public final class PutTime {
    private static final DateTimeFormatter LAYOUT =
            DateTimeFormatter.ofPattern("uuuuMMddHHmmss.SS").withZone(ZoneOffset.UTC);

    private PutTime() {
    }

    /** Returns the digits for a time in milliseconds since 1970, or blanks for 0. */
    public static String format(long millis) {
        return millis == 0 ? " ".repeat(16) : LAYOUT.format(Instant.ofEpochMilli(millis)).replace(".", "");
    }

    /** Is the reverse of {@link #format}. */
    public static long parse(String digits) throws FormatException {
        if (digits.isBlank()) {
            return 0;
        }
        try {
            return Instant.from(LAYOUT.parse(digits.replaceFirst("..$", ".$0"))).toEpochMilli();
        } catch (DateTimeParseException e) {
            throw new FormatException("\"" + digits + "\" is not a date and time as YYYYMMDD and HHMMSSTH");
        }
    }
}
