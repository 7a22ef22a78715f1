package io.github.troikamq.channel;

/** Something that {@link MqiConnection#awaitAny} can wait for: a handle that is open for input, or a read-ahead. */
public interface Source {
}
