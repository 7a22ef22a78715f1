package servercmd

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/troika-mq/troika/cmd/internal/cli"
	"github.com/troika-mq/troika/internal/catalog"
	"github.com/troika-mq/troika/internal/control"
	"github.com/troika-mq/troika/internal/layout"
	"github.com/troika-mq/troika/internal/mqsc"
)

// resetDefaults is strmqm -c: it starts the queue manager, defines its default objects anew, and ends it.
func resetDefaults(ctx context.Context, call *cli.Call, qm layout.QueueManager, say func(string, ...any)) error {
	if control.Inspect(ctx, qm).Instance != "" {
		return exitf(exitBadParameter, "-c needs the queue manager to itself, and '%s' is a Native HA group. Make a scratch queue manager, "+
			"and pass the output of \"dmpmqcfg -a -x object -n 'SYSTEM.*'\" from it to runmqsc on the active instance.", qm.Name)
	}
	if _, err := launch(call, qm, false); err != nil {
		return err
	}
	say("Creating or replacing default objects for queue manager '%s'.\n", qm.Name)
	var created, replaced int
	var failures []error
	for _, o := range catalog.Defaults(qm.Name) {
		if o.Type() == catalog.QMgr || o.Type() == catalog.ChlAuth || o.Type() == catalog.AuthRec {
			continue
		}
		switch existed, err := redefine(ctx, qm, o); {
		case err != nil:
			failures = append(failures, fmt.Errorf("%s: %w", o.Name(), err))
		case existed:
			replaced++
		default:
			created++
		}
	}
	say("Default objects statistics : %d created. %d replaced. %d failed.\n", created, replaced, len(failures))
	status, err := control.RequestStop(ctx, qm, control.Stop{Urgency: control.Immediate})
	if err == nil {
		awaitEnd(ctx, qm, status.PID)
		say("Troika queue manager '%s' ended.\n", qm.Name)
	}
	if err := errors.Join(append(failures, err)...); err != nil {
		return cli.Exit(exitUnexpected, err)
	}
	return nil
}

func redefine(ctx context.Context, qm layout.QueueManager, o *catalog.Object) (existed bool, _ error) {
	family := o.Type().Family()
	if o.Type() == catalog.ClntConn {
		family = catalog.Channels
	}
	_, err := runMQSC(ctx, qm, "DISPLAY "+string(family)+"("+mqsc.Quote(o.Name())+")")
	existed = err == nil
	_, err = runMQSC(ctx, qm, strings.TrimSpace(mqsc.NewDefinition(o, nil, true).OneLine()))
	return existed, err
}
