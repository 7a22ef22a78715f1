package e2e

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/troika-mq/troika/internal/control"
	"github.com/troika-mq/troika/internal/layout"
	"github.com/troika-mq/troika/tests/rig"
	"github.com/troika-mq/troika/tests/rig/wait"
	"github.com/troika-mq/troika/tools/localgroup"
)

var commands = map[string]func(*testscript.TestScript, bool, []string){
	"append":    plain(appendLines),
	"await":     plain(await),
	"exits":     plain(exits),
	"garbage":   plain(garbage),
	"group":     plain(group),
	"listening": listening,
	"mqsc":      plain(mqsc),
	"on":        plain(on),
	"ports":     plain(ports),
	"replace":   plain(replace),
	"signal":    plain(signal),
}

// plain makes a command that cannot be negated.
func plain(run func(*testscript.TestScript, []string)) func(*testscript.TestScript, bool, []string) {
	return func(ts *testscript.TestScript, negated bool, args []string) {
		if negated {
			ts.Fatalf("this command cannot be negated")
		}
		run(ts, args)
	}
}

// exits CODE PROGRAM ARGS... runs a program that must exit with that code.
func exits(ts *testscript.TestScript, args []string) {
	code := 0
	var exit *exec.ExitError
	if err := ts.Exec(args[1], args[2:]...); errors.As(err, &exit) {
		code = exit.ExitCode()
	} else {
		ts.Check(err)
	}
	if strconv.Itoa(code) != args[0] {
		ts.Fatalf("the exit code is %d, not %s", code, args[0])
	}
}

// await PATTERN PROGRAM ARGS... runs a program until its output matches.
func await(ts *testscript.TestScript, args []string) {
	pattern := regexp.MustCompile("(?m)" + args[0])
	wait.Until(ts, args[0], func() bool {
		return ts.Exec(args[1], args[2:]...) == nil && pattern.MatchString(ts.ReadFile("stdout"))
	})
}

// mqsc COMMAND... runs MQSC commands, which must succeed, on QM1.
func mqsc(ts *testscript.TestScript, args []string) {
	exits(ts, append([]string{"0", "sh", "-c", `printf '%s\n' "$@" | runmqsc QM1`, "-"}, args...))
}

// ports NAME... sets each variable to a free port.
func ports(ts *testscript.TestScript, names []string) {
	for _, name := range names {
		port, err := localgroup.ReservePort()
		ts.Check(err)
		ts.Defer(port.Release)
		ts.Setenv(name, strconv.Itoa(port.Number))
	}
}

// on HOST moves to that host's data root, and sets INI and ERRORS to the files of its QM1. The
// hosts "active" and "replica" are whichever has that role, once one has. A second argument names
// a variable that receives the host's name.
func on(ts *testscript.TestScript, args []string) {
	host := args[0]
	if state, ok := map[string]control.State{"active": control.Running, "replica": control.Replica}[host]; ok {
		wait.Until(ts, "an instance that is "+host, func() bool {
			for _, qm := range instances(ts.Getenv("WORK")) {
				if control.Inspect(context.Background(), qm).State == state {
					host = filepath.Base(string(qm.Root))
					return true
				}
			}
			return false
		})
	}
	ts.Setenv(layout.RootVariable, filepath.Join(ts.Getenv("WORK"), "hosts", host))
	ts.Setenv("INI", current(ts).Ini())
	ts.Setenv("ERRORS", current(ts).ErrorLog())
	if len(args) > 1 {
		ts.Setenv(args[1], host)
	}
}

func current(ts *testscript.TestScript) layout.QueueManager {
	qm, err := layout.Root(ts.Getenv(layout.RootVariable)).QueueManager("QM1")
	ts.Check(err)
	return qm
}

