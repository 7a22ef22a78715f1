package io.github.troikamq.channel.dial;

/** The member of a uniform cluster that an application is asked to move to. */
public final class Destination {
    public final String member;
    /** As {@code host(port)}. It is tried first if the application's own table has it, and otherwise never. */
    final String address;

    /** Takes what a MOVE says. */
    public Destination(String member, String address) {
        this.member = member;
        this.address = address;
    }
}
