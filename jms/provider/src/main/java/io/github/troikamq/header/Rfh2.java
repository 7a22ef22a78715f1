package io.github.troikamq.header;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.github.troikamq.channel.Descriptor;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * The MQRFH2, and the properties in its folders.
 *
 * <pre>
 * 0 "RFH "  4 Version (2)  8 StrucLength  12 Encoding  16 CCSID  20 Format c8  28 Flags
 * 32 CCSID of the folders  36 for each folder: a length, and XML padded with blanks to a multiple of 4
 * </pre>
 *
 * <p>A property's path is its folder and its name, as in {@code usr.colour} or {@code jms.Dst}.
 */
public final class Rfh2 {
    /** The format that announces the header. */
    public static final String FORMAT = "MQHRF2";
    /** The most that the headers of one message may take together. */
    public static final int MAX_LENGTH = 1 << 20;

    private static final int FIXED = 36;
    private static final int MAX_DEPTH = 16;
    private static final int MAX_PREFIX = 255;
    private static final Set<String> KNOWN_FOLDERS =
            Set.of("usr", "jms", "mcd", "mq_usr", "mqext", "mqps", "mqtt", "ibm", "sib", "sib_usr", "sib_context");

    private final Map<String, StringBuilder> folders = new LinkedHashMap<>();

    /** Reports whether a folder holds properties without saying so. */
    public static boolean isKnownFolder(String folder) {
        return KNOWN_FOLDERS.contains(folder);
    }

    /** Adds a property. Folders and their properties are written in the order in which they are added. */
    public void add(String folder, String name, Object value) {
        StringBuilder text = folders.computeIfAbsent(folder, key -> new StringBuilder(128).append('<').append(key)
                .append(isKnownFolder(key) ? ">" : " content='properties'>"));
        Markup.finishElement(text.append('<').append(name), name, value, '\'');
    }

    /** Adds a value, unless it is null, as text with no type. That is how JMS writes its own fields. */
    public void addField(String folder, String name, Object value) {
        if (value != null) {
            add(folder, name, value.toString());
        }
    }

    /** Returns the body with this header in front, or the body itself if nothing has been added. */
    public byte[] wrap(Descriptor md, byte[] body) throws FormatException {
        if (folders.isEmpty()) {
            return body;
        }
        List<byte[]> texts = new ArrayList<>(folders.size());
        long length = FIXED;
        for (Map.Entry<String, StringBuilder> folder : folders.entrySet()) {
            byte[] text = (folder.getValue() + "</" + folder.getKey() + ">").getBytes(UTF_8);
            texts.add(text);
            length += 4 + padded(text.length);
        }
        if (length > MAX_LENGTH) {
            throw new FormatException("the properties take " + length + " bytes and the limit is " + MAX_LENGTH
                    + ": move data to the body");
        }
        Fields out = new Fields((int) length + body.length);
        out.text("RFH", 4).number(2).number((int) length).content(md).number(0).number(Ccsid.UTF8);
        for (byte[] text : texts) {
            out.number(padded(text.length)).padded(text, padded(text.length));
        }
        return out.finish(md, FORMAT, body);
    }

    private static int padded(int length) {
        return length + 3 & ~3;
    }

    /**
     * Reads the headers at the start of the data, and returns their properties by path. The buffer is left at the
     * body, which the descriptor then describes. After an exception both are in no particular state.
     */
    public static Map<String, Object> take(Descriptor md, ByteBuffer data) throws FormatException {
        Map<String, Object> properties = new LinkedHashMap<>();
        while (FORMAT.equals(md.format)) {
            int start = data.order(Ccsid.order(md.encoding)).position();
            if (data.remaining() < FIXED || !"RFH".equals(field(data, start, 4)) || data.getInt(start + 4) != 2) {
                throw new FormatException("the data does not start with an MQRFH2");
            }
            int length = data.getInt(start + 8);
            if (length < FIXED || length > data.remaining() || length > MAX_LENGTH - start) {
                throw new FormatException("the MQRFH2 claims " + length + " bytes");
            }
            readFolders(data.duplicate().order(data.order()).position(start + FIXED).limit(start + length),
                    data.getInt(start + 32), md.encoding, properties);
            int ccsid = data.getInt(start + 16);
            md.ccsid = ccsid > 0 ? ccsid : md.ccsid;
            md.encoding = data.getInt(start + 12);
            md.format = field(data, start + 20, 8);
            data.position(start + length);
        }
        return properties;
    }

    /** Reads a name in ASCII or in EBCDIC, whose code pages all write the characters of names alike. */
    private static String field(ByteBuffer data, int offset, int width) throws FormatException {
        boolean ebcdic = data.get(data.position()) < 0;
        return Ccsid.decode(data.duplicate().position(offset).limit(offset + width), ebcdic ? 500 : Ccsid.UTF8, 0)
                .trim();
    }

    private static void readFolders(ByteBuffer in, int ccsid, int encoding, Map<String, Object> into)
            throws FormatException {
        while (in.remaining() >= 4) {
            int length = in.getInt();
            if (length < 0 || length > in.remaining()) {
                throw new FormatException("a folder of the MQRFH2 claims " + length + " bytes");
            }
            String text = Ccsid.decode(in.duplicate().limit(in.position() + length), ccsid, encoding);
            in.position(in.position() + length);
            if (text.indexOf('<') < 0) {
                continue;
            }
            Markup folder = new Markup(text);
            folder.next();
            if (isKnownFolder(folder.name()) || "properties".equals(folder.attribute("content"))) {
                readElement(folder, folder.name(), 1, into);
            }
        }
    }

    /** Reads the element whose opening tag is the current one. Of two values with one path, the first counts. */
    private static void readElement(Markup in, String path, int depth, Map<String, Object> into)
            throws FormatException {
        if (depth > MAX_DEPTH || path.lastIndexOf('.') > MAX_PREFIX) {
            throw new FormatException("a property's name is too long");
        }
        String name = in.name();
        String type = in.attribute("dt");
        boolean isNull = in.isNull();
        boolean isLeaf = depth > 1;
        String text = "";
        if (!in.isEmpty()) {
            for (in.next(); !in.isClosing(); in.next()) {
                isLeaf = false;
                readElement(in, path + "." + in.name(), depth + 1, into);
            }
            if (!name.equals(in.name())) {
                throw Markup.notClosed();
            }
            text = in.textBefore();
        }
        if (isLeaf && !into.containsKey(path)) {
            into.put(path, isNull ? null : Values.parse(type, text));
        }
    }
}
