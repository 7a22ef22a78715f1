package io.github.troikamq.channel.tls;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.github.troikamq.channel.MqiException;
import io.github.troikamq.channel.Reason;
import java.math.BigInteger;
import java.util.List;
import java.util.Random;
import java.util.stream.Collectors;
import javax.security.auth.x500.X500Principal;
import org.junit.jupiter.api.Test;

class PeerPatternTest {
    private static boolean matches(String pattern) throws MqiException {
        return new PeerPattern(pattern).matches(new X500Principal("EMAILADDRESS=a@b.example, CN=QM1, OU=Cards, "
                + "OU=Payments, O=\"M\u00fcller, Inc*\", ST=Bern, C=CH"), BigInteger.valueOf(0xA01));
    }

    @Test
    void matchesPartsInAnyCaseAndOrder() throws MqiException {
        for (String pattern : List.of("", "*", "cn=qm1", " C = ch ; CN=Q* ,", "CN=*", "CN=*m*", "OU=Payments,OU=Cards",
                "O=\"M\u00dcller, Inc\\*\"", "O=M\\C3\\BCller\\, *", "SP=Bern,E=a@b.example", "SERIALNUMBER=0a:01")) {
            assertTrue(matches(pattern), pattern);
        }
        for (String pattern : List.of("CN=QM", "CN=QM.", "CN=*Q", "CN=QM1,L=*", "OU=Cards", "OU=*,OU=*,OU=*",
                "CN=Q\\*", "SERIALNUMBER=0A")) {
            assertFalse(matches(pattern), pattern);
        }
    }

    @Test
    void refusesWhatCannotBeMeant() {
        for (String pattern : List.of("QM1", "X=1", "CN=", "CN=a*b", "CN=\"a", "CN=a\\", "CN=\u201ca\u201d")) {
            assertEquals(Reason.SSL_PEER_NAME_ERROR,
                    assertThrows(MqiException.class, () -> matches(pattern), pattern).getReason());
        }
    }

    @Test
    void anyTextIsAPatternOrIsRefused() {
        Random random = new Random(1);
        List<String> tokens = List.of("CN=", "OU=", "QM1", "*", "\\", "\"", ",", " ", "C3", "\\E", "(", "%", "\n");
        for (int round = 0; round < 5000; round++) {
            String pattern = "CN=" + random.ints(random.nextInt(8), 0, tokens.size()).mapToObj(tokens::get)
                    .collect(Collectors.joining());
            try {
                assertTrue(!matches(pattern) || pattern.matches("(?s).*(QM1|\\*).*"), pattern);
            } catch (MqiException e) {
                assertEquals(Reason.SSL_PEER_NAME_ERROR, e.getReason());
            }
        }
    }

    @Test
    void cipherSuitesHaveThreeSpellings() throws MqiException {
        for (String name : List.of("ecdhe_rsa_aes_128_gcm_sha256", "SSL_ECDHE_RSA_WITH_AES_128_GCM_SHA256",
                "TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256")) {
            assertEquals(List.of("TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256"), CipherSpec.parse(name).suites);
        }
        assertEquals(CipherSpec.parse("ANY_TLS12_OR_HIGHER").suites, CipherSpec.parse("*TLS12ORHIGHER").suites);
        assertThrows(MqiException.class, () -> CipherSpec.parse("SSL_RSA_WITH_NULL_SHA"));
    }
}
