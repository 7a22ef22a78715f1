// Troika-client holds the client-side commands alone, for hosts that run no queue manager.
package main

import (
	"os"

	"github.com/troika-mq/troika/cmd/internal/cli"
	"github.com/troika-mq/troika/cmd/internal/clientcmd"
)

func main() {
	os.Exit(cli.Main("troika-client", clientcmd.Commands()))
}
