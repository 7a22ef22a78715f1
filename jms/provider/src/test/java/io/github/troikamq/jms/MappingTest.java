package io.github.troikamq.jms;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNotNull;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.github.troikamq.channel.Descriptor;
import io.github.troikamq.channel.MqiMessage;
import io.github.troikamq.jms.message.ObjectFilter;
import io.github.troikamq.jms.message.TroikaMapMessage;
import io.github.troikamq.jms.message.TroikaMessage;
import io.github.troikamq.jms.message.TroikaStreamMessage;
import io.github.troikamq.jms.message.TroikaTextMessage;
import jakarta.jms.BytesMessage;
import jakarta.jms.InvalidDestinationException;
import jakarta.jms.JMSException;
import jakarta.jms.MapMessage;
import jakarta.jms.Message;
import jakarta.jms.MessageFormatException;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Messages on their way to a queue and back, with no queue manager. */
class MappingTest {
    private static MqiMessage encode(Message message, String uri) throws JMSException {
        Outbound out = new Outbound(message, new TroikaQueue(uri), SendOptions.initial());
        byte[] data = out.encode("origin");
        return new MqiMessage(out.md, data);
    }

    private static TroikaMessage decode(MqiMessage got, String uri) throws JMSException {
        TroikaMessage message =
                new Inbound(new TroikaQueue(uri), new Temporaries(), new ObjectFilter(null), true).decode(got, "QM1");
        message.markReceived(null);
        return message;
    }

    private static TroikaMessage roundTrip(Message message) throws JMSException {
        return decode(encode(message, "Q"), "Q");
    }

    private static String latin(byte[] bytes) {
        return new String(bytes, StandardCharsets.ISO_8859_1);
    }

    private static MqiMessage plain(String format, int ccsid, byte... data) {
        Descriptor md = new Descriptor();
        md.format = format;
        md.ccsid = ccsid;
        return new MqiMessage(md, data);
    }

    @Test
    void textIsLaidOutAsIbmsProviderLaysItOut() throws JMSException {
        Message message = new TroikaTextMessage("oats");
        message.setIntProperty("horses", 3);
        MqiMessage put = encode(message, "ORDERS");
        assertEquals("RFH \0\0\0\2\0\0\0\304\0\0\1\21\0\0\4\270MQSTR   \0\0\0\0\0\0\4\270"
                + "\0\0\0\40<mcd><Msd>jms_text</Msd></mcd>  "
                + "\0\0\0\114<jms><Dst>queue:///ORDERS</Dst><Tms>" + message.getJMSTimestamp()
                + "</Tms><Dlv>2</Dlv></jms>   "
                + "\0\0\0\50<usr><horses dt='i4'>3</horses></usr>   oats", latin(put.data()));
        Descriptor md = put.descriptor();
        assertEquals(List.of("MQHRF2", 0x111, 1208, 4, Descriptor.PERSISTENT, Descriptor.DATAGRAM, -1),
                List.of(md.format, md.encoding, md.ccsid, md.priority, md.persistence, md.messageType, md.expiry));
    }

    @Test
    void everyValueSurvives() throws JMSException {
        List<Object> values = Arrays.asList(true, (byte) -1, (short) 2, 3, Long.MIN_VALUE, Float.NaN, -1e300, "", null,
                " </usr><a b='c'> &amp; \" \0\r\n\uD800 \uD83D\uDC0E ");
        TroikaMapMessage map = new TroikaMapMessage(new LinkedHashMap<>());
        for (int i = 0; i < values.size(); i++) {
            map.setObjectProperty("p" + i, values.get(i));
            map.setObject("\"<>'" + i, values.get(i));
        }
        map.setChar("char", ' ');
        map.setStringProperty("jms.Dst", "an application's");
        map.setStringProperty("trace.span.id", "7");
        TroikaMapMessage received = (TroikaMapMessage) roundTrip(map);
        assertEquals(map.entries(), received.entries());
        assertTrue(received.properties().entrySet().containsAll(map.properties().entrySet()));
        assertEquals(new TroikaQueue("Q"), received.getJMSDestination());
        assertEquals(values, ((TroikaStreamMessage) roundTrip(new TroikaStreamMessage(values))).values());
        assertNull(roundTrip(new TroikaTextMessage(null)).getBody(String.class));
        assertEquals("", roundTrip(new TroikaTextMessage("")).getBody(String.class));
        assertEquals(TroikaMessage.class, roundTrip(new TroikaMessage()).getClass());
    }

