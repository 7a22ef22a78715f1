package tlscmd

import (
	"errors"
	"fmt"
	"os"

	"github.com/troika-mq/troika/cmd/internal/cli"
	"github.com/troika-mq/troika/internal/pki"
)

const passwordHelp = "The password of an encrypted file comes from MQKEYRPWD, or else the terminal or a line of standard input."

// withPassword opens a file, and asks for a password only if it needs one.
func withPassword[T any](call *cli.Call, file string, open func(password string) (T, error)) (T, error) {
	given := os.Getenv("MQKEYRPWD")
	content, err := open(given)
	if errors.Is(err, pki.ErrPassword) && given == "" {
		if typed, unread := call.ReadPassword("Password of " + file + ": "); unread == nil {
			content, err = open(typed)
		}
	}
	if errors.Is(err, pki.ErrPassword) {
		err = fmt.Errorf("%w: give it in MQKEYRPWD or on standard input", err)
	}
	return content, err
}
