import jakarta.jms.BytesMessage;
import jakarta.jms.JMSConsumer;
import jakarta.jms.JMSContext;
import jakarta.jms.JMSException;
import jakarta.jms.MapMessage;
import jakarta.jms.Message;

/**
 * Answers requests until it is killed: {@code Echo CONNAME QUEUE}. The reply has the request's body, and says in
 * properties what JMS has made of the rest. It is also compiled for javax.jms.
 */
public final class Echo {
    public static void main(String[] args) throws Exception {
        try (JMSContext context = Rig.factory(args[0]).createContext()) {
            JMSConsumer requests = context.createConsumer(context.createQueue(args[1]));
            while (true) {
                Message request = requests.receive();
                Message reply = copyBody(context, request);
                reply.setJMSCorrelationID(request.getJMSMessageID());
                reply.setStringProperty("seen", context.getMetaData().getJMSVersion() + " " + request.getJMSType() + " "
                        + request.getJMSCorrelationID() + " " + request.getObjectProperty("count"));
                reply.setShortProperty("size", (short) 3);
                context.createProducer().setPriority(6).send(request.getJMSReplyTo(), reply);
            }
        }
    }

    private static Message copyBody(JMSContext context, Message request) throws JMSException {
        if (request instanceof MapMessage map) {
            MapMessage reply = context.createMapMessage();
            reply.setLong("horses", map.getLong("horses") + 1);
            return reply;
        } else if (request instanceof BytesMessage bytes) {
            BytesMessage reply = context.createBytesMessage();
            reply.writeInt(bytes.readInt() + 1);
            return reply;
        }
        return context.createTextMessage(request.getBody(String.class) + "!");
    }
}
