package io.github.troikamq.header;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;

/** The bodies of map and stream messages, such as {@code <map><elt name="size" dt="i4">3</elt></map>}. */
public final class Elements {
    private Elements() {
    }

    /** Returns the text of a map. */
    public static String writeMap(Map<String, Object> map) {
        StringBuilder out = new StringBuilder("<map>");
        map.forEach((name, value) -> {
            StringBuilder escaped = new StringBuilder();
            Markup.escape(escaped, name);
            out.append("<elt name=\"").append(escaped.toString().replace("\"", "&quot;")).append('"');
            Markup.finishElement(out, "elt", value, '"');
        });
        return out.append("</map>").toString();
    }

    /** Returns the text of a stream. */
    public static String writeStream(List<Object> values) {
        StringBuilder out = new StringBuilder("<stream>");
        for (Object value : values) {
            Markup.finishElement(out.append("<elt"), "elt", value, '"');
        }
        return out.append("</stream>").toString();
    }

    /** Reads a map, also one whose tags are its names. */
    public static Map<String, Object> readMap(String text) throws FormatException {
        Map<String, Object> map = new LinkedHashMap<>();
        read("map", text, map::put);
        return map;
    }

    /** Reads a stream. */
    public static List<Object> readStream(String text) throws FormatException {
        List<Object> values = new ArrayList<>();
        read("stream", text, (name, value) -> values.add(value));
        return values;
    }

    private static void read(String root, String text, BiConsumer<String, Object> into) throws FormatException {
        Markup in = new Markup(text);
        do {
            in.next();
        } while (in.name().startsWith("?"));
        if (!root.equals(in.name()) || in.isClosing()) {
            throw new FormatException("the body is not a <" + root + ">");
        }
        if (in.isEmpty()) {
            return;
        }
        for (in.next(); !in.isClosing(); in.next()) {
            String name = in.attribute("name") == null ? in.name() : in.attribute("name");
            String type = in.attribute("dt");
            boolean isNull = in.isNull();
            String value = "";
            if (!in.isEmpty()) {
                in.next();
                if (!in.isClosing()) {
                    throw Markup.notClosed();
                }
                value = in.textBefore();
            }
            into.accept(name, isNull ? null : Values.parse(type, value));
        }
    }
}
