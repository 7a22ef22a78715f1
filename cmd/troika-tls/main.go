// Troika-tls makes and keeps the certificates of queue managers and their clients.
package main

import (
	"os"

	"github.com/troika-mq/troika/cmd/internal/cli"
	"github.com/troika-mq/troika/cmd/internal/tlscmd"
)

func main() {
	os.Exit(cli.Main("troika-tls", tlscmd.Commands()))
}
