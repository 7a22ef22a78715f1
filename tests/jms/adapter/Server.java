import io.github.troikamq.ra.ConnectionProperties;
import io.github.troikamq.ra.TroikaResourceAdapter;
import jakarta.jms.Message;
import jakarta.jms.MessageListener;
import jakarta.resource.ResourceException;
import jakarta.resource.spi.BootstrapContext;
import jakarta.resource.spi.endpoint.MessageEndpoint;
import jakarta.resource.spi.endpoint.MessageEndpointFactory;
import jakarta.resource.spi.work.WorkManager;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicBoolean;
import javax.transaction.xa.XAException;
import javax.transaction.xa.XAResource;
import javax.transaction.xa.Xid;

/** The least of an application server. It tries to commit just when a bean has been called, even if it failed. */
final class Server {
    private Server() {
    }

    record Branch(int getFormatId, byte[] getGlobalTransactionId, byte[] getBranchQualifier) implements Xid {
        Branch() {
            this(1, UUID.randomUUID().toString().getBytes(), new byte[1]);
        }
    }

    private static <T> T stub(Class<T> type, InvocationHandler answer) {
        return type.cast(Proxy.newProxyInstance(Server.class.getClassLoader(), new Class<?>[] {type}, answer));
    }

    static TroikaResourceAdapter startAdapter() {
        WorkManager threads = stub(WorkManager.class, (self, doWork, args) -> {
            ((Runnable) args[0]).run();
            return null;
        });
        TroikaResourceAdapter adapter = new TroikaResourceAdapter();
        adapter.start(stub(BootstrapContext.class, (self, getWorkManager, args) -> threads));
        return adapter;
    }

    static <P extends ConnectionProperties> P connected(P properties) throws Exception {
        properties.setConnectionNameList(Rig.factory().getConnectionNameList());
        properties.setChannel(Rig.factory().getChannel());
        return properties;
    }

    record Beans(boolean transacted, MessageListener bean) implements MessageEndpointFactory {
        @Override
        public MessageEndpoint createEndpoint(XAResource resource) {
            return new Endpoint(resource, new Branch(), bean, new AtomicBoolean());
        }

        @Override
        public MessageEndpoint createEndpoint(XAResource resource, long timeout) {
            return createEndpoint(resource);
        }

        @Override
        public boolean isDeliveryTransacted(Method method) {
            return transacted;
        }

        @Override
        public String getActivationName() {
            return "shop/Cashier";
        }

        @Override
        public Class<?> getEndpointClass() {
            return bean.getClass();
        }
    }

    record Endpoint(XAResource resource, Xid xid, MessageListener bean, AtomicBoolean called)
            implements MessageEndpoint, MessageListener {
        @Override
        public void beforeDelivery(Method method) throws ResourceException {
            try {
                resource.start(xid, XAResource.TMNOFLAGS);
            } catch (XAException e) {
                throw new ResourceException(e);
            }
        }

        @Override
        public void onMessage(Message message) {
            called.set(true);
            bean.onMessage(message);
        }

        @Override
        public void afterDelivery() throws ResourceException {
            try {
                resource.end(xid, XAResource.TMSUCCESS);
                if (!called.get()) {
                    resource.rollback(xid);
                } else if (resource.prepare(xid) == XAResource.XA_OK) {
                    resource.commit(xid, false);
                }
            } catch (XAException e) {
                Cases.unchecked(() -> {
                    resource.rollback(xid);
                    return null;
                });
                throw new ResourceException(e);
            }
        }

        @Override
        public void release() {
            // It holds nothing.
        }
    }
}
