package io.github.troikamq.ra;

import jakarta.resource.NotSupportedException;
import jakarta.resource.ResourceException;
import jakarta.resource.spi.ActivationSpec;
import jakarta.resource.spi.BootstrapContext;
import jakarta.resource.spi.ResourceAdapter;
import jakarta.resource.spi.endpoint.MessageEndpointFactory;
import jakarta.resource.spi.work.WorkManager;
import java.lang.System.Logger;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import javax.transaction.xa.XAResource;

/** Starts and stops the deliveries to a server's message-driven beans. */
public class TroikaResourceAdapter implements ResourceAdapter {
    static final Logger LOG = System.getLogger("io.github.troikamq.ra");

    /** By endpoint factory and specification. */
    private final Map<List<Object>, Activation> activations = new ConcurrentHashMap<>();
    private volatile WorkManager workManager;

    /** Makes an adapter that has yet to be started. */
    public TroikaResourceAdapter() {
    }

    @Override
    public void start(BootstrapContext context) {
        workManager = context.getWorkManager();
    }

    @Override
    public void stop() {
        activations.keySet().forEach(this::deactivate);
    }

    @Override
    public void endpointActivation(MessageEndpointFactory endpoints, ActivationSpec spec) throws ResourceException {
        if (!(spec instanceof TroikaActivationSpec)) {
            throw new NotSupportedException(spec.getClass().getName() + " is not this adapter's specification");
        }
        spec.validate();
        Activation activation = new Activation((TroikaActivationSpec) spec, endpoints, workManager);
        activation.start();
        activations.put(List.of(endpoints, spec), activation);
    }

    @Override
    public void endpointDeactivation(MessageEndpointFactory endpoints, ActivationSpec spec) {
        deactivate(List.of(endpoints, spec));
    }

    private void deactivate(List<Object> key) {
        Activation activation = activations.remove(key);
        if (activation != null) {
            activation.stop();
        }
    }

    @Override
    public XAResource[] getXAResources(ActivationSpec[] specs) throws ResourceException {
        XAResource[] resources = new XAResource[specs.length];
        for (int i = 0; i < specs.length; i++) {
            resources[i] = new Recovery(((TroikaActivationSpec) specs[i]).members());
        }
        return resources;
    }

    /** The specification asks for both methods. An adapter has no properties by which two could be the same. */
    @Override
    public boolean equals(Object other) {
        return other == this;
    }

    @Override
    public int hashCode() {
        return System.identityHashCode(this);
    }
}
