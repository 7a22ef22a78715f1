package payments;

import jakarta.jms.Message;
import jakarta.jms.MessageListener;

/** Takes messages. A deployment descriptor makes several beans of it. */
public class Sink implements MessageListener {
    @Override
    public void onMessage(Message message) {
        // Its transaction's commit is all that there is to do.
    }
}
