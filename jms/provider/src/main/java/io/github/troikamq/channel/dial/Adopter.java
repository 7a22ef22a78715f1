package io.github.troikamq.channel.dial;

import io.github.troikamq.channel.MqiException;
import java.io.IOException;

/** Completes a negotiated link. A search calls it for one at a time, on the searching thread. */
public interface Adopter {
    /** Makes the link a connection's. If it throws, the link is aborted and the search goes on. */
    void adopt(Link link) throws IOException, MqiException;
}
