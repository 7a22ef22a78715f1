package io.github.troikamq.spring;

import io.github.troikamq.jms.TroikaConnectionFactory;
import io.github.troikamq.jms.TroikaXAConnectionFactory;
import jakarta.jms.ConnectionFactory;
import jakarta.jms.XAConnectionFactory;
import org.messaginghub.pooled.jms.JmsPoolConnectionFactory;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.autoconfigure.condition.ConditionalOnProperty;
import org.springframework.boot.autoconfigure.jms.JmsAutoConfiguration;
import org.springframework.boot.autoconfigure.jms.JmsPoolConnectionFactoryFactory;
import org.springframework.boot.autoconfigure.jms.JmsPoolConnectionFactoryProperties;
import org.springframework.boot.autoconfigure.jms.JmsProperties;
import org.springframework.boot.autoconfigure.jms.JndiConnectionFactoryAutoConfiguration;
import org.springframework.boot.context.properties.EnableConfigurationProperties;
import org.springframework.boot.context.properties.bind.Bindable;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.boot.jms.XAConnectionFactoryWrapper;
import org.springframework.boot.ssl.SslBundles;
import org.springframework.context.annotation.Bean;
import org.springframework.core.env.Environment;
import org.springframework.jms.connection.CachingConnectionFactory;

/** Defines the connection factory, unless the application has its own. */
@AutoConfiguration(before = JmsAutoConfiguration.class, after = JndiConnectionFactoryAutoConfiguration.class)
@ConditionalOnMissingBean(ConnectionFactory.class)
@ConditionalOnProperty(name = {"ibm.mq.auto-configure", "troika.jms.auto-configure"}, matchIfMissing = true)
@EnableConfigurationProperties(JmsProperties.class)
public class TroikaAutoConfiguration {
    /** Wraps the factory for the transaction manager if there is one, and otherwise in a pool or in Spring's cache. */
    @Bean
    ConnectionFactory jmsConnectionFactory(Environment environment, JmsProperties jms,
            ObjectProvider<SslBundles> bundles, ObjectProvider<TroikaConnectionFactoryCustomizer> customizers,
            ObjectProvider<XAConnectionFactoryWrapper> wrappers) throws Exception {
        XAConnectionFactoryWrapper wrapper = wrappers.getIfAvailable();
        TroikaConnectionFactory factory =
                wrapper == null ? new TroikaConnectionFactory() : new TroikaXAConnectionFactory();
        Binder binder = Binder.get(environment);
        new StarterProperties(factory, bundles).apply(binder);
        for (TroikaConnectionFactoryCustomizer customizer : customizers.orderedStream().toList()) {
            customizer.customize(factory);
        }
        if (wrapper != null) {
            return wrapper.wrapConnectionFactory((XAConnectionFactory) factory);
        }
        JmsPoolConnectionFactoryProperties pool = new JmsPoolConnectionFactoryProperties();
        binder.bind("ibm.mq.pool", Bindable.ofInstance(pool));
        binder.bind("troika.jms.pool", Bindable.ofInstance(pool));
        if (pool.isEnabled()) {
            return new JmsPoolConnectionFactoryFactory(pool).createPooledConnectionFactory(factory);
        }
        return jms.getCache().isEnabled() ? cached(factory, jms.getCache()) : factory;
    }

    private static ConnectionFactory cached(ConnectionFactory factory, JmsProperties.Cache cache) {
        CachingConnectionFactory caching = new CachingConnectionFactory(factory);
        caching.setCacheConsumers(cache.isConsumers());
        caching.setCacheProducers(cache.isProducers());
        caching.setSessionCacheSize(cache.getSessionCacheSize());
        return caching;
    }

    /** Closes a pool's connections with the application. Spring's cache sees to that itself. */
    @Bean
    AutoCloseable troikaPoolCloser(ConnectionFactory jmsConnectionFactory) {
        return () -> {
            if (jmsConnectionFactory instanceof JmsPoolConnectionFactory pool) {
                pool.stop();
            }
        };
    }
}
