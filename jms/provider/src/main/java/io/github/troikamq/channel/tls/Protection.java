package io.github.troikamq.channel.tls;

import io.github.troikamq.channel.MqiException;
import io.github.troikamq.channel.Reason;
import java.io.IOException;
import java.net.Socket;
import java.nio.charset.StandardCharsets;
import java.security.cert.X509Certificate;
import java.util.List;
import javax.net.ssl.SNIServerName;
import javax.net.ssl.SSLParameters;
import javax.net.ssl.SSLSocket;
import javax.net.ssl.SSLSocketFactory;

/** The TLS of one route. */
public final class Protection {
    private final SSLSocketFactory factory;
    private final CipherSpec cipherSpec;
    private final List<PeerPattern> peers;

    /**
     * Takes the terms.
     *
     * @param factory null for the JVM's default
     * @param peers the patterns that the queue manager's certificate must all match
     */
    public Protection(SSLSocketFactory factory, CipherSpec cipherSpec, List<PeerPattern> peers) {
        this.factory = factory;
        this.cipherSpec = cipherSpec;
        this.peers = peers;
    }

    /** Makes the handshake over a connected socket, whose read timeout bounds it. The address is for messages. */
    public SSLSocket secure(Socket socket, String host, String channel, String address)
            throws IOException, MqiException {
        SSLSocketFactory maker = factory != null ? factory : (SSLSocketFactory) SSLSocketFactory.getDefault();
        SSLSocket secure;
        try {
            secure = (SSLSocket) maker.createSocket(socket, host, socket.getPort(), true);
            secure.setSSLParameters(parameters(secure, channel));
        } catch (IOException | IllegalArgumentException e) {
            throw new MqiException(Reason.SSL_INITIALIZATION_ERROR, "TLS cannot be set up: " + e.getMessage(), e);
        }
        secure.startHandshake();
        X509Certificate certificate = (X509Certificate) secure.getSession().getPeerCertificates()[0];
        for (PeerPattern peer : peers) {
            if (!peer.matches(certificate.getSubjectX500Principal(), certificate.getSerialNumber())) {
                throw new MqiException(Reason.SSL_PEER_NAME_MISMATCH, String.format(
                        "%s: its certificate is '%.300s', and '%s' is asked for", address,
                        certificate.getSubjectX500Principal(), peer));
            }
        }
        return secure;
    }

    private SSLParameters parameters(SSLSocket socket, String channel) {
        SSLParameters parameters = socket.getSSLParameters();
        List<String> supported = List.of(socket.getSupportedCipherSuites());
        parameters.setProtocols(cipherSpec.protocols.toArray(new String[0]));
        parameters.setCipherSuites(cipherSpec.suites.stream().filter(supported::contains).toArray(String[]::new));
        parameters.setServerNames(List.of(new ChannelName(channel)));
        // MQ checks no host name. But the JVM's own authorities vouch for anybody who has a domain.
        if (factory == null && System.getProperty("javax.net.ssl.trustStore") == null
                && peers.stream().allMatch(PeerPattern::isEmpty)) {
            parameters.setEndpointIdentificationAlgorithm("HTTPS");
        }
        return parameters;
    }

    /** A channel's name as MQ clients send it in SNI. It need not be a valid host name, and is never looked up. */
    private static final class ChannelName extends SNIServerName {
        ChannelName(String channel) {
            super(0, encode(channel));
        }

        private static byte[] encode(String channel) {
            StringBuilder name = new StringBuilder();
            for (char c : channel.toCharArray()) {
                boolean plain = c >= 'A' && c <= 'Z' || c >= '0' && c <= '9';
                name.append(plain ? String.valueOf(Character.toLowerCase(c)) : String.format("%02x-", (int) c));
            }
            return name.append(".chl.mq.ibm.com").toString().getBytes(StandardCharsets.US_ASCII);
        }
    }
}
