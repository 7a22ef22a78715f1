package io.github.troikamq.channel.ccdt;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNotSame;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.github.troikamq.channel.MqiException;
import io.github.troikamq.channel.Reason;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class TableTest {
    /** The Go client's tests run the same cases. */
    private final Node cases = Json.parse(Files.readAllBytes(Paths.get("../../internal/ccdt/testdata/cases.json")));
    private final String table = cases.get("table").children.stream().map(line -> line.text)
            .collect(Collectors.joining("\n"));

    TableTest() throws IOException, TableException {
    }

    private List<Node> casesOf(String kind) {
        assertFalse(cases.get(kind).children.isEmpty());
        return cases.get(kind).children;
    }

    private static byte[] utf8(String text) {
        return text.getBytes(StandardCharsets.UTF_8);
    }

    private static String entry(int index, String queueManager, String management) {
        return String.format("{'name': '%c', 'type': 'clientConnection', 'clientConnection': {'queueManager': '%s', "
                + "'connection': [{'host': 'h', 'port': %d}, {'host': '::1'}]}, 'connectionManagement': {%s}}",
                'A' + index, queueManager, index + 1, management).replace('\'', '"');
    }

    private static Table tableOf(List<String> entries) throws MqiException {
        return new Table("t", utf8("{\"channel\": [" + String.join(",", entries) + "]}"));
    }

    private static String names(List<Entry> entries) {
        return entries.stream().map(entry -> entry.channel).collect(Collectors.joining());
    }

    /** Returns the first entry, or what is wrong. */
    private static String describe(byte[] file) {
        try {
            return new Table("t", file).select("ANY").stream().map(e -> e.refusal != null ? e.refusal : e.channel + " "
                    + e.addresses.stream().map(Address::withColon).collect(Collectors.joining(" ")))
                    .findFirst().orElse("");
        } catch (MqiException e) {
            assertEquals(Reason.CCDT_URL_ERROR, e.getReason());
            return e.getDetail();
        }
    }

    @Test
    void ordersAsGoDoes() throws MqiException {
        for (Node c : casesOf("orders")) {
            List<String> entries = new ArrayList<>();
            for (Node weight : c.get("weights").children) {
                boolean none = c.get("none").text.indexOf('A' + entries.size()) >= 0;
                entries.add(entry(entries.size(), "G",
                        "'clientWeight': " + weight.text + (none ? ", 'affinity': 'none'" : "")));
            }
            Collections.reverse(entries);
            assertEquals(c.get("want").text, names(Order.of(tableOf(entries).select("G"),
                    Long.parseUnsignedLong(c.get("process").text), Long.parseUnsignedLong(c.get("connect").text))),
                    c.get("about").text);
        }
    }

    @Test
    void selectsAsGoDoes() throws MqiException {
        List<String> entries = new ArrayList<>();
        casesOf("queueManagers").forEach(name -> entries.add(entry(entries.size(), name.text, "")));
        for (Node c : casesOf("selections")) {
            assertEquals(c.get("want").text, names(tableOf(entries).select(c.get("name").text)), c.get("name").text);
        }
    }

    @Test
    void readsAndRefusesAsGoDoesHoweverTheFileIsSaved() {
        for (Node c : casesOf("edits")) {
            String text = table.replaceFirst(Pattern.quote(c.get("old").text),
                    Matcher.quoteReplacement(c.get("new").text));
            String windows = "\uFEFF" + text.replace("\n", "\r\n");
            for (byte[] file : List.of(utf8(text), utf8(windows), utf8(text.replace('\n', '\r') + "\032"),
                    windows.getBytes(StandardCharsets.UTF_16LE), windows.getBytes(StandardCharsets.UTF_16BE),
                    text.getBytes(StandardCharsets.UTF_16LE), text.getBytes(StandardCharsets.UTF_16BE))) {
                assertTrue(describe(file).contains(c.get("want").text), () -> text + " gives " + describe(file));
            }
        }
    }

    @Test
    void namesWhatIsNoTable() {
        assertTrue(describe(utf8("AMQR\0\0")).contains("troika ccdt generate"));
        assertTrue(describe(new byte[0]).contains("ends too soon"));
        assertTrue(describe(new byte[Table.MAX_SIZE + 1]).contains("larger than 8 MB"));
        assertTrue(describe(utf8("[".repeat(Table.MAX_SIZE))).contains("nested"));
    }

    @Test
    void damageIsReadOrRefusedAndNeverThrowsAnythingElse() {
        Random random = new Random(1);
        byte[] alphabet = utf8("{}[]\",:\\u0-.e \n\0%é");
        int refused = 0;
        for (int round = 0; round < 5000; round++) {
            byte[] file = utf8(table);
            for (int edits = 1 + random.nextInt(3); edits > 0; edits--) {
                file[random.nextInt(file.length)] = alphabet[random.nextInt(alphabet.length)];
            }
            int length = round % 10 == 0 ? random.nextInt(file.length) : file.length;
            refused += describe(Arrays.copyOf(file, length)).startsWith("t line ") ? 1 : 0;
        }
        assertTrue(refused > 1000 && refused < 5000, refused + " were refused");
    }

    @Test
    void aReconnectionKeepsTheLastGoodTableAndANewConnectionDoesNot(@TempDir Path dir) throws Exception {
        Path file = Files.writeString(dir.resolve("a b+c.json"), table);
        TableCache cache = TableCache.of(file.toUri().toString());
        Table first = cache.load();
        assertSame(first, cache.load());
        Files.writeString(file, "{");
        assertTrue(assertThrows(MqiException.class, cache::load).getMessage().contains("line 1"));
        assertSame(first, cache.refresh());
        Files.writeString(file, table.replace("athos", "porthos"));
        assertNotSame(first, cache.load());
    }

    @Test
    void aLocationIsNamedWithoutItsSecrets(@TempDir Path dir) {
        assertEquals("https://h/t.json", new Location("https://me:secret@h/t.json?token=secret").toString());
        Map.of(dir + "/none", "no such file", dir.toString(), "not a regular file", "gopher://me:secret@h/t",
                "gopher://h/t cannot be read: gopher is not supported").forEach((location, want) -> assertTrue(
                        assertThrows(MqiException.class, TableCache.of(location)::load).getMessage().contains(want)));
    }

    @Test
    void readsConnectionNames() throws MqiException {
        assertEquals("[a(1), b(9), ::1(2), fe80::1%eth0(9)]",
                Address.parseList(" a( 1 ),b,,[::1](2),fe80::1%eth0", 9).toString());
        for (String bad : List.of(",", "a(", "a(0)", "a(65536)", "(1)", "a:1414", "a b", "1.2.3", "a,".repeat(65))) {
            assertThrows(MqiException.class, () -> Address.parseList(bad, 9), bad);
        }
    }
}
