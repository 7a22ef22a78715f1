package io.github.troikamq.channel.ccdt;

import java.util.ArrayList;
import java.util.List;

/** A JSON value, and the line on which it starts. */
final class Node {
    enum Shape {
        ABSENT("null"), SCALAR("a single value"), LIST("a list in [ ]"), OBJECT("an object in { }");

        final String description;

        Shape(String description) {
            this.description = description;
        }
    }

    final Shape shape;
    /** A list's items, or an object's members, in order. */
    final List<Node> children = new ArrayList<>();
    int line;
    /** In its object. */
    String name = "";
    /** Of a scalar, whatever its JSON type. */
    String text = "";

    Node(Shape shape, int line) {
        this.shape = shape;
        this.line = line;
    }

    /** Returns a member, whatever the case of its name, or an absent node. */
    Node get(String member) {
        return children.stream().filter(child -> child.name.equalsIgnoreCase(member)).findFirst()
                .orElseGet(() -> new Node(Shape.ABSENT, line));
    }
}
