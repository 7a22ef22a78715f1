package io.github.troikamq.spring;

import io.github.troikamq.jms.TroikaConnectionFactory;
import jakarta.jms.JMSException;

/** A bean that changes the connection factory after the properties have been applied to it. */
@FunctionalInterface
public interface TroikaConnectionFactoryCustomizer {
    /** Changes the factory. */
    void customize(TroikaConnectionFactory factory) throws JMSException;
}
