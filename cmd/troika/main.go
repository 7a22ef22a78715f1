// Troika is the queue manager and every command. It answers to the name it is called by, so a link
// named crtmqm does what "troika crtmqm" does.
package main

import (
	"os"

	"github.com/troika-mq/troika/cmd/internal/cli"
	"github.com/troika-mq/troika/cmd/internal/clientcmd"
	"github.com/troika-mq/troika/cmd/internal/servercmd"
)

func main() {
	os.Exit(cli.Main("troika", append(servercmd.Commands(), clientcmd.Commands()...)))
}
