package clientcmd

import (
	"os"
	"strings"

	"github.com/troika-mq/troika/client"
	"github.com/troika-mq/troika/cmd/internal/cli"
)

const userFlagHelp = "connect as `USER`, whose password is asked for or is the first line of standard input"

// A login is who a command connects as. Without a user, it is whoever runs it.
type login struct{ user, password string }

// readLogin reads the password of a user, if one is named. It comes before any other input.
func readLogin(call *cli.Call, user string) (l login, err error) {
	if l.user = user; user != "" {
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
