package io.github.troikamq.channel.tls;

import io.github.troikamq.channel.MqiException;
import io.github.troikamq.channel.Reason;
import java.util.List;
import java.util.Locale;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The protocol versions and cipher suites that one name allows. */
public final class CipherSpec {
    private static final String TLS12 = "TLSv1.2";
    private static final String TLS13 = "TLSv1.3";

    private static final List<String> TLS13_SUITES =
            List.of("TLS_AES_128_GCM_SHA256", "TLS_AES_256_GCM_SHA384", "TLS_CHACHA20_POLY1305_SHA256");
    private static final List<String> TLS12_SUITES = List.of(
            "TLS_ECDHE_ECDSA_WITH_AES_128_GCM_SHA256", "TLS_ECDHE_ECDSA_WITH_AES_256_GCM_SHA384",
            "TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256", "TLS_ECDHE_RSA_WITH_AES_256_GCM_SHA384");
    /** No alias includes these. */
    private static final List<String> WEAK_SUITES = List.of(
            "TLS_ECDHE_ECDSA_WITH_AES_128_CBC_SHA256", "TLS_ECDHE_RSA_WITH_AES_128_CBC_SHA256",
            "TLS_RSA_WITH_AES_128_CBC_SHA256", "TLS_RSA_WITH_AES_128_GCM_SHA256", "TLS_RSA_WITH_AES_256_GCM_SHA384");

    final List<String> protocols;
    final List<String> suites;

    private CipherSpec(List<String> protocols, List<String> suites) {
        this.protocols = protocols;
        this.suites = suites;
    }

    /** Reads one of MQ's CipherSpecs, or a cipher suite as Oracle's or IBM's Java spells it, in any case. */
    public static CipherSpec parse(String text) throws MqiException {
        String name = text.strip().toUpperCase(Locale.ROOT);
        switch (name.replaceFirst("^(\\*|ANY_)", "").replace("_OR_", "OR")) {
            case "ANY":
            case "TLS12ORHIGHER":
                return new CipherSpec(List.of(TLS13, TLS12),
                        Stream.concat(TLS13_SUITES.stream(), TLS12_SUITES.stream()).collect(Collectors.toList()));
            case "TLS12":
                return new CipherSpec(List.of(TLS12), TLS12_SUITES);
            case "TLS13":
            case "TLS13ORHIGHER":
                return new CipherSpec(List.of(TLS13), TLS13_SUITES);
            default:
                return ofSuite(name);
        }
    }

    private static CipherSpec ofSuite(String name) throws MqiException {
        String suite = name.replaceFirst("^SSL_", "TLS_").replaceFirst("^(ECDHE_[A-Z]+)_", "TLS_$1_WITH_");
        if (TLS13_SUITES.contains(suite)) {
            return new CipherSpec(List.of(TLS13), List.of(suite));
        }
        if (TLS12_SUITES.contains(suite) || WEAK_SUITES.contains(suite)) {
            return new CipherSpec(List.of(TLS12), List.of(suite));
        }
        throw new MqiException(Reason.UNSUPPORTED_CIPHER_SUITE, String.format(
                "\"%.64s\" is not a cipher suite that Troika speaks: use ANY_TLS12_OR_HIGHER, or one of %s, %s", name,
                String.join(", ", TLS13_SUITES), String.join(", ", TLS12_SUITES)));
    }
}