    @Test
    void theOptionsOfAUriOverruleTheProducer() throws JMSException {
        Message message = new TroikaTextMessage("Aé");
        message.setStringProperty("colour", "grey");
        MqiMessage put = encode(message, "queue://QM2/Q?targetClient=1&CCSID=37&persistence=1&priority=7&expiry=1050");
        assertArrayEquals(new byte[] {(byte) 0xC1, 0x51}, put.data());
        Descriptor md = put.descriptor();
        assertEquals(List.of("MQSTR", 37, Descriptor.NOT_PERSISTENT, 7, 11),
                List.of(md.format, md.ccsid, md.persistence, md.priority, md.expiry));
        assertEquals("Aé", decode(put, "Q").getBody(String.class));
        assertEquals("IBM037", decode(put, "Q").getStringProperty("JMS_IBM_Character_Set"));
        assertThrows(MessageFormatException.class, () -> encode(new TroikaTextMessage("тройка"), "Q?CCSID=37"));
    }

    @ParameterizedTest
    @ValueSource(ints = {37, 367, 437, 500, 819, 850, 912, 923, 1047, 1140, 1200, 1208, 1252, 5348, 13488})
    void aMessageThatIsSentOnKeepsItsCcsid(int ccsid) throws JMSException {
        MqiMessage first = encode(new TroikaTextMessage("a\n"), "Q?targetClient=1&CCSID=" + ccsid);
        MqiMessage second = encode(decode(first, "Q"), "Q?targetClient=1");
        assertEquals(ccsid, second.descriptor().ccsid);
        assertArrayEquals(first.data(), second.data());
    }

    @ParameterizedTest
    @CsvSource({"Q?colour=1,colour", "queue:///Q?priority=10,priority", "Q?CCSID=9,CCSID", "Q?expiry,expiry",
        "Q?encoding=1208,encoding",
        "queue://QM/,queue://QM/", "topic://a,topic://a"})
    void aWrongUriIsNamed(String uri, String named) {
        String refusal = assertThrows(InvalidDestinationException.class, () -> new TroikaQueue(uri)).getMessage();
        assertTrue(refusal.contains(named), refusal);
    }

    @ParameterizedTest
    @CsvSource({"JMS_IBM_Unknown,1", "JMS_IBM_Format,TOO LONG A NAME", "JMS_IBM_Character_Set,runes", "JMSXGroupSeq,x",
        "JMS_IBM_Report_COA,1", "JMS_IBM_MQMD_Colour,1", "JMS_IBM_MQMD_MsgId,x", "JMS_IBM_MQMD_PutDate,today", "a b,1"})
    void aWrongPropertyIsNamed(String name, String value) {
        Message message = new TroikaMessage();
        String refusal = assertThrows(MessageFormatException.class, () -> {
            message.setStringProperty(name, value);
            encode(message, "Q?mdWriteEnabled=true");
        }).getMessage();
        assertTrue(refusal.contains(name), refusal);
    }

    @Test
    void idsAndGroupsAreInTheDescriptor() throws JMSException {
        Message message = new TroikaMessage();
        message.setJMSCorrelationID("an id that is longer than 24 bytes");
        message.setStringProperty("JMSXGroupID", "ID:0a0b");
        message.setIntProperty("JMSXGroupSeq", 2);
        message.setBooleanProperty("JMS_IBM_Last_Msg_In_Group", true);
        assertEquals(message.getJMSCorrelationID(), roundTrip(message).getJMSCorrelationID());
        MqiMessage put = encode(message, "Q?targetClient=1");
        assertEquals("an id that is longer tha", latin(put.descriptor().correlationId));
        assertEquals(0x18, put.descriptor().flags);
        Message received = decode(put, "Q");
        assertEquals("ID:0a0b" + "0".repeat(44), received.getStringProperty("JMSXGroupID"));
        assertEquals(2, received.getIntProperty("JMSXGroupSeq"));
        assertTrue(received.getBooleanProperty("JMS_IBM_Last_Msg_In_Group"));
    }

