package clientcmd

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"strings"

	"github.com/troika-mq/troika/client"
	"github.com/troika-mq/troika/cmd/internal/cli"
	"github.com/troika-mq/troika/internal/mqsc"
)

// A tool is a command that reaches its queue manager on this host or, if remote, as a client.
type tool struct {
	name   string
	remote bool
	// longRunning has it wait for an active instance for as long as that takes. Other tools end when the
	// connection is lost, since a browse would start again from the head of the queue.
	longRunning bool
	login       login
}

func (t tool) connect(ctx context.Context, call *cli.Call, queueManager string) (*client.Conn, error) {
	options := client.Options{Local: !t.remote, AppName: t.name, Reconnect: client.ReconnectOff}
	if t.longRunning {
		options.Reconnect, options.ReconnectTimeout = client.ReconnectSame, math.MaxInt64
		options.OnEvent = func(e client.Event) {
			if e.Kind == client.Reconnecting && e.Attempt == 1 {
				say(call, "The connection is lost; waiting for an active instance.")
			} else if e.Kind == client.Reconnected {
				say(call, "Connected again, to %s.", e.Address)
			}
		}
	}
	return client.Connect(ctx, queueManager, t.login.into(options))
}

// say prints a line in which nothing that came from a message can act on a terminal.
func say(call *cli.Call, format string, args ...any) {
	call.Printf("%s\n", mqsc.Printable(fmt.Sprintf(format, args...)))
}

// endedByQueueManager reports whether a long-running tool's error is the queue manager's orderly end.
func endedByQueueManager(err error) bool {
	return errors.Is(err, client.ErrQuiescing) || errors.Is(err, client.ErrStopping)
}

const userFlagHelp = "connect as `USER`, whose password is asked for or is the first line of standard input"

// A login is who a command connects as. Without a user, it is whoever runs it.
type login struct{ user, password string }

// readLogin reads the password of a user, if one is named. It comes before any other input.
func readLogin(call *cli.Call, user string) (l login, err error) {
	l.user = user
	if user != "" {
		l.password, err = call.ReadPassword("Enter password: ")
	}
	return l, err
}

// sampleLogin is readLogin for the user in MQSAMP_USER_ID.
func sampleLogin(call *cli.Call) (login, error) {
	return readLogin(call, strings.TrimSpace(os.Getenv("MQSAMP_USER_ID")))
}

func (l login) into(options client.Options) client.Options {
	options.User, options.Password = l.user, l.password
	return options
}
