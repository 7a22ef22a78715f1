// Package tlscmd holds the commands of troika-tls.
//
// Invariants:
//   - A file with a private key is closed to other users from its first byte.
//   - A file is replaced in one step, and a command that fails has changed no repository.
//   - No password is taken from the command line, and no authority's key enters a repository.
package tlscmd

import "github.com/troika-mq/troika/cmd/internal/cli"

const repositoryHelp = `REPOSITORY is a path as SSLKEYR, KeyRepository and MQSSLKEYR take it. ` +
	`The file is REPOSITORY.pem.`

// Commands returns the commands in the order of their help.
func Commands() []cli.Command {
	return []cli.Command{authority, group, issue, renew, request, importFiles, remove, revoke, show}
}
