package io.github.troikamq.channel.session;

import io.github.troikamq.channel.Application;
import io.github.troikamq.channel.MqiException;
import io.github.troikamq.channel.Settings;
import io.github.troikamq.channel.dial.Dialer;

/** Connects applications to queue managers. */
public final class Connector {
    private Connector() {
    }

    /** Makes an application's first connection. If only replicas answer, it waits a few seconds for their election. */
    public static Application connect(Settings settings) throws MqiException {
        Instance instance = new Instance(new Dialer(settings));
        instance.connect();
        return instance;
    }
}
