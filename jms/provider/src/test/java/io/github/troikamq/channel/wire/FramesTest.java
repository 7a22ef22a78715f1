package io.github.troikamq.channel.wire;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.github.troikamq.channel.Descriptor;
import io.github.troikamq.channel.GetMode;
import io.github.troikamq.channel.MqiException;
import io.github.troikamq.channel.MqiMessage;
import io.github.troikamq.channel.PutOptions;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.net.ProtocolException;
import java.util.List;
import java.util.Objects;
import java.util.Random;
import org.junit.jupiter.api.Test;

class FramesTest {
    private final Random random = new Random(1);

    private interface Reading {
        Object read(Decoder in) throws ProtocolException;
    }

    private byte[] bytes(int length) {
        byte[] bytes = new byte[length];
        random.nextBytes(bytes);
        return bytes;
    }

    /** Gives each field its initial value or, one time in four, another. */
    private Descriptor descriptor() throws IllegalAccessException {
        Descriptor d = new Descriptor();
        for (Field field : Descriptor.class.getFields()) {
            Object initial = field.get(d);
            if (Modifier.isStatic(field.getModifiers()) || random.nextInt(4) > 0) {
                continue;
            }
            if (initial instanceof byte[]) {
                field.set(d, bytes(((byte[]) initial).length));
            } else if (initial instanceof Long) {
                field.set(d, 10_000L * random.nextInt(Integer.MAX_VALUE) + 120);
            } else {
                field.set(d, initial instanceof String ? "é " + random.nextInt(10) : (Object) random.nextInt());
            }
        }
        return d;
    }

    private static void assertAlike(Descriptor want, Descriptor got) throws IllegalAccessException {
        for (Field field : Descriptor.class.getFields()) {
            assertTrue(Objects.deepEquals(field.get(want), field.get(got)), field.getName());
        }
    }

    private static byte[] written(Request request, int segmentSize) throws IOException {
        Batch batch = new Batch();
        ByteArrayOutputStream out = new ByteArrayOutputStream();
        batch.add(request, 7, segmentSize);
        batch.writeTo(out);
        return out.toByteArray();
    }

    private FrameReader inPieces(byte[] stream) {
        InputStream in = new ByteArrayInputStream(stream);
        return new FrameReader((into, at, length) -> in.read(into, at, Math.min(length, 1 + random.nextInt(5000))));
    }

    @Test
    void messagesSurviveBothFormsAndAnySplitting() throws Exception {
        for (int round = 0; round < 300; round++) {
            Descriptor d = descriptor();
            byte[] data = bytes(random.nextInt(1 << random.nextInt(19)));
            Put put = new Put(d, data, new PutOptions());
            int segmentSize = 1024 + random.nextInt(Segment.MAX_SIZE - 1023);

            Frame compact = inPieces(written(put.pipelined(1), segmentSize)).next();
            MqiMessage message = Descriptors.decodeCompactMessage(compact.body.skip(8));
            assertEquals(7, compact.sequence);
            assertAlike(d, message.descriptor());
            assertArrayEquals(data, message.data());

            Decoder standard = inPieces(written(put.standard(1), segmentSize)).next().body;
            assertAlike(d, Descriptors.decode(standard.skip(16)));
            assertArrayEquals(data, standard.bytes(standard.skip(128).word()));
        }
    }

    @Test
    void damageRaisesOnlyIoExceptions() throws Exception {
        List<Reading> readings = List.of(Open.Reply::new, Get::message, InitialData::decode,
                BranchId::recovered, in -> Descriptors.decode(in.skip(16)),
                in -> Descriptors.decodeCompactMessage(in.skip(8)), in -> Get.message(in.skip(12)),
                in -> new Open.Reply(in.skip(12)));
        Put put = new Put(descriptor(), bytes(1500), new PutOptions());
        List<Request> requests = List.of(put.pipelined(1), put.standard(1), new InitialData().request(),
                new Get(null, null).request(1, GetMode.REMOVE, 0), Open.removing("orders").request("", "", ""));
        int refused = 0;
        for (int round = 0; round < 20_000; round++) {
            byte[] stream = written(requests.get(random.nextInt(requests.size())), 1024);
            for (int edits = random.nextInt(4); edits > 0; edits--) {
                stream[random.nextInt(stream.length)] = (byte) random.nextInt();
            }
            try {
                readings.get(random.nextInt(readings.size())).read(inPieces(stream).next().body);
            } catch (ProtocolException | EOFException e) {
                refused++;
            }
        }
        assertTrue(refused > 0 && refused < 20_000);
    }

    @Test
    void aFieldThatWouldBeCutShortIsRefused() {
        Descriptor d = new Descriptor();
        d.applicationOriginData = "ééé";
        assertEquals("MQRC_MD_ERROR (2026): ApplOriginData is longer than 4 bytes",
                assertThrows(MqiException.class, () -> Descriptors.check(d)).getMessage());
    }
}
