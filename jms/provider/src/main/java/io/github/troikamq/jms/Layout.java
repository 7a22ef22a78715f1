package io.github.troikamq.jms;

import io.github.troikamq.header.Rfh2;
import java.util.Map;

/** The names and numbers that {@link Outbound} writes and {@link Inbound} reads. docs/develop/jms.md has the table. */
final class Layout {
    static final String STRING_FORMAT = "MQSTR";
    /** An MQMD counts its expiry in tenths of a second. */
    static final int EXPIRY_UNIT = 100;
    static final int IN_GROUP = 0x08;
    static final int LAST_IN_GROUP = 0x10;

    /** The property of a publication that names its connection, for subscribers that ask for no local messages. */
    static final String ORIGIN = "mqps.Origin";

    /** The bits of the MQMD's Report that each property stands for. */
    static final Map<String, Integer> REPORTS = Map.of(
            "JMS_IBM_Report_Exception", 0x0700_0000, "JMS_IBM_Report_Expiration", 0x00E0_0000,
            "JMS_IBM_Report_COA", 0x0700, "JMS_IBM_Report_COD", 0x3800,
            "JMS_IBM_Report_PAN", 0x01, "JMS_IBM_Report_NAN", 0x02,
            "JMS_IBM_Report_Pass_Msg_ID", 0x80, "JMS_IBM_Report_Pass_Correl_ID", 0x40,
            "JMS_IBM_Report_Discard_Msg", 0x0800_0000);

    private Layout() {
    }

    /** Reports whether a folder belongs to JMS or the queue manager, so that it holds no application's properties. */
    static boolean isReserved(String folder) {
        return Rfh2.isKnownFolder(folder) || "amqp".equals(folder);
    }
}
