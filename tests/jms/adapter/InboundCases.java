import static org.junit.Assert.assertEquals;
import static org.junit.Assert.assertThrows;
import static org.junit.Assert.assertTrue;

import io.github.troikamq.jms.TroikaConstants;
import io.github.troikamq.ra.TroikaActivationSpec;
import io.github.troikamq.ra.TroikaResourceAdapter;
import jakarta.jms.Queue;
import jakarta.resource.ResourceException;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.LinkedBlockingQueue;
import org.junit.After;
import org.junit.Test;

/** Deliveries to message-driven beans. */
public class InboundCases extends Cases {
    private final TroikaResourceAdapter adapter = Server.startAdapter();
    private final BlockingQueue<String> delivered = new LinkedBlockingQueue<>();

    @After
    public void stopAdapter() {
        adapter.stop();
    }

    private TroikaActivationSpec spec() throws Exception {
        TroikaActivationSpec spec = Server.connected(new TroikaActivationSpec());
        spec.setDestination(name);
        spec.setMaxPoolDepth("1");
        return spec;
    }

    private Server.Beans beans(boolean transacted) {
        return new Server.Beans(transacted, message -> {
            delivered.add(text(message));
            if (text(message).startsWith("poison")) {
                throw new IllegalArgumentException("poison");
            }
        });
    }

    @Test
    public void aMessageComesAgainUntilTheThreshold() throws Exception {
        Queue aside = define(name + ".ASIDE", "");
        Rig.mqsc("ALTER QLOCAL(" + name + ") BOTHRESH(2) BOQNAME(" + name + ".ASIDE)");
        for (boolean transacted : List.of(true, false)) {
            send(queue, "poison", "good");
            adapter.endpointActivation(beans(transacted), spec());
            assertEquals(List.of("poison", "poison*", "good"),
                    List.of(next(delivered), next(delivered), next(delivered)));
            send(queue, "poison"); // with nothing after it
            awaitDisplay("DISPLAY QLOCAL(" + name + ".ASIDE) CURDEPTH", "CURDEPTH(2)");
            adapter.stop();
            delivered.clear();
            assertEquals(2, drain(aside).size());
            assertEquals(List.of(), drain(queue));
        }
    }

    @Test
    public void aPoolSharesOneDurableSubscription() throws Exception {
        TroikaActivationSpec spec = spec();
        spec.setDestination(topic.getTopicName());
        spec.setSubscriptionDurability("Durable");
        spec.setMaxPoolDepth("3");
        CyclicBarrier together = new CyclicBarrier(3);
        Server.Beans beans = new Server.Beans(true, message -> {
            unchecked(together::await);
            delivered.add(text(message));
        });
        adapter.endpointActivation(beans, spec);
        adapter.endpointDeactivation(beans, spec);
        send(topic, "a", "b", "c");
        adapter.endpointActivation(beans, spec);
        assertEquals(Set.of("a", "b", "c"), Set.of(next(delivered), next(delivered), next(delivered)));
    }

    @Test
    public void aBeanWaitsForItsChannelAndComesBackAfterAFailure() throws Exception {
        Rig.mqsc("DEFINE CHANNEL(" + name + ") CHLTYPE(SVRCONN) MAXINST(0)");
        TroikaActivationSpec spec = spec();
        spec.setChannel(name);
        spec.setArbitraryProperties("clientReconnectOptions=" + TroikaConstants.WMQ_CLIENT_RECONNECT_DISABLED);
        adapter.endpointActivation(beans(true), spec);
        Rig.mqsc("ALTER CHANNEL(" + name + ") CHLTYPE(SVRCONN) MAXINST(10)");
        awaitDisplay("DISPLAY QSTATUS(" + name + ") IPPROCS", "IPPROCS(1)");
        Rig.mqsc("STOP CHANNEL(" + name + ") MODE(FORCE)");
        awaitDisplay("DISPLAY QSTATUS(" + name + ") IPPROCS", "IPPROCS(0)");
        send(queue, "later");
        Rig.mqsc("START CHANNEL(" + name + ")");
        assertEquals("later", next(delivered));
    }

    @Test
    public void onlyABalancedBeanMayBeMoved() throws Exception {
        for (String balanced : new String[] {"true", null}) {
            TroikaActivationSpec spec = spec();
            spec.setCcdtURL(System.getenv("TABLE_OF_MEMBERS"));
            spec.setQueueManager("*UNICLUS");
            spec.setDestination("EVERYWHERE");
            spec.setApplicationName(name + balanced);
            spec.setDynamicallyBalanced(balanced);
            adapter.endpointActivation(beans(true), spec);
            awaitDisplay("DISPLAY APSTATUS('" + name + balanced + "')",
                    balanced == null ? " COUNT(1) MOVCOUNT(0)" : " COUNT(1) MOVCOUNT(1)");
        }
    }

    @Test
    public void whatIsWrongIsNamed() throws Exception {
        Map<String, String> wrong = Map.of("Port", "many", "MaxPoolDepth", "0", "DynamicallyBalanced", "yes",
                "TransportType", "BINDINGS", "DestinationType", "Heap", "SubscriptionDurability", "Lasting",
                "ArbitraryProperties", "colour=red", "SslSocketFactory", "no.Such", "Destination", "Q?colour=red",
                "DestinationLookup", "jms/none");
        for (Map.Entry<String, String> property : wrong.entrySet()) {
            TroikaActivationSpec spec = spec();
            spec.getClass().getMethod("set" + property.getKey(), String.class).invoke(spec, property.getValue());
            assertRefused(spec, "property " + property.getKey());
        }
        TroikaActivationSpec spec = spec();
        spec.setDestination("NOWHERE");
        assertRefused(spec, "NOWHERE");
        spec.setDestination("EVERYWHERE");
        spec.setQueueManager("*UNICLUS");
        spec.setCcdtURL(System.getenv("TABLE_OF_THE_GROUP"));
        assertRefused(spec, "ccdtURL");
    }

    private void assertRefused(TroikaActivationSpec spec, String cause) {
        String message =
                assertThrows(cause, ResourceException.class, () -> adapter.endpointActivation(beans(true), spec))
                        .getMessage();
        assertTrue(message, message.toLowerCase().contains(cause.toLowerCase()));
    }
}
