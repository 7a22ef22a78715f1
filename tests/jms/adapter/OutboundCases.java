import static org.junit.Assert.assertEquals;
import static org.junit.Assert.assertNull;
import static org.junit.Assert.assertSame;
import static org.junit.Assert.assertThrows;
import static org.junit.Assert.assertTrue;

import io.github.troikamq.ra.AdministeredQueue;
import io.github.troikamq.ra.TroikaManagedConnectionFactory;
import jakarta.jms.Connection;
import jakarta.jms.ConnectionFactory;
import jakarta.jms.IllegalStateException;
import jakarta.jms.IllegalStateRuntimeException;
import jakarta.jms.InvalidDestinationException;
import jakarta.jms.JMSContext;
import jakarta.jms.JMSException;
import jakarta.jms.JMSProducer;
import jakarta.jms.MessageProducer;
import jakarta.jms.Queue;
import jakarta.jms.Session;
import jakarta.jms.TransactionRolledBackRuntimeException;
import jakarta.resource.spi.ManagedConnection;
import jakarta.resource.spi.security.PasswordCredential;
import java.beans.Introspector;
import java.beans.PropertyDescriptor;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import javax.security.auth.Subject;
import javax.transaction.xa.XAResource;
import javax.transaction.xa.Xid;
import org.junit.After;
import org.junit.Before;
import org.junit.Test;

/** Connections from a pool of one. */
public class OutboundCases extends Cases {
    private TroikaManagedConnectionFactory managed;
    private ManagedConnection pooled;
    private ConnectionFactory pool;

    @Before
    public void fillPool() throws Exception {
        managed = Server.connected(new TroikaManagedConnectionFactory());
        pooled = managed.createManagedConnection(null, null);
        pool = (ConnectionFactory) managed.createConnectionFactory((of, login) -> pooled.getConnection(null, login));
    }

    @After
    public void emptyPool() throws Exception {
        pooled.destroy();
    }

    @Test
    public void aBranchOverrulesTheMode() throws Exception {
        XAResource resource = pooled.getXAResource();
        Xid xid = new Server.Branch();
        resource.start(xid, XAResource.TMNOFLAGS);
        try (JMSContext jms = pool.createContext(JMSContext.SESSION_TRANSACTED)) {
            jms.createProducer().send(queue, "a");
            assertThrows(IllegalStateRuntimeException.class, jms::commit);
        }
        resource.end(xid, XAResource.TMSUCCESS);
        resource.prepare(xid);
        assertEquals(List.of(), drain(queue));
        resource.commit(xid, false);
        assertEquals(List.of("a"), drain(queue));
    }

    @Test
    public void nothingIsSentForATransactionThatHasTimedOut() throws Exception {
        XAResource resource = pooled.getXAResource();
        Xid xid = new Server.Branch();
        resource.start(xid, XAResource.TMNOFLAGS);
        JMSProducer producer = pool.createContext().createProducer();
        CompletableFuture.runAsync(() -> unchecked(() -> {
            resource.end(xid, XAResource.TMFAIL);
            resource.rollback(xid);
            return null;
        })).get();
        assertThrows(TransactionRolledBackRuntimeException.class, () -> producer.send(queue, "late"));
        pooled.cleanup();
        pool.createContext().createProducer().send(queue, "next");
        assertEquals(List.of("next"), drain(queue));
    }

    @Test
    public void theServerEndsItsLocalTransaction() throws Exception {
        pooled.getLocalTransaction().begin();
        pool.createContext().createProducer().send(queue, "undone");
        pooled.getLocalTransaction().rollback();
        pooled.getLocalTransaction().begin();
        try (JMSContext jms = pool.createContext()) {
            jms.createProducer().send(queue, "done");
        }
        assertEquals(List.of(), drain(queue));
        pooled.getLocalTransaction().commit();
        assertEquals(List.of("done"), drain(queue));
    }