// group creates QM1 on the hosts a, b and c, with client ports $PORT_a and so on, replication ports
// $REPL_a and so on, and MQSERVER set for all three. Its heartbeat timeout suits a busy machine.
func group(ts *testscript.TestScript, _ []string) {
	hosts := []string{"a", "b", "c"}
	var stanzas, connName []string
	for _, host := range hosts {
		ports(ts, []string{"PORT_" + host, "REPL_" + host})
		stanzas = append(stanzas, "NativeHAInstance:", "Name="+host,
			"ReplicationAddress=127.0.0.1("+ts.Getenv("REPL_"+host)+")")
		connName = append(connName, "127.0.0.1("+ts.Getenv("PORT_"+host)+")")
	}
	stanzas = append(stanzas, "InstanceListener:", "IPAddress=127.0.0.1", "NativeHALocalInstance:",
		"HeartbeatTimeout=1500")
	for _, host := range hosts {
		on(ts, []string{host})
		exits(ts, []string{"0", "crtmqm", "-lr", host, "-lf", "64", "-p", ts.Getenv("PORT_" + host), "QM1"})
		appendLines(ts, append([]string{ts.Getenv("INI")}, stanzas...))
	}
	ts.Setenv("MQSERVER", "APP/TCP/"+strings.Join(connName, ","))
}

// append FILE LINE... adds lines to a file.
func appendLines(ts *testscript.TestScript, args []string) {
	text := ts.ReadFile(args[0]) + strings.Join(args[1:], "\n") + "\n"
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), []byte(text), 0o600))
}

// replace FILE OLD NEW changes the first OLD in a file.
func replace(ts *testscript.TestScript, args []string) {
	before, after, found := strings.Cut(ts.ReadFile(args[0]), args[1])
	if !found {
		ts.Fatalf("%s does not hold %s", args[0], args[1])
	}
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), []byte(before+args[2]+after), 0o600))
}

// signal KILL|TERM|STOP|CONT signals this host's QM1, and waits for the first three to take effect.
func signal(ts *testscript.TestScript, args []string) {
	qm, variable := current(ts), "PID"+ts.Getenv(layout.RootVariable)
	if args[0] != "CONT" {
		ts.Setenv(variable, strconv.Itoa(control.Inspect(context.Background(), qm).PID))
	}
	pid, _ := strconv.Atoi(ts.Getenv(variable))
	number, ok := map[string]syscall.Signal{"KILL": syscall.SIGKILL, "TERM": syscall.SIGTERM, "STOP": syscall.SIGSTOP,
		"CONT": syscall.SIGCONT}[args[0]]
	if !ok || pid <= 0 {
		ts.Fatalf("cannot send %s to process %d", args[0], pid)
	}
	ts.Check(syscall.Kill(pid, number))
	switch args[0] {
	case "KILL", "TERM":
		wait.Until(ts, "the instance to end", func() bool { return control.Inspect(context.Background(), qm).State.Ended() })
	case "STOP":
		localgroup.AwaitFrozen(pid)
	}
}

// [!] listening PORT checks whether a loopback port is open.
func listening(ts *testscript.TestScript, negated bool, args []string) {
	conn, err := net.Dial("tcp", "127.0.0.1:"+args[0])
	if err == nil {
		conn.Close()
	}
	if (err != nil) != negated {
		ts.Fatalf("connecting gave: %v", err)
	}
}

// garbage PORT|SOCKET... sends nonsense to each, and expects the other end to hang up.
func garbage(ts *testscript.TestScript, targets []string) {
	noise := make([]byte, 64<<10)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
	for _, target := range targets {
		for _, payload := range []string{"", "\x00", "GET / HTTP/1.1\r\n\r\n", "TSH \xff\xff\xff\xff",
			strings.Repeat("\xff", 4096), string(noise)} {
			ts.Check(sendGarbage(target, payload))
		}
	}
}

func sendGarbage(target, payload string) (err error) {
	var conn net.Conn
	if filepath.IsAbs(target) {
		conn, err = layout.Dial(context.Background(), target)
	} else {
		conn, err = net.Dial("tcp", "127.0.0.1:"+target)
	}
	if err != nil {
		return err
	}
	defer conn.Close()
	// The other end may hang up at any point, so only its failure to do so is an error.
	_ = conn.SetDeadline(time.Now().Add(rig.Patience))
	_, _ = io.WriteString(conn, payload)
	_ = conn.(interface{ CloseWrite() error }).CloseWrite()
	if _, err := io.Copy(io.Discard, conn); errors.Is(err, os.ErrDeadlineExceeded) {
		return fmt.Errorf("%s kept a connection that sent %.20q", target, payload)
	}
	return nil
}
