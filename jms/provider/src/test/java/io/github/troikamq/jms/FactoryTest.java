package io.github.troikamq.jms;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.github.troikamq.channel.Settings;
import io.github.troikamq.jms.message.TroikaObjectMessage;
import jakarta.jms.JMSException;
import java.util.List;
import javax.naming.NamingException;
import javax.naming.Referenceable;
import javax.net.ssl.SSLSocketFactory;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class FactoryTest {
    private static Object lookUp(Referenceable bound) throws Exception {
        return new TroikaObjectFactory().getObjectInstance(bound.getReference(), null, null, null);
    }

    private static TroikaConnectionFactory copy(TroikaConnectionFactory factory) throws Exception {
        TroikaObjectMessage carrier = new TroikaObjectMessage();
        carrier.setObject(factory);
        return (TroikaConnectionFactory) carrier.getObject();
    }

    @Test
    void aFactoryComesBackFromJndiWithoutItsPassword() throws Exception {
        TroikaConnectionFactory factory = new TroikaXAConnectionFactory();
        factory.setStringProperty(TroikaConstants.WMQ_CONNECTION_NAME_LIST, "athos(1414)");
        factory.setClientReconnectOptions(TroikaConstants.WMQ_CLIENT_RECONNECT_Q_MGR);
        factory.setPassword("oats");
        assertEquals("oats", factory.settings(null, null).password);
        for (Object found : List.of(lookUp(factory), copy(factory))) {
            Settings settings = ((TroikaXAConnectionFactory) found).settings(null, null);
            assertEquals("athos(1414)", settings.connectionNameList);
            assertEquals(Settings.Reconnect.SAME_QUEUE_MANAGER, settings.reconnect);
            assertNull(settings.password);
        }
    }

    @Test
    void aCopyNeverConnectsWithoutTheSocketFactory() throws Exception {
        TroikaConnectionFactory factory = new TroikaConnectionFactory();
        factory.setSSLSocketFactory(SSLSocketFactory.getDefault());
        assertThrows(NamingException.class, factory::getReference);
        assertThrows(JMSException.class, () -> copy(factory).settings(null, null));
    }

    @ParameterizedTest
    @ValueSource(strings = {"queue://QM/A/B?targetClient=1&mdReadEnabled=1", "topic://why?/+?priority=2", "topic://a?"})
    void aDestinationComesBackFromJndi(String uri) throws Exception {
        assertEquals(uri, lookUp(uri.startsWith("queue") ? new TroikaQueue(uri) : new TroikaTopic(uri)).toString());
    }

    @ParameterizedTest
    @CsvSource({"colour,red", "port,0", "port,x", "transportType,4", "movable,maybe", "objectFilter,maxdepth=x"})
    void aWrongPropertyIsNamed(String name, String value) {
        TroikaConnectionFactory factory = new TroikaConnectionFactory();
        String refusal = assertThrows(JMSException.class, () -> factory.setStringProperty(name, value)).getMessage();
        assertTrue(refusal.contains(name), refusal);
    }
}
