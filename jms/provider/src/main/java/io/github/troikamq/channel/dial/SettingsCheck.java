package io.github.troikamq.channel.dial;

import io.github.troikamq.channel.MqiException;
import io.github.troikamq.channel.Reason;
import io.github.troikamq.channel.Settings;
import io.github.troikamq.channel.ccdt.Table;
import java.nio.ByteBuffer;
import java.nio.CharBuffer;
import java.nio.charset.StandardCharsets;
import java.util.Objects;
import java.util.stream.Stream;

/** Fills in the defaults of settings, and refuses what cannot work. */
final class SettingsCheck {
    private static final int LEAST_SILENCE_MILLIS = 500;
    private static final int MAX_APPLICATION_NAME = 28;

    private SettingsCheck() {
    }

    static Settings copy(Settings given) throws MqiException {
        Settings s = given.clone();
        s.queueManager = trimmed(s.queueManager);
        s.host = trimmed(s.host).isEmpty() ? "localhost" : s.host;
        s.connectionNameList = trimmed(s.connectionNameList);
        s.ccdtUrl = trimmed(s.ccdtUrl);
        s.channel = trimmed(s.channel);
        s.user = Objects.toString(s.user, "");
        s.password = Objects.toString(s.password, "");
        s.cipherSuite = trimmed(s.cipherSuite);
        s.peerName = trimmed(s.peerName);
        s.applicationName = applicationName(trimmed(s.applicationName));
        s.silenceLimitMillis = Math.max(s.silenceLimitMillis, LEAST_SILENCE_MILLIS);
        s.plainPassword |= "yes".equalsIgnoreCase(trimmed(System.getenv("TROIKA_PLAIN_PASSWORD")));

        require(s.transport != Settings.Transport.BINDINGS, Reason.ENVIRONMENT_ERROR,
                "there is no bindings transport: set the transport type to client, with a host, a port and a channel");
        require(fits(Table.group(s.queueManager), 48), Reason.Q_MGR_NAME_ERROR,
                "the queue manager's name is not one of up to 48 characters");
        require(fits(s.channel, 20), Reason.UNKNOWN_CHANNEL_NAME,
                String.format("\"%.60s\" is not a channel name of up to 20 characters", s.channel));
        require(fits(s.user, 1024), Reason.OPTIONS_ERROR, "the user is not text of up to 1,024 bytes");
        require(length(s.password) <= 256, Reason.OPTIONS_ERROR, "the password is longer than 256 bytes");
        require(!s.user.isEmpty() || s.password.isEmpty(), Reason.OPTIONS_ERROR, "there is a password, and no user");
        require(s.reconnectTimeoutSeconds >= 0, Reason.OPTIONS_ERROR, "the reconnect timeout is negative");
        require(s.balancingTimeoutSeconds >= 0 || s.balancingTimeoutSeconds == Settings.NEVER, Reason.OPTIONS_ERROR,
                "the balancing timeout is negative");
        return s;
    }

    private static String trimmed(String text) {
        return text == null ? "" : text.strip();
    }

    private static int length(String text) {
        return text.getBytes(StandardCharsets.UTF_8).length;
    }

    private static boolean fits(String text, int width) {
        return length(text) <= width && text.chars().noneMatch(Character::isISOControl);
    }

    private static void require(boolean condition, int reason, String detail) throws MqiException {
        if (!condition) {
            throw new MqiException(reason, detail);
        }
    }

    private static String applicationName(String given) {
        String program = System.getProperty("sun.java.command", "").split(" ", 2)[0].replaceFirst(".*[/\\\\]", "");
        String name = Stream.of(given, trimmed(System.getenv("MQAPPLNAME")),
                program.endsWith(".jar") ? program : program.replaceFirst(".*\\.", ""))
                .filter(candidate -> !candidate.isEmpty()).findFirst().orElse("java");
        CharBuffer characters = CharBuffer.wrap(name);
        StandardCharsets.UTF_8.newEncoder().encode(characters, ByteBuffer.allocate(MAX_APPLICATION_NAME), true);
        return name.substring(0, characters.position());
    }
}
