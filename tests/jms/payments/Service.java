package payments;

import java.sql.SQLException;
import javax.sql.DataSource;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.jms.annotation.JmsListener;
import org.springframework.jms.core.JmsTemplate;

/** Takes a payment, books it and sends a receipt, in one transaction of whichever manager is on the class path. */
@SpringBootApplication(proxyBeanMethods = false)
public class Service {
    private final DataSource books;
    private final JmsTemplate jms;

    Service(DataSource books, JmsTemplate jms) {
        this.books = books;
        this.jms = jms;
    }

    public static void main(String[] args) {
        SpringApplication.run(Service.class, args);
    }

    @JmsListener(destination = "PAYMENTS", concurrency = "4-4")
    void pay(String payment) throws SQLException {
        jms.convertAndSend("queue:///RECEIPTS?targetClient=1", Books.answer(books, payment));
    }
}
