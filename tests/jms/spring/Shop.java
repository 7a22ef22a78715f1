package shop;

import jakarta.jms.JMSException;
import jakarta.jms.Message;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.jms.annotation.JmsListener;
import org.springframework.jms.core.JmsTemplate;

/** Asks its own listener for a price, sends it an order that it fails on, and prints what comes of both. */
@SpringBootApplication
public class Shop {
    @JmsListener(destination = "ORDERS")
    public String price(String order) {
        return 3 * Integer.parseInt(order) + " roubles";
    }

    public static void main(String[] args) throws JMSException {
        try (ConfigurableApplicationContext context = SpringApplication.run(Shop.class, args)) {
            JmsTemplate jms = context.getBean(JmsTemplate.class);
            Message reply = jms.sendAndReceive("ORDERS", session -> session.createTextMessage("2"));
            jms.convertAndSend("ORDERS", "oats");
            Object poison = jms.receiveAndConvert("BACKOUT");
            System.out.println(reply.getBody(String.class) + ", and " + poison + " set aside");
        }
    }
}
