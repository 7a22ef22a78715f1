package servercmd

import "github.com/troika-mq/troika/cmd/internal/cli"

// jobCommand returns a verb with jobs, which exits as MQ's control commands do on a bad argument.
func jobCommand(name, summary string, jobs []cli.Command) cli.Command {
	return cli.Jobs(name, summary, exitBadParameter, jobs)
}
