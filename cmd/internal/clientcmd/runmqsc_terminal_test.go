package clientcmd

import (
	"fmt"
	"io"
	"os"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/troika-mq/troika/cmd/internal/cli"
)

// openTerminal returns both ends of a new pseudo-terminal.
func openTerminal(t *testing.T) (user, program *os.File) {
	fd, err := unix.Open("/dev/ptmx", unix.O_RDWR|unix.O_NOCTTY|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
	if err != nil {
		t.Fatal(err)
	}
	user = os.NewFile(uintptr(fd), "ptmx")
	t.Cleanup(func() { user.Close() })
	if err := unix.IoctlSetPointerInt(fd, unix.TIOCSPTLCK, 0); err != nil {
		t.Fatal(err)
	}
	number, err := unix.IoctlGetUint32(fd, unix.TIOCGPTN)
	if err != nil {
		t.Fatal(err)
	}
	if program, err = os.OpenFile(fmt.Sprintf("/dev/pts/%d", number), os.O_RDWR|unix.O_NOCTTY, 0); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { program.Close() })
	return user, program
}

func TestRunmqscAtATerminal(t *testing.T) {
	user, program := openTerminal(t)
	exit := make(chan int, 1)
	go func() {
		exit <- runmqsc.Execute(t.Context(),
			&cli.Call{Args: []string{"-v"}, Stdin: program, Stdout: program, Stderr: program})
	}()
	if err := user.SetDeadline(time.Now().Add(time.Minute)); err != nil {
		t.Fatal(err)
	}
	const up = "\x1b[A"
	for _, step := range []struct{ keys, want string }{
		{"", "MQSC> "},
		{"de\t", "DEFINE  DELETE"},
		{"f\tql\ta) clchn\tc)\r", "CLCHNAME(C) is kept"},
		{"", "MQSC> "},
		{up + " +\r", "    > "},
		{"defpre\ta\t\r", "DEFPRESP(ASYNC) is kept"},
		{"", "MQSC> "},
		{strings.Repeat("define qlocal(pasted) +\r  replace\r", 30) + "end\r", "32 MQSC commands read."},
	} {
		if _, err := io.WriteString(user, step.keys); err != nil {
			t.Fatal(err)
		}
		for seen, next := "", make([]byte, 1); !strings.HasSuffix(seen, step.want); seen += string(next) {
			if _, err := user.Read(next); err != nil {
				t.Fatalf("after %q: want %q, got %q: %v", step.keys, step.want, seen, err)
			}
		}
	}
	if code := <-exit; code != 0 {
		t.Errorf("exit code %d", code)
	}
}
