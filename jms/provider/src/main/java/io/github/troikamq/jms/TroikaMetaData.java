package io.github.troikamq.jms;

import jakarta.jms.ConnectionMetaData;
import jakarta.jms.Message;
import java.util.Collections;
import java.util.Enumeration;
import java.util.List;
import java.util.Objects;

/** Describes the provider. The jar's manifest gives its version. */
final class TroikaMetaData implements ConnectionMetaData {
    private static final boolean JAKARTA = Message.class.getName().startsWith("jakarta.");
    private static final String VERSION =
            Objects.requireNonNullElse(TroikaMetaData.class.getPackage().getImplementationVersion(), "0.0");

    @Override
    public String getJMSVersion() {
        return getJMSMajorVersion() + "." + getJMSMinorVersion();
    }

    @Override
    public int getJMSMajorVersion() {
        return JAKARTA ? 3 : 2;
    }

    @Override
    public int getJMSMinorVersion() {
        return JAKARTA ? 1 : 0;
    }

    @Override
    public String getJMSProviderName() {
        return "Troika";
    }

    @Override
    public String getProviderVersion() {
        return VERSION;
    }

    @Override
    public int getProviderMajorVersion() {
        return Integer.parseInt(VERSION.split("\\D")[0]);
    }

    @Override
    public int getProviderMinorVersion() {
        return Integer.parseInt(VERSION.split("\\D")[1]);
    }

    @Override
    public Enumeration<String> getJMSXPropertyNames() {
        return Collections.enumeration(
                List.of("JMSXAppID", "JMSXDeliveryCount", "JMSXGroupID", "JMSXGroupSeq", "JMSXUserID"));
    }
}
