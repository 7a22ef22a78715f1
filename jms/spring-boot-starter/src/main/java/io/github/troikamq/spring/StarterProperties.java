package io.github.troikamq.spring;

import io.github.troikamq.jms.TroikaConnectionFactory;
import io.github.troikamq.jms.TroikaConstants;
import jakarta.jms.JMSException;
import java.time.temporal.ChronoUnit;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.context.properties.bind.Bindable;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.boot.convert.DurationStyle;
import org.springframework.boot.ssl.SslBundle;
import org.springframework.boot.ssl.SslBundleKey;
import org.springframework.boot.ssl.SslBundles;
import org.springframework.boot.ssl.jks.JksSslStoreBundle;
import org.springframework.boot.ssl.jks.JksSslStoreDetails;

/** Applies an application's properties to a factory: first {@code ibm.mq.*}, and then {@code troika.jms.*}. */
final class StarterProperties {
    private static final String IBM = "ibm.mq";
    private static final String OWN = "troika.jms";
    private static final String ADDITIONAL = "additionalproperties";

    /** The factory's names for those of IBM's starter that differ. */
    private static final Map<String, String> RENAMED = Map.of(
            "connname", "connectionNameList", "applicationname", "appName", "sslcipherspec", "sslCipherSuite",
            "tempmodel", "temporaryModel", "reconnect", "clientReconnectOptions",
            "defaultreconnect", "clientReconnectOptions", "reconnecttimeout", "clientReconnectTimeout");
    /** The words that stand for numbers. */
    private static final Map<String, Map<String, Integer>> WORDS = Map.of(
            "clientreconnectoptions", Map.of(
                    "yes", TroikaConstants.WMQ_CLIENT_RECONNECT, "true", TroikaConstants.WMQ_CLIENT_RECONNECT,
                    "any", TroikaConstants.WMQ_CLIENT_RECONNECT, "qmgr", TroikaConstants.WMQ_CLIENT_RECONNECT_Q_MGR,
                    "no", TroikaConstants.WMQ_CLIENT_RECONNECT_DISABLED,
                    "false", TroikaConstants.WMQ_CLIENT_RECONNECT_DISABLED,
                    "disabled", TroikaConstants.WMQ_CLIENT_RECONNECT_DISABLED,
                    "default", TroikaConstants.WMQ_CLIENT_RECONNECT_AS_DEF),
            "balancingapplicationtype", Map.of("simple", 0, "reqrep", 1, "requestreply", 1),
            "balancingoptions", Map.of("none", 0, "ignoretrans", 1, "ignoretransactions", 1),
            "balancingtimeout", Map.of("immediate", 0, "default", TroikaConstants.WMQ_BALANCING_TIMEOUT_AS_DEFAULT,
                    "never", TroikaConstants.WMQ_BALANCING_TIMEOUT_NEVER));
    /** Those that are read elsewhere, and those that only tune IBM's client. */
    private static final Pattern PASSED_OVER = Pattern.compile("autoconfigure|pool.+|trace.+|useibmciphermappings"
            + "|useauthenticationmqcsp|channelsharing|outboundsni|sslkeyresetcount");

    private final TroikaConnectionFactory factory;
    private final ObjectProvider<SslBundles> bundles;
    private final Map<String, String> stores = new HashMap<>();
    private SslBundle bundle;

    StarterProperties(TroikaConnectionFactory factory, ObjectProvider<SslBundles> bundles) {
        this.factory = factory;
        this.bundles = bundles;
    }

    void apply(Binder binder) throws JMSException {
        Map<String, String> ibm = read(binder, IBM);
        if (!ibm.isEmpty()) {
            factory.setChannel("DEV.ADMIN.SVRCONN"); // the default of IBM's starter
        }
        apply(IBM, ibm);
        apply(OWN, read(binder, OWN));
        if (bundle == null && (stores.containsKey("jkskeystore") || stores.containsKey("jkstruststore"))) {
            JksSslStoreBundle keys = new JksSslStoreBundle(store("jkskeystore"), store("jkstruststore"));
            bundle = SslBundle.of(keys, SslBundleKey.of(stores.get("jkskeystorepassword")));
        }
        if (bundle != null) {
            useBundle();
        }
    }

    private static Map<String, String> read(Binder binder, String prefix) {
        return binder.bind(prefix, Bindable.mapOf(String.class, String.class)).orElse(Map.of());
    }

    /** Of two spellings of one name, the first is from the source that has precedence. */
    private void apply(String prefix, Map<String, String> properties) {
        Set<String> seen = new HashSet<>();
        properties.forEach((key, value) -> {
            try {
                if (seen.add(plain(key)) && !value.isEmpty()) {
                    set(key, value);
                }
            } catch (JMSException | IllegalArgumentException e) {
                throw new IllegalArgumentException(prefix + "." + key + " cannot be used: " + e.getMessage());
            }
        });
    }

    /** Drops what differs between connName, conn-name and CONN_NAME. */
    private static String plain(String name) {
        return name.replaceAll("[-_.\\s]", "").toLowerCase(Locale.ROOT);
    }

    private void set(String key, String value) throws JMSException {
        String name = plain(key);
        if (name.startsWith(ADDITIONAL)) {
            factory.setObjectProperty(additionalKey(key.substring(key.indexOf('.') + 1)), value);
        } else if ("sslbundle".equals(name)) {
            bundle = bundles.getObject().getBundle(value);
        } else if (name.matches("jks(key|trust)store(password)?")) {
            stores.put(name, value);
        } else if (!PASSED_OVER.matcher(name).matches() && !("sslfipsrequired".equals(name) && "false".equals(value))) {
            String property = RENAMED.getOrDefault(name, name);
            factory.setObjectProperty(property, convert(plain(property), value));
        }
    }

    /** IBM's starter takes a constant's name as well as its value. */
    private static String additionalKey(String key) {
        try {
            return TroikaConstants.class.getField(key).get(null).toString();
        } catch (ReflectiveOperationException e) {
            return key;
        }
    }

    private static Object convert(String property, String value) {
        Integer number = WORDS.getOrDefault(property, Map.of()).get(plain(value));
        if (number == null && property.endsWith("timeout")) {
            return DurationStyle.detectAndParse(value.trim(), ChronoUnit.SECONDS).toSeconds();
        }
        return number == null ? value : number;
    }

    private JksSslStoreDetails store(String name) {
        String path = stores.get(name);
        return path == null ? null : new JksSslStoreDetails(null, null, path, stores.get(name + "password"));
    }

    /** MQ checks no host's name, so the JVM's public authorities alone would vouch for anyone. */
    private void useBundle() throws JMSException {
        if (bundle.getStores().getTrustStore() == null && System.getProperty("javax.net.ssl.trustStore") == null
                && factory.getSSLPeerName().isEmpty()) {
            throw new IllegalArgumentException("TLS has no trust store: add one, or set sslPeerName");
        }
        factory.setSSLSocketFactory(bundle.createSslContext().getSocketFactory());
    }
}
