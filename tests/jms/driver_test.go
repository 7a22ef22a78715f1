//go:build jms

package jms

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"strconv"
	"strings"
	"testing"

	"github.com/troika-mq/troika/internal/ledger"
	"github.com/troika-mq/troika/tests/rig"
)

// The codes that say that work was undone: MQRC_BACKED_OUT, XA_RBROLLBACK and XA_RBCOMMFAIL.
var undone = map[string]bool{"2003": true, "100": true, "101": true}

// A driver is a Java program that makes the JMS calls that it is told to. java/Driver.java lists them.
type driver struct {
	t       *testing.T
	calls   io.Writer
	answers *bufio.Reader
}

// drive starts a driver whose factory has the rig's channel, and the given properties, as names and values.
func drive(t *testing.T, properties ...string) *driver {
	cmd := command(t, java(t, "Driver")...)
	cmd.Stderr = t.Output()
	d := &driver{t, must(cmd.StdinPipe()), bufio.NewReader(must(cmd.StdoutPipe()))}
	check(t, cmd.Start())
	t.Cleanup(func() { _ = cmd.Wait() }) // the end of the test's context kills it
	d.set("channel", rig.Channel)
	d.set(properties...)
	return d
}

// drivePatiently starts a driver that a slow machine does not make reconnect.
func drivePatiently(t *testing.T, properties ...string) *driver {
	return drive(t, append(properties, "silenceLimit", fmt.Sprint(rig.Patience.Milliseconds()))...)
}

// connName turns host:port into host(port).
func connName(address string) string {
	host, port, _ := net.SplitHostPort(address)
	return host + "(" + port + ")"
}

func (d *driver) set(properties ...string) {
	d.t.Helper()
	for i := 0; i < len(properties); i += 2 {
		d.do("set", properties[i], properties[i+1])
	}
}

// try makes a call, and returns its result, or its error code and message.
func (d *driver) try(call ...string) (result, code string) {
	d.t.Helper()
	_, _ = fmt.Fprintln(d.calls, strings.Join(call, "\t")) // a failure shows in the answer
	answer, err := d.answers.ReadString('\n')
	if err != nil {
		d.t.Fatalf("%q has no answer: %v", call, err)
	}
	verdict, result, _ := strings.Cut(strings.TrimSuffix(answer, "\n"), " ")
	if verdict != "ok" {
		code, result, _ = strings.Cut(result, " ")
	}
	return result, code
}

// do makes a call that must succeed.
func (d *driver) do(call ...string) string {
	d.t.Helper()
	result, code := d.try(call...)
	if code != "" {
		d.t.Fatalf("%q fails with %s: %s", call, code, result)
	}
	return result
}

func (d *driver) expect(want string, call ...string) {
	d.t.Helper()
	if got := d.do(call...); got != want {
		d.t.Fatalf("%q gives %q, want %q", call, got, want)
	}
}

// refused makes a call that must fail with a code, and with a message that holds a text.
func (d *driver) refused(wantCode, text string, call ...string) {
	d.t.Helper()
	if message, code := d.try(call...); code != wantCode || !strings.Contains(message, text) {
		d.t.Errorf("%q gives %q %s, want %s and %q", call, code, message, wantCode, text)
	}
}

// open makes a connection with one session.
func (d *driver) open(mode string) {
	d.t.Helper()
	d.do("connect")
	d.do("session", mode)
}

// awaitProgress waits until the consumer of every load has had some more messages.
func (d *driver) awaitProgress() {
	d.t.Helper()
	want := must(strconv.Atoi(d.do("progress"))) + 10
	rig.Eventually(d.t, "every load makes progress", func() bool { return must(strconv.Atoi(d.do("progress"))) >= want })
}

// audit ends the loads, and returns the check of their ledger and the number of their exceptions. It fails the test if
// one of those leaves an outcome unknown.
func (d *driver) audit() (report ledger.Report, exceptions int) {
	d.t.Helper()
	var book ledger.Ledger
	for entry := range strings.SplitSeq(d.do("ledger"), "\t") {
		var kind, code string
		var m ledger.Message
		must(fmt.Sscan(entry, &kind, &m.Queue, &m.Producer, &m.Number, &code))
		outcome := ledger.Confirmed
		if code != "0" {
			outcome, exceptions = ledger.Undone, exceptions+1
		}
		switch {
		case code != "0" && !undone[code]:
			d.t.Fatalf("an outcome is unknown: %s", entry)
		case kind == "put":
			book.Put(m, outcome)
		case kind == "got":
			book.Got(m, outcome)
		}
	}
	report = book.Check()
	d.t.Logf("%d messages were confirmed, and there were %d exceptions", report.Confirmed, exceptions)
	return report, exceptions
}
