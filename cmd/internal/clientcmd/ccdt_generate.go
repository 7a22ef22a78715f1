package clientcmd

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/troika-mq/troika/cmd/internal/cli"
	"github.com/troika-mq/troika/internal/catalog"
	"github.com/troika-mq/troika/internal/ccdt"
	"github.com/troika-mq/troika/internal/config"
	"github.com/troika-mq/troika/internal/layout"
	"github.com/troika-mq/troika/internal/mq"
	"github.com/troika-mq/troika/internal/mqsc"
)

var ccdtGenerate = cli.Command{
	Name:    "generate",
	Usage:   "[FLAGS] {QMGR[:WEIGHT]=CONNAME... | --mqsc FILE}",
	Summary: "Write a JSON table with the settings that give high availability.",
	Help: `Each argument names a queue manager and all of its instances, as in ` +
		`'QM1=athos(1414),porthos(1414),aramis(1414)'.
Entries get a weight above 0, no affinity, reconnection and a short heartbeat.`,
	Run: runGenerate,
}

func runGenerate(_ context.Context, call *cli.Call) error {
	var security ccdt.TLS
	channel := call.Flags.String("channel", "", "the SVRCONN channel's `NAME`, needed with QMGR arguments")
	group := call.Flags.String("group", "",
		"also list every queue manager in this `GROUP`, which programs reach as *GROUP")
	script := call.Flags.String("mqsc", "", "take the CLNTCONN definitions of this MQSC `FILE`; - is standard input")
	asDefined := call.Flags.Bool("as-defined", false,
		"leave the definitions' weights, affinity, reconnection and heartbeat as they are")
	output := call.Flags.String("o", "", "replace this `FILE` in one step, in place of printing")
	call.Flags.StringVar(&security.CipherSpec, "cipher", "", "use TLS with this `CIPHERSPEC`, such as ANY_TLS13_OR_HIGHER")
	call.Flags.StringVar(&security.PeerName, "peer", "", "the `PATTERN` that a queue manager's certificate must match")
	call.Flags.StringVar(&security.Label, "label", "", "the `LABEL` of the client's certificate")
	args, err := call.Parse(0, math.MaxInt)
	switch {
	case err != nil:
		return err
	case (len(args) == 0) == (*script == ""):
		return call.Usagef("name the queue managers, or else give --mqsc")
	case len(args) > 0 && *channel == "":
		return call.Usagef("name the SVRCONN channel with --channel")
	case *asDefined && *script == "":
		return call.Usagef("--as-defined needs --mqsc")
	case security.CipherSpec == "" && security != ccdt.TLS{}:
		return call.Usagef("--peer and --label need --cipher")
	}
	entries, err := memberEntries(args)
	if err != nil {
		return call.Usagef("%v", err)
	}
	if *script != "" {
		if entries, err = definedEntries(*script, call.Stdin); err != nil {
			return err
		}
	}
	for i := range entries {
		entries[i].Name = cmp.Or(*channel, entries[i].Name)
		if security.CipherSpec != "" {
			entries[i].TLS = &security
		}
	}
	if call.Given("group") {
		if slices.ContainsFunc(entries,
			func(c ccdt.Channel) bool { return ccdt.Group(c.QueueManager) == ccdt.Group(*group) }) {
			return call.Usagef("%q already has an entry: give the group a name of its own", *group)
		}
		entries = ccdt.WithGroup(entries, *group)
	}
	if *script != "" && !*asDefined {
		entries = ccdt.ForHA(entries)
	}
	return writeTable(call, *output, entries)
}

// writeTable writes only what a client would accept.
func writeTable(call *cli.Call, path string, entries []ccdt.Channel) error {
	data := ccdt.Marshal(entries)
	_, findings := ccdt.Parse("", data)
	for _, f := range findings {
		if f.Severity == config.Faulty || f.Severity == config.Refused {
			return fmt.Errorf("no table is written: %s", f.Message)
		}
	}
	if path != "" {
		return layout.ReplaceFile(path, data, 0o644)
	}
	_, err := call.Stdout.Write(data)
	return err
}

