package io.github.troikamq.spring;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotNull;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.github.troikamq.jms.TroikaConnectionFactory;
import io.github.troikamq.jms.TroikaConstants;
import io.github.troikamq.jms.TroikaXAConnectionFactory;
import jakarta.jms.ConnectionFactory;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.KeyStore;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.messaginghub.pooled.jms.JmsPoolConnectionFactory;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.boot.jms.XAConnectionFactoryWrapper;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.core.NestedExceptionUtils;
import org.springframework.jms.connection.CachingConnectionFactory;
import org.springframework.jms.core.JmsTemplate;

class TroikaAutoConfigurationTest {
    @EnableAutoConfiguration
    static class Shop {
    }

    @EnableAutoConfiguration
    static class Bank {
        @Bean
        XAConnectionFactoryWrapper wrapper() {
            return factory -> (ConnectionFactory) factory;
        }

        @Bean
        TroikaConnectionFactoryCustomizer customizer() {
            return factory -> factory.setAppName(factory.getAppName() + "2");
        }
    }

    private ConfigurableApplicationContext context;

    @AfterEach
    void stop() {
        if (context != null) {
            context.close();
        }
    }

    private ConnectionFactory start(Class<?> application, String... properties) {
        context = new SpringApplicationBuilder(application)
                .properties("spring.main.banner-mode=off", "logging.level.root=off")
                .run(Stream.of(properties).map(property -> "--" + property).toArray(String[]::new));
        return context.getBean(JmsTemplate.class).getConnectionFactory();
    }

    private TroikaConnectionFactory factory(String... properties) {
        return (TroikaConnectionFactory) ((CachingConnectionFactory) start(Shop.class, properties))
                .getTargetConnectionFactory();
    }

    @Test
    void readsThePropertiesOfIbmsStarter() {
        TroikaConnectionFactory factory = factory("ibm.mq.queueManager=QM1", "ibm.mq.conn-name=a(1),b(2)",
                "ibm.mq.user=app", "ibm.mq.password=oats", "ibm.mq.reconnect=QMGR", "ibm.mq.reconnectTimeout=2m",
                "ibm.mq.balancingTimeout=NEVER", "ibm.mq.balancingApplicationType=REQREP", "ibm.mq.clientId=shop",
                "ibm.mq.sslCipherSpec=ANY_TLS13", "ibm.mq.useIBMCipherMappings=false", "ibm.mq.tempModel=M",
                "ibm.mq.additionalProperties.WMQ_APPLICATIONNAME=Shop");
        assertEquals(List.of("QM1", "a(1),b(2)", "DEV.ADMIN.SVRCONN", "app", "shop", "ANY_TLS13", "M", "Shop"),
                List.of(factory.getQueueManager(), factory.getConnectionNameList(), factory.getChannel(),
                        factory.getUser(), factory.getClientID(), factory.getSSLCipherSuite(),
                        factory.getTemporaryModel(), factory.getAppName()));
        assertEquals(List.of(TroikaConstants.WMQ_CLIENT_RECONNECT_Q_MGR, 120, -2, 1),
                List.of(factory.getClientReconnectOptions(), factory.getClientReconnectTimeout(),
                        factory.getBalancingTimeout(), factory.getBalancingApplicationType()));
    }

    @Test
    void itsOwnPropertiesWin() {
        TroikaConnectionFactory factory = factory("troika.jms.channel=NEW", "ibm.mq.channel=OLD",
                "troika.jms.object-filter=com.shop.*");
        assertEquals("NEW", factory.getChannel());
        assertEquals("com.shop.*", factory.getObjectFilter());
    }

    @ParameterizedTest
    @ValueSource(strings = {"ibm.mq.token=x", "ibm.mq.sslFIPSRequired=true", "troika.jms.port=x", "ibm.mq.reconnect=M"})
    void namesWhatItCannotUse(String property) {
        String refusal = NestedExceptionUtils.getMostSpecificCause(
                assertThrows(RuntimeException.class, () -> factory(property))).getMessage();
        assertTrue(refusal.startsWith(property.split("=")[0]), refusal);
    }

    @Test
    void tlsNeedsATrustStore(@TempDir Path dir) throws Exception {
        KeyStore store = KeyStore.getInstance("PKCS12");
        store.load(null, null);
        Path file = dir.resolve("store.p12");
        try (OutputStream out = Files.newOutputStream(file)) {
            store.store(out, "oats".toCharArray());
        }
        String refusal = assertThrows(RuntimeException.class,
                () -> factory("ibm.mq.jks.keyStore=" + file, "ibm.mq.jks.keyStorePassword=oats")).getMessage();
        assertTrue(refusal.contains("no trust store"), refusal);
        assertNotNull(factory("ibm.mq.jks.trustStore=" + file, "ibm.mq.jks.trustStorePassword=oats")
                .getSSLSocketFactory());
        stop();
        assertNotNull(factory("troika.jms.ssl-bundle=mq", "spring.ssl.bundle.jks.mq.truststore.location=" + file,
                "spring.ssl.bundle.jks.mq.truststore.password=oats").getSSLSocketFactory());
    }

    @Test
    void poolsIfAsked() {
        ConnectionFactory pool = start(Shop.class, "ibm.mq.pool.enabled=true", "ibm.mq.pool.maxConnections=3");
        assertEquals(3, ((JmsPoolConnectionFactory) pool).getMaxConnections());
    }

    @Test
    void givesATransactionManagerAnXaFactory() {
        ConnectionFactory factory = start(Bank.class, "ibm.mq.applicationName=Bank");
        assertEquals("Bank2", ((TroikaXAConnectionFactory) factory).getAppName());
    }
}
