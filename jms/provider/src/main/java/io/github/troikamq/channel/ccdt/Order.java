package io.github.troikamq.channel.ccdt;

import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/** The order in which a client tries entries. */
public final class Order {
    private Order() {
    }

    /**
     * Returns those of weight 0 by channel name, and then the rest drawn by weight. Each draws a time from the
     * exponential distribution whose rate is its weight, and the earliest goes first. So the shares follow the weights
     * among whichever entries answer, and a change to one entry leaves a process's order of the others as it was.
     *
     * @param process the seed if the entries have affinity, as they do unless one with a weight says NONE
     * @param connect the seed otherwise
     */
    public static List<Entry> of(List<Entry> entries, long process, long connect) {
        boolean affinity = entries.stream().noneMatch(entry -> entry.weight > 0 && entry.noAffinity);
        String seed = Long.toUnsignedString(affinity ? process : connect);
        Map<String, Integer> copies = new HashMap<>();
        Map<Entry, Double> times = new HashMap<>();
        for (Entry entry : entries) {
            if (entry.weight > 0) {
                String identity = entry.channel + " "
                        + entry.addresses.stream().map(Address::withColon).collect(Collectors.joining(" "));
                double uniform = uniform(seed + " " + copies.merge(identity, 1, Integer::sum) + " " + identity);
                times.put(entry, -Math.log(uniform) / entry.weight);
            }
        }
        List<Entry> ordered = new ArrayList<>(entries);
        ordered.sort(Comparator.<Entry>comparingDouble(entry -> times.getOrDefault(entry, 0.0))
                .thenComparing(entry -> entry.channel));
        return ordered;
    }

    private static double uniform(String key) {
        try {
            byte[] sum = MessageDigest.getInstance("SHA-256").digest(key.getBytes(StandardCharsets.UTF_8));
            return ((ByteBuffer.wrap(sum).getLong() >>> 12) + 0.5) / (1L << 52);
        } catch (NoSuchAlgorithmException e) {
            throw new AssertionError("every JVM has SHA-256", e);
        }
    }
}