func memberEntries(args []string) ([]ccdt.Channel, error) {
	entries, weights := make([]ccdt.Channel, len(args)), make([]int, len(args))
	for i, arg := range args {
		member, connName, ok := strings.Cut(arg, "=")
		name, weight, _ := strings.Cut(strings.TrimSpace(member), ":")
		var err error
		if !ok || catalog.CheckName(name, mq.NameLength) != nil {
			return nil, fmt.Errorf("%.80q is not of the form QMGR=host(port),host(port)", arg)
		}
		if weights[i], err = strconv.Atoi(cmp.Or(weight, "1")); err != nil || weights[i] < 0 || weights[i] > 99 {
			return nil, fmt.Errorf("the weight of %s is %.20q: give 0 to 99", name, weight)
		}
		entries[i].QueueManager = name
		if entries[i].Addresses, err = config.ParseConnName(connName); err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
	}
	entries = ccdt.ForHA(entries)
	for i := range entries {
		entries[i].Weight = weights[i]
	}
	return entries, nil
}

// definedEntries applies a script's commands on CLNTCONN channels, and returns those that it leaves, by name.
func definedEntries(path string, stdin io.Reader) ([]ccdt.Channel, error) {
	data, err := readChecked(path, stdin)
	if err != nil {
		return nil, err
	}
	if ccdt.IsBinary(data) {
		return nil, fmt.Errorf(
			"%s is a binary table: give the MQSC that defines its channels, as dmpmqcfg -t clntconn prints it", path)
	}
	template := catalog.ClntConn.Template()
	defined := map[string]*catalog.Object{template: catalog.New(catalog.ClntConn, template)}
	for script := mqsc.NewScript(mqsc.NewLineReader(bytes.NewReader(data))); ; {
		statement, err := script.Next()
		if errors.Is(err, io.EOF) || err == nil && statement.Ends() {
			break
		} else if err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		if err := applyClntConn(statement, defined); err != nil {
			return nil, config.Position{Path: path, Line: statement.Line}.Errorf("%v", err)
		}
	}
	var entries []ccdt.Channel
	for _, name := range slices.Sorted(maps.Keys(defined)) {
		if name == template {
			continue
		}
		entry, err := entryOf(defined[name])
		if err != nil {
			return nil, fmt.Errorf("%s: channel %s: %w", path, name, err)
		}
		entries = append(entries, entry)
	}
	if len(entries) == 0 {
		return nil, fmt.Errorf("%s defines no channel of CHLTYPE(CLNTCONN)", path)
	}
	return entries, nil
}

// applyClntConn passes over commands, even faulty ones, that are not about a CLNTCONN channel.
func applyClntConn(statement mqsc.Statement, defined map[string]*catalog.Object) error {
	c, syntax := mqsc.Parse(statement.Text)
	if syntax = cmp.Or(statement.Err, syntax); syntax != nil {
		if strings.Contains(strings.ToUpper(statement.Text), string(catalog.ClntConn)) {
			return errors.New(syntax.Result().Cause())
		}
		return nil
	}
	template := catalog.ClntConn.Template()
	switch {
	case c.Verb == "DELETE" && c.Option("CHLTABLE") == "CLNTTBL" && c.Name != template:
		delete(defined, c.Name)
	case c.Verb != "DEFINE" && c.Verb != "ALTER", !slices.Equal(c.Types, []catalog.Type{catalog.ClntConn}):
	case len(c.Refusals()) > 0:
		return errors.New(c.Refusals()[0])
	default:
		base := cmp.Or(c.Option("LIKE"), template)
		if c.Verb == "ALTER" {
			base = c.Name
		}
		if defined[base] == nil {
			return fmt.Errorf("the script has not defined the CLNTCONN channel %s", base)
		}
		defined[c.Name] = defined[base].Named(c.Name).WithAll(c.Attrs)
	}
	return nil
}

func entryOf(o *catalog.Object) (ccdt.Channel, error) {
	addresses, err := config.ParseConnName(o.Text("CONNAME"))
	entry := ccdt.Channel{
		Name: o.Name(), QueueManager: o.Text("QMNAME"), Addresses: addresses, Weight: o.Int("CLNTWGHT"),
		NoAffinity: o.Text("AFFINITY") == "NONE", Reconnect: config.DefRecon(o.Text("DEFRECON")), Heartbeat: o.Int("HBINT"),
	}
	if cipher := o.Text("SSLCIPH"); cipher != "" {
		entry.TLS = &ccdt.TLS{CipherSpec: cipher, Label: o.Text("CERTLABL"), PeerName: o.Text("SSLPEER")}
	}
	return entry, err
}
