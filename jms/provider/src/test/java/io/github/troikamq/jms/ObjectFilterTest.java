package io.github.troikamq.jms;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.github.troikamq.jms.message.ObjectFilter;
import io.github.troikamq.jms.message.TroikaObjectMessage;
import jakarta.jms.JMSException;
import jakarta.jms.MessageFormatException;
import java.io.ObjectInputStream;
import java.io.Serializable;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ObjectFilterTest {
    private static boolean hasRun;

    /** Stands for a class that runs code as it is read. */
    private static final class Eager implements Serializable {
        private static final long serialVersionUID = 1L;

        private void readObject(ObjectInputStream in) {
            hasRun = true;
        }
    }

    private static byte[] serialize(Serializable object) throws JMSException {
        TroikaObjectMessage sent = new TroikaObjectMessage();
        sent.setObject(object);
        return sent.serialized();
    }

    private static Object read(byte[] serialized, String pattern) throws JMSException {
        return new TroikaObjectMessage(serialized, new ObjectFilter(pattern)).getObject();
    }

    @ParameterizedTest
    @CsvSource({",java.util.ArrayList", "'',java.util.ArrayList", "java.util.*,Eager"})
    void aClassThatIsNotAllowedIsNamedAndRunsNothing(String pattern, String named) throws JMSException {
        byte[] serialized = serialize(new ArrayList<>(List.of(new Eager[] {new Eager()})));
        String refusal = assertThrows(MessageFormatException.class, () -> read(serialized, pattern)).getMessage();
        assertTrue(refusal.contains("objectFilter") && refusal.endsWith(named), refusal);
        assertFalse(hasRun);
    }

    @Test
    void whatIsAllowedIsRead() throws JMSException {
        HashMap<String, Integer> map = new HashMap<>(Map.of("horses", 3));
        assertEquals(map, read(serialize(map), "java.util.HashMap; java.lang.*"));
    }

    @Test
    void anArrayLongerThanItsMessageIsNotAllocated() throws JMSException {
        byte[] serialized = serialize(new long[0]);
        ByteBuffer.wrap(serialized).putInt(serialized.length - 4, 50_000_000);
        String refusal = assertThrows(MessageFormatException.class, () -> read(serialized, "*")).getMessage();
        assertTrue(refusal.contains("claims an array"), refusal);
    }
}
