package servercmd

import (
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"strings"

	"github.com/troika-mq/troika/cmd/internal/cli"
	"github.com/troika-mq/troika/installer"
	"github.com/troika-mq/troika/internal/config"
	"github.com/troika-mq/troika/internal/control"
	"github.com/troika-mq/troika/internal/layout"
)

var haReplace = cli.Command{
	Name:    "replace",
	Usage:   "--instance INSTANCE [--address HOST(PORT)] [QMGR]",
	Summary: "Prepare for a new host in place of a dead one.",
	Help: `It prints the commands for the new host, and nothing else on standard output. With --address, run it
on both surviving hosts: it changes qm.ini, and tells the running instance.`,
	Run: runHAReplace,
}

func runHAReplace(ctx context.Context, call *cli.Call) error {
	name := call.Flags.String("instance", "", "the `INSTANCE` whose host is dead")
	address := call.Flags.String("address", "", "its new ReplicationAddress, as `HOST(PORT)`; the port may stay as it is")
	qm, settings, err := parseWithSettings(call)
	if err != nil {
		return err
	}
	member, err := memberToReplace(call, settings.NativeHA, *name)
	if err != nil {
		return err
	}
	if call.Given("address") {
		if member.Address, err = member.NewAddress(*address); err != nil {
			return call.Usagef("--address %v", err)
		}
		if err := settings.NativeHA.CheckProtection(); err != nil {
			return jobFailure(qm, "was not changed", err)
		}
	}
	if err := moveMember(ctx, qm, *member); err != nil {
		return jobFailure(qm, "was not changed", err)
	}
	fmt.Fprintf(call.Stderr, "This host looks for instance '%s' at %s.\n",
		member.Name, config.FormatAddress(member.Address))
	if call.Given("address") {
		fmt.Fprintln(call.Stderr,
			"Run the same command on the other surviving host, and give clients the new host's address.")
	}
	call.Printf("%s", newHostScript(qm, settings, member.Name))
	return nil
}

func memberToReplace(call *cli.Call, group *config.NativeHA, name string) (*config.Member, error) {
	if group == nil {
		return nil, exitf(exitRefused, "A single instance has no host to replace: restore a backup on the new one.")
	}
	var others []string
	for n, member := range group.Members {
		if member.Name == group.Local.Name {
			continue
		}
		if member.Name == name {
			return &group.Members[n], nil
		}
		others = append(others, member.Name)
	}
	slices.Sort(others)
	return nil, call.Usagef("--instance must name one of the other two instances, %s", strings.Join(others, " or "))
}

// moveMember asks first, so that qm.ini never holds an address that the running instance refuses.
func moveMember(ctx context.Context, qm layout.QueueManager, member config.Member) error {
	tell := func(check bool) error {
		_, err := request(ctx, qm,
			control.Job{Task: control.Replace, Check: check, Instance: member.Name, Address: member.Address})
		if errors.Is(err, control.ErrNotRunning) {
			return nil
		}
		return err
	}
	if err := tell(true); err != nil {
		return err
	}
	if err := installer.MoveMember(qm, member.Name, member.Address); err != nil {
		return err
	}
	return tell(false)
}

// newHostScript returns shell commands. No valid name or address holds a quote.
func newHostScript(qm layout.QueueManager, settings *config.QueueManager, instance string) string {
	var text strings.Builder
	log := settings.Log
	fmt.Fprintf(&text, "# Run this on the new host of instance %s, which then copies the queue manager from the others.\n",
		instance)
	// Without -z, crtmqm would ask for the stanzas that the next command adds.
	fmt.Fprintf(&text, "crtmqm -z -lr '%s' -lf %d -lp %d -ls %d",
		instance, log.FilePages, log.PrimaryFiles, log.SecondaryFiles)
	if _, port, err := net.SplitHostPort(settings.ListenAddress); err == nil {
		fmt.Fprintf(&text, " -p %s", port)
	}
	fmt.Fprintf(&text, " '%s' &&\ncat >> \"${%s:-%s}\"'/qmgrs/%s/qm.ini' <<'END' &&\n",
		qm.Name, layout.RootVariable, layout.DefaultRoot, qm.Directory)
	for _, m := range settings.NativeHA.Members {
		fmt.Fprintf(&text, "NativeHAInstance:\n   Name=%s\n   ReplicationAddress=%s\n",
			m.Name, config.FormatAddress(m.Address))
	}
	if timeout := settings.NativeHA.HeartbeatTimeout; timeout != 0 {
		fmt.Fprintf(&text, "NativeHALocalInstance:\n   HeartbeatTimeout=%d\n", timeout.Milliseconds())
	}
	if settings.NativeHA.NullCipher {
		text.WriteString("NativeHALocalInstance:\n   CipherSpec=NULL\n")
	}
	text.WriteString("END\n")
	if settings.NativeHA.TLS != nil {
		text.WriteString("echo 'This group has TLS: give the instance a certificate, " +
			"and name it as KeyRepository in NativeHALocalInstance.' &&\n")
	}
	fmt.Fprintf(&text, "echo 'Add any other settings of the old host to qm.ini, then run: strmqm %s'\n", qm.Name)
	return text.String()
}

// parseWithSettings is parseQueueManager for a command that goes on to change qm.ini as its owner.
func parseWithSettings(call *cli.Call) (qm layout.QueueManager, settings *config.QueueManager, err error) {
	if qm, err = parseQueueManager(call); err != nil {
		return qm, nil, err
	}
	if err = installer.BecomeOwner(qm.Root); err == nil {
		settings, err = config.ReadQueueManager(qm.Ini())
	}
	if err != nil {
		return qm, nil, failure(err)
	}
	return qm, settings, nil
}

var haReaddress = cli.Command{
	Name:    "readdress",
	Usage:   "--instance INSTANCE --address HOST(PORT) [QMGR]",
	Summary: "Give an instance that keeps its disk another ReplicationAddress.",
	Help:    "End that instance, run this on all three hosts, and start it again. The other two go on working.",
	Run:     runHAReaddress,
}

func runHAReaddress(ctx context.Context, call *cli.Call) error {
	name := call.Flags.String("instance", "", "the `INSTANCE` that moves")
	address := call.Flags.String("address", "", "its new ReplicationAddress, as `HOST(PORT)`; the port may stay as it is")
	qm, settings, err := parseWithSettings(call)
	if err != nil {
		return err
	}
	group := settings.NativeHA
	if group == nil {
		return exitf(exitRefused, "A single instance has no ReplicationAddress.")
	}
	at := slices.IndexFunc(group.Members, func(m config.Member) bool { return m.Name == *name })
	if at < 0 {
		return call.Usagef("--instance must name one of the NativeHAInstance stanzas")
	}
	member := group.Members[at]
	if member.Address, err = member.NewAddress(*address); err != nil {
		return call.Usagef("--address %v", err)
	}
	if member.Name == group.Local.Name && !control.Inspect(ctx, qm).State.Ended() {
		return exitf(exitRefused, "Queue manager '%s' was not changed: instance %q is running: end it first.",
			qm.Name, member.Name)
	}
	if err := moveMember(ctx, qm, member); err != nil {
		return jobFailure(qm, "was not changed", err)
	}
	call.Printf("This host has instance '%s' at %s.\n", member.Name, config.FormatAddress(member.Address))
	return nil
}
