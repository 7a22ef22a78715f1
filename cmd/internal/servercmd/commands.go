// Package servercmd holds the commands that act on the queue managers of their own host, a file
// each: flags in, a call, text out.
package servercmd

import "github.com/troika-mq/troika/cmd/internal/cli"

// Commands lists the server-side commands in the order of the help text.
func Commands() []cli.Command {
	return []cli.Command{
		run, statusCommand, haCommand, userCommand, unitCommand, doctorCommand, diagCommand, formatCommand,
		verify, backup, salvage, scheduledBackup, restore, release,
		demo, bench,
		crtmqm, strmqm, endmqm, dltmqm, dspmq, dspmqinf, addmqinf, rmvmqinf,
		amqmfsck, rcdmqimg, dspmqtrn, rsvmqtrn, crtmqdir, runmqlsr, endmqlsr, runmqchl, amqsstop,
		strmqcsv, endmqcsv, dspmqcsv,
		chkmqstarted, chkmqhealthy, chkmqready,
	}
}
