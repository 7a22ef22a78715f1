package payments;

import jakarta.ejb.ActivationConfigProperty;
import jakarta.ejb.EJBException;
import jakarta.ejb.MessageDriven;
import jakarta.jms.ConnectionFactory;
import jakarta.jms.JMSContext;
import jakarta.jms.JMSException;
import jakarta.jms.Message;
import jakarta.jms.MessageListener;
import java.sql.SQLException;
import javax.naming.InitialContext;
import javax.naming.NamingException;
import javax.sql.DataSource;

/** Takes a payment, books it and sends a receipt, in the server's transaction. It fails after doing so for poison. */
@MessageDriven(activationConfig = {
    @ActivationConfigProperty(propertyName = "connectionFactoryLookup", propertyValue = "jms/troika"),
    @ActivationConfigProperty(propertyName = "destinationLookup", propertyValue = "jms/payments")})
public class Cashier implements MessageListener {
    @Override
    public void onMessage(Message message) {
        try (JMSContext jms = InitialContext.<ConnectionFactory>doLookup("jms/troika").createContext()) {
            DataSource books = InitialContext.doLookup("jdbc/books");
            String payment = message.getBody(String.class);
            jms.createProducer().send(jms.createQueue("RECEIPTS?targetClient=1"), Books.answer(books, payment));
            if ("poison".equals(payment)) {
                throw new EJBException(payment);
            }
        } catch (JMSException | NamingException | SQLException e) {
            throw new EJBException(e);
        }
    }
}
