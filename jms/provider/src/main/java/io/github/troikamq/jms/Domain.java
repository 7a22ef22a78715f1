package io.github.troikamq.jms;

import jakarta.jms.IllegalStateException;

/** The kinds of destination that a connection and its sessions may use, by the method that made the connection. */
enum Domain {
    ANY, QUEUES, TOPICS;

    void require(Domain needed, String call) throws IllegalStateException {
        if (this != ANY && this != needed) {
            throw new IllegalStateException(
                    call + "() cannot be used in the " + (this == QUEUES ? "queue" : "topic") + " domain");
        }
    }
}
