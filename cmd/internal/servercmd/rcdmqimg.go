package servercmd

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/troika-mq/troika/cmd/internal/cli"
	"github.com/troika-mq/troika/internal/control"
)

var rcdmqimg = cli.Command{
	Name:      "rcdmqimg",
	Usage:     "[-m QMGR] -t TYPE [-l] [-z] [NAME]",
	Summary:   "Record a media image, so that a restart replays no earlier log.",
	UsageCode: exitBadArguments,
	Help:      `One image covers every object of this host's instance. The usual form is: rcdmqimg -m QM1 -t all '*'`,
	Run:       runRcdmqimg,
}

// imageTypes maps the spellings of -t to the catalog's type or family. The blank one needs no NAME.
var imageTypes = map[string]string{
	"all": "", "*": "", "qmgr": "", "catalog": "", "ctlg": "", "syncfile": "",
	"queue": "QUEUE", "q": "QUEUE", "qlocal": "QLOCAL", "ql": "QLOCAL", "qalias": "QALIAS", "qa": "QALIAS",
	"qremote": "QREMOTE", "qr": "QREMOTE", "qmodel": "QMODEL", "qm": "QMODEL",
	"channel": "CHANNEL", "chl": "CHANNEL", "clntconn": "CLNTCONN", "clcn": "CLNTCONN",
	"listener": "LISTENER", "lstr": "LISTENER", "namelist": "NAMELIST", "nl": "NAMELIST",
	"process": "PROCESS", "prcs": "PROCESS", "service": "SERVICE", "srvc": "SERVICE",
	"topic": "TOPIC", "top": "TOPIC", "authinfo": "AUTHINFO", "comminfo": "COMMINFO",
}

func runRcdmqimg(ctx context.Context, call *cli.Call) error {
	names := queueManagerFlag(call)
	kind := call.Flags.String("t", "", "the objects' `TYPE`, such as all, qlocal or channel")
	list := call.Flags.Bool("l", false, "name the oldest extents that are still needed")
	say := quietFlag(call)
	operands, err := call.Parse(0, 1)
	if err != nil {
		return err
	}
	job := control.Job{Task: control.Image}
	switch t, known := imageTypes[strings.ToLower(*kind)]; {
	case !known:
		return call.Usagef("-t must be one of %s", strings.Join(slices.Sorted(maps.Keys(imageTypes)), " "))
	case t != "" && len(operands) == 0:
		return call.Usagef("-t %s needs a NAME, which may end in *", *kind)
	case t != "":
		job.Type, job.Name = t, operands[0]
	}
	qm, err := findQueueManager(*names)
	if err != nil {
		return err
	}
	status, err := request(ctx, qm, job)
	if err != nil {
		return jobFailure(qm, "has no new media image", err)
	}
	say("Media image for queue manager '%s' recorded.\n", qm.Name)
	if *list {
		call.Printf("AMQ7467I: The oldest log file required to start queue manager %s is %s.\n",
			qm.Name, control.ExtentName(status.Log.RestartExtent))
		call.Printf("AMQ7468I: The oldest log file required to perform media recovery of queue manager %s is %s.\n",
			qm.Name, control.ExtentName(status.Log.FirstExtent))
	}
	return nil
}