    @Test
    void theDescriptorIsReadAndWrittenOnlyIfAskedFor() throws JMSException {
        Message message = new TroikaTextMessage("x");
        message.setObjectProperty("JMS_IBM_MQMD_MsgId", new byte[] {7});
        message.setStringProperty("JMS_IBM_MQMD_PutDate", "20310203");
        message.setStringProperty("JMS_IBM_MQMD_PutTime", "16050612");
        assertTrue(Descriptor.isNone(encode(message, "Q").descriptor().messageId));
        MqiMessage put = encode(message, "Q?mdWriteEnabled=true");
        assertEquals(7, put.descriptor().messageId[0]);
        assertFalse(decode(put, "Q").propertyExists("JMS_IBM_MQMD_PutTime"));
        Message received = decode(put, "Q?mdReadEnabled=true");
        assertEquals("16050612", received.getStringProperty("JMS_IBM_MQMD_PutTime"));
        assertEquals("x", decode(encode(received, "Q?mdWriteEnabled=true"), "Q").getBody(String.class));
    }

    @Test
    void theReplyToAnMqiProgramHasNoHeader() throws JMSException {
        MqiMessage request = plain("", 1208, (byte) 1, (byte) 0, (byte) 0, (byte) 0);
        request.descriptor().replyToQueue = "REPLY";
        request.descriptor().replyToQueueManager = "QM2";
        BytesMessage received = (BytesMessage) decode(request, "Q");
        assertEquals("queue://QM2/REPLY?targetClient=1", received.getJMSReplyTo().toString());
        assertEquals(1, received.readInt());
    }

    @Test
    void aReplyGoesToTheQueueManagerThatTookTheRequest() throws JMSException {
        Message request = new TroikaMessage();
        request.setJMSReplyTo(new TroikaQueue("REPLY?priority=1&mdWriteEnabled=true"));
        MqiMessage put = encode(request, "Q");
        assertEquals(Descriptor.REQUEST, put.descriptor().messageType);
        put.descriptor().replyToQueueManager = "QM1";
        TroikaQueue reply = (TroikaQueue) decode(put, "Q").getJMSReplyTo();
        assertEquals("queue:///REPLY?priority=1", reply.getQueueName());
        assertEquals("QM1", reply.target().queueManager());
    }

    @Test
    void whatCannotBeReadArrivesWholeAsBytes() throws JMSException {
        for (MqiMessage got : List.of(plain("MQSTR", 1208, (byte) 0xFF), plain("MQSTR", 9, (byte) 1),
                plain("MQHRF2", 1208, (byte) 'R'))) {
            assertArrayEquals(got.data(), decode(got, "Q").getBody(byte[].class));
        }
    }

    @Test
    void noDamageMakesAMessageUndeliverable() throws JMSException {
        MapMessage message = new TroikaMapMessage(new LinkedHashMap<>(Map.of("a", 1, "b", new byte[] {1}, "c", "&")));
        message.setLongProperty("size", 3);
        message.setJMSReplyTo(new TroikaTopic("topic://a/b?priority=1"));
        MqiMessage whole = encode(message, "Q?expiry=5");
        java.util.logging.Logger log = java.util.logging.Logger.getLogger(Failures.LOG.getName());
        log.setUseParentHandlers(false);
        Random random = new Random(1);
        byte[] likely = "<>/='\"&#;. ?\0".getBytes(StandardCharsets.UTF_8);
        for (int round = 0; round < 20_000; round++) {
            byte[] data = Arrays.copyOf(whole.data(), whole.data().length - random.nextInt(2) * random.nextInt(99));
            for (int n = random.nextInt(3); n >= 0; n--) {
                data[random.nextInt(data.length)] =
                        random.nextBoolean() ? likely[random.nextInt(likely.length)] : (byte) random.nextInt();
            }
            assertNotNull(decode(new MqiMessage(whole.descriptor(), data), "Q").getJMSDestination());
        }
        log.setUseParentHandlers(true);
    }
}
