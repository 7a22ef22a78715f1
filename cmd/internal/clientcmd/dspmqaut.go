package clientcmd

import (
	"context"
	"slices"
	"strings"

	"github.com/troika-mq/troika/cmd/internal/cli"
	"github.com/troika-mq/troika/internal/mqsc"
)

var dspmqaut = cli.Command{
	Name:      "dspmqaut",
	Usage:     "[-m QMGR] -t TYPE [-n NAME] -p USER|-g GROUP",
	Summary:   "Show what a user or group may do with an object.",
	UsageCode: autBadArguments,
	Help: "A user's authority includes that of its groups in \"troika user\", " +
		"and not that of its groups on this host.",
	Run: runDspmqaut,
}

// shownAuthorities are in the order in which scripts find them.
var shownAuthorities = strings.Fields("get browse put inq set connect altusr crt dlt chg dsp passid passall setid " +
	"setall clr ctrl ctrlx pub sub resume system")

func runDspmqaut(ctx context.Context, call *cli.Call) error {
	s, err := parseAutSubject(call)
	if err != nil {
		return err
	}
	entities := slices.Concat(s.users, s.groups)
	if len(entities) > 1 {
		return call.Usagef("give one -p or one -g")
	}
	result, err := s.run(ctx, "DISPLAY ENTAUTH "+s.parameters("OBJNAME"))
	if err != nil {
		return err
	}
	for _, shown := range result.Objects {
		call.Printf("Entity %s has the following authorizations for object %s:\n",
			mqsc.Printable(entities[0]), mqsc.Printable(strings.Join(shown["OBJNAME"], "")))
		for _, authority := range shownAuthorities {
			if slices.Contains(shown["AUTHLIST"], strings.ToUpper(authority)) {
				call.Printf("\t%s\n", authority)
			}
		}
	}
	return nil
}
