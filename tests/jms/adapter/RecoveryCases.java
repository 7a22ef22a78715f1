import static org.junit.Assert.assertEquals;
import static org.junit.Assert.assertThrows;

import io.github.troikamq.ra.ConnectionProperties;
import io.github.troikamq.ra.TroikaActivationSpec;
import io.github.troikamq.ra.TroikaManagedConnectionFactory;
import jakarta.jms.XAJMSContext;
import jakarta.resource.spi.ActivationSpec;
import jakarta.resource.spi.ManagedConnection;
import java.util.List;
import javax.transaction.xa.XAException;
import javax.transaction.xa.XAResource;
import javax.transaction.xa.Xid;
import org.junit.Test;
import org.junit.function.ThrowingRunnable;

/** Recovery in a cluster whose members are QM1, QM2 and, in one table, QM3, which is down. */
public class RecoveryCases extends Cases {
    private static <P extends ConnectionProperties> P ofGroup(P properties, String table) {
        properties.setCcdtURL(System.getenv(table));
        properties.setQueueManager("*UNICLUS");
        return properties;
    }

    private static XAResource forBeans(String table) throws Exception {
        return Server.startAdapter()
                .getXAResources(new ActivationSpec[] {ofGroup(new TroikaActivationSpec(), table)})[0];
    }

    private Xid prepareAt(String member) throws Exception {
        factory.setStringProperty("ccdtUrl", System.getenv("TABLE_OF_MEMBERS"));
        factory.setQueueManager(member);
        Xid xid = new Server.Branch();
        try (XAJMSContext jms = factory.createXAContext()) {
            jms.getXAResource().start(xid, XAResource.TMNOFLAGS);
            jms.createProducer().send(jms.createQueue("EVERYWHERE"), member);
            jms.getXAResource().end(xid, XAResource.TMSUCCESS);
            jms.getXAResource().prepare(xid);
        }
        return xid;
    }

    private static void assertCode(int code, ThrowingRunnable call) {
        assertEquals(code, assertThrows(XAException.class, call).errorCode);
    }

    @Test
    public void everyMemberIsAsked() throws Exception {
        ManagedConnection pooled = ofGroup(new TroikaManagedConnectionFactory(), "TABLE_OF_MEMBERS")
                .createManagedConnection(null, null);
        for (XAResource recovery : List.of(forBeans("TABLE_OF_MEMBERS"), pooled.getXAResource())) {
            prepareAt("QM1");
            prepareAt("QM2");
            Xid[] found = recovery.recover(XAResource.TMSTARTRSCAN);
            assertEquals(2, found.length);
            for (Xid xid : found) {
                recovery.commit(xid, false);
                assertCode(XAException.XAER_NOTA, () -> recovery.commit(xid, false));
            }
            assertEquals(List.of("QM1"), drain(session.createQueue("EVERYWHERE")));
            assertEquals(0, recovery.recover(XAResource.TMSTARTRSCAN).length);
        }
        pooled.destroy();
    }

    @Test
    public void noBranchIsUnknownWhileAMemberIsDown() throws Exception {
        XAResource recovery = forBeans("TABLE_WITH_ONE_DOWN");
        Xid xid = prepareAt("QM2");
        assertCode(XAException.XAER_RMFAIL, () -> recovery.recover(XAResource.TMSTARTRSCAN));
        recovery.rollback(xid);
        assertCode(XAException.XAER_RMFAIL, () -> recovery.rollback(xid));
    }
}