    @Test
    public void outsideATransactionEachModeWorks() throws Exception {
        try (JMSContext jms = pool.createContext(JMSContext.SESSION_TRANSACTED)) {
            jms.createProducer().send(queue, "a").send(queue, "b");
            jms.commit();
            jms.createProducer().send(queue, "undone");
        }
        try (JMSContext jms = pool.createContext(JMSContext.CLIENT_ACKNOWLEDGE)) {
            jms.createConsumer(queue).receiveNoWait().acknowledge();
            assertEquals("b", jms.createConsumer(queue).receiveBodyNoWait(String.class));
        }
        assertEquals(List.of("b*"), drain(queue));
    }

    @Test
    public void whatJakartaEeForbidsIsRefused() throws Exception {
        Connection handle = pool.createConnection();
        Session only = handle.createSession();
        assertThrows(IllegalStateException.class, handle::createSession);
        assertThrows(IllegalStateException.class, handle::stop);
        assertThrows(IllegalStateException.class, () -> handle.setClientID("id"));
        assertThrows(IllegalStateException.class, () -> only.createConsumer(queue).setMessageListener(m -> { }));
        assertThrows(IllegalStateException.class, () -> only.createProducer(queue).send(only.createMessage(), null));
        assertThrows(IllegalStateRuntimeException.class, () -> pool.createContext().createContext(1));
    }

    @Test
    public void aHandleLeavesNothingToTheNext() throws Exception {
        Session own = pool.createConnection().createSession();
        MessageProducer producer = own.createProducer(queue);
        Queue temporary = own.createTemporaryQueue();
        own.createConsumer(queue);
        pooled.cleanup();
        assertThrows(IllegalStateException.class, () -> producer.send(session.createMessage()));
        assertThrows(InvalidDestinationException.class, () -> send(temporary, "gone"));
        awaitDisplay("DISPLAY QSTATUS(" + name + ") IPPROCS", "IPPROCS(0)");
    }

    @Test
    public void aProducerFollowsItsHandleToAnotherConnection() throws Exception {
        Connection handle = pool.createConnection();
        MessageProducer producer = handle.createSession().createProducer(queue);
        producer.setPriority(7);
        ManagedConnection first = pooled;
        pooled = managed.createManagedConnection(null, null);
        pooled.associateConnection(handle);
        first.destroy();
        producer.send(session.createMessage());
        assertEquals(7, session.createConsumer(queue).receiveNoWait().getJMSPriority());
    }

    @Test
    public void aConnectionServesOnlyItsOwnUser() {
        Subject other = new Subject();
        other.getPrivateCredentials().add(new PasswordCredential("milady", "fleur".toCharArray()));
        assertNull(managed.matchManagedConnections(Set.of(pooled), other, null));
        assertSame(pooled, managed.matchManagedConnections(Set.of(pooled), null, null));
    }

    @Test
    public void anAdministeredQueueTakesIbmsWords() throws Exception {
        AdministeredQueue administered = new AdministeredQueue();
        administered.setBaseQueueName(name);
        administered.setPriority("8");
        administered.setTargetClient("MQ");
        pool.createContext().createProducer().setProperty("lost", true).send(administered, "plain");
        var message = session.createConsumer(queue).receiveNoWait();
        assertEquals("8 false", message.getJMSPriority() + " " + message.propertyExists("lost"));
        administered.setPersistence("FOREVER");
        assertTrue(assertThrows(JMSException.class, administered::getQueueName).getMessage().contains("persistence"));
    }

    /** WildFly sets only those that it finds there. */
    @Test
    public void theDescriptorListsEveryProperty() throws Exception {
        String descriptor = new String(getClass().getResourceAsStream("/META-INF/ra.xml").readAllBytes());
        for (Class<?> type : List.of(TroikaManagedConnectionFactory.class, AdministeredQueue.class)) {
            for (PropertyDescriptor property : Introspector.getBeanInfo(type).getPropertyDescriptors()) {
                if (property.getWriteMethod() != null && property.getPropertyType() == String.class) {
                    assertTrue(property.getName(), descriptor.contains(">" + property.getName() + "<"));
                }
            }
        }
    }
}
