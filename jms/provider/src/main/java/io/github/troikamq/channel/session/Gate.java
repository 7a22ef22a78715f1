package io.github.troikamq.channel.session;

/** Where one connection's calls wait while a move is looking for a boundary. */
final class Gate {
    private final Connection connection;
    private final Dispatcher dispatcher;
    private final boolean ignoresTransactions;
    /** Null unless a move is waiting. */
    private Boundary boundary;

    Gate(Connection connection) {
        this.connection = connection;
        dispatcher = connection.dispatcher;
        ignoresTransactions = connection.instance.dialer.settings.ignoreTransactions;
    }

    /** Makes calls check a boundary before they start, or none, and wakes those that are held. It takes the monitor. */
    void watch(Boundary watched) {
        synchronized (dispatcher) {
            boundary = watched;
            review();
            dispatcher.notifyAll();
        }
    }

    /** Reports whether a call that leaves work in hand may start. If not, it pauses and asks again. */
    boolean mayBegin(Boundary.Ticket ticket) {
        return admit(ticket, Boundary.Load.WORK);
    }

    /** Does the same for the start of an XA branch. */
    boolean mayBeginBranch(Boundary.Ticket ticket) {
        return admit(ticket, Boundary.Load.BRANCH);
    }

    private boolean admit(Boundary.Ticket ticket, Boundary.Load load) {
        if (boundary == null) {
            return true;
        }
        boolean inHand = hasWorkInHand();
        boundary.note(connection, load(inHand));
        return boundary.admit(connection, ticket, connection.xa.hasBranches() ? Boundary.Load.BRANCH : load, inHand,
                connection.unit.state == Unit.State.OPEN || connection.unit.branch != null);
    }

    /** Tells a move that is waiting whether the connection is at a boundary. */
    void review() {
        if (boundary == null) {
            return;
        }
        boolean inHand = hasWorkInHand();
        if (boundary.note(connection, load(inHand)) && !inHand && dispatcher.current != null) {
            dispatcher.current.cancelWaits(call -> call.startsWork); // a get that waits may bring work at any time
        }
    }

    private Boundary.Load load(boolean inHand) {
        if (dispatcher.ended != null) {
            return Boundary.Load.NOTHING;
        }
        if (connection.xa.hasBranches()) {
            return Boundary.Load.BRANCH;
        }
        return inHand || !ignoresTransactions && dispatcher.current.startingWork > 0 ? Boundary.Load.WORK
                : Boundary.Load.NOTHING;
    }

    /** Reports whether the program would notice a move. */
    private boolean hasWorkInHand() {
        if (dispatcher.ended != null) {
            return false;
        }
        if (dispatcher.current == null || dispatcher.current.leaving != null || connection.xa.hasBranches()) {
            return true;
        }
        return !ignoresTransactions && (connection.unit.state == Unit.State.OPEN
                || connection.consumptions.hasDeliveriesInHand() || connection.handles.isBrowsing());
    }
}
