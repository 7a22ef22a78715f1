package clientcmd

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/troika-mq/troika/client"
	"github.com/troika-mq/troika/cmd/internal/cli"
	"github.com/troika-mq/troika/internal/catalog"
	"github.com/troika-mq/troika/internal/mqsc"
)

// The exit codes of setmqaut and dspmqaut.
const (
	autBadArguments     = 36
	autNotAvailable     = 40
	autUnexpected       = 71
	autBadName          = 72
	autNotPermitted     = 119
	autUnknownObject    = 133
	autMissingName      = 146
	autMissingType      = 147
	autBadType          = 148
	autMissingEntity    = 149
	autMissingAuthority = 150
	autBadAuthority     = 151
)

var setmqaut = cli.Command{
	Name:      "setmqaut",
	Usage:     "[-m QMGR] -t TYPE [-n PROFILE] -p USER|-g GROUP ... +AUTHORITY|-AUTHORITY ...|-remove",
	Summary:   "Grant and revoke authority, as SET AUTHREC does.",
	UsageCode: autBadArguments,
	Help: `The authorities: connect inq set put get browse pub sub resume altusr passid passall setid setall
crt dlt chg dsp clr ctrl ctrlx system, and the sets all, allmqi, alladm and none. They apply from left to right.`,
	Run: runSetmqaut,
}

// autTypes gives the OBJTYPE for each word of -t.
var autTypes = map[string]string{
	"qmgr": "QMGR", "queue": "QUEUE", "q": "QUEUE", "topic": "TOPIC", "top": "TOPIC", "channel": "CHANNEL",
	"chl":      "CHANNEL",
	"clntconn": "CLNTCONN", "clcn": "CLNTCONN", "listener": "LISTENER", "lstr": "LISTENER", "namelist": "NAMELIST",
	"nl":      "NAMELIST",
	"process": "PROCESS", "prcs": "PROCESS", "service": "SERVICE", "srvc": "SERVICE", "authinfo": "AUTHINFO",
	"comminfo": "COMMINFO", "rqmname": "RQMNAME", "rqmn": "RQMNAME",
}

// An autSubject is what the flags of setmqaut and dspmqaut name.
type autSubject struct {
	queueManager, objectType, profile string
	login                             login
	users, groups                     []string
}

func parseAutSubject(call *cli.Call) (*autSubject, error) {
	s := new(autSubject)
	into := func(list *[]string) func(string) error {
		return func(name string) error {
			if strings.TrimSpace(name) == "" {
				return errors.New("it is blank")
			}
			*list = append(*list, name)
			return nil
		}
	}
	call.Flags.StringVar(&s.queueManager, "m", "", "this `QMGR` and not the default one")
	kind := call.Flags.String("t", "", "the `TYPE` of object, such as qmgr, queue or channel")
	call.Flags.StringVar(&s.profile, "n", "", "the object's name, or a generic `PROFILE`")
	call.Flags.Func("p", "a `USER`", into(&s.users))
	call.Flags.Func("g", "a `GROUP`", into(&s.groups))
	user := call.Flags.String("u", "", userFlagHelp)
	_, err := call.Parse(0, 0)
	s.objectType = autTypes[strings.ToLower(*kind)]
	switch {
	case err != nil:
		return nil, err
	case *kind == "":
		return nil, cli.Exit(autMissingType, errors.New("AMQ7094E: An object type is required: give -t."))
	case s.objectType == "":
		return nil, cli.Exit(autBadType, fmt.Errorf("AMQ7226E: %q is not an object type: use %s.",
			*kind, catalog.Alternatives(slices.Sorted(maps.Keys(autTypes)))))
	case s.profile == "" && s.objectType != "QMGR":
		return nil, cli.Exit(autMissingName, errors.New("AMQ7093E: An object name is required: give -n."))
	case len(s.users)+len(s.groups) == 0:
		return nil, cli.Exit(autMissingEntity, errors.New("AMQ7095E: An entity is required: give -p or -g."))
	}
	if s.login, err = readLogin(call, *user); err != nil {
		return nil, call.Usagef("%v", err)
	}
	return s, nil
}

// parameters names the subject in MQSC, with its profile under this keyword.
func (s *autSubject) parameters(keyword string) string {
	text := "OBJTYPE(" + s.objectType + ")"
	for _, p := range []struct {
		keyword string
		values  []string
	}{{keyword, []string{s.profile}}, {"PRINCIPAL", s.users}, {"GROUP", s.groups}} {
		var quoted []string
		for _, value := range p.values {
			if value != "" {
				quoted = append(quoted, mqsc.Quote(value))
			}
		}
		if quoted != nil {
			text += " " + p.keyword + "(" + strings.Join(quoted, ",") + ")"
		}
	}
	return text
}

// run runs commands on the local queue manager, and returns the last one's result.
func (s *autSubject) run(ctx context.Context, commands ...string) (result client.MQSCResult, err error) {
	conn, err := client.Connect(ctx, s.queueManager,
		s.login.into(client.Options{Local: true, Reconnect: client.ReconnectOff}))
	if err != nil {
		code, known := map[client.Reason]int{client.ErrNotAuthorized: autNotPermitted,
			client.ErrQueueManagerName: autBadName}[client.ReasonOf(err)]
		if !known {
			code = autNotAvailable
		}
		return result, cli.Exit(code, fmt.Errorf("%s\n%w", connectFailure(err), err))
	}
	defer conn.Close()
	for _, command := range commands {
		if result, err = conn.MQSC(ctx, command); err != nil {
			return result, autFailure(result, err)
		}
	}
	return result, nil
}

func autFailure(result client.MQSCResult, err error) error {
	if len(result.Lines) == 0 {
		return cli.Exit(autUnexpected, err)
	}
	code := autBadArguments
	switch id, _, _ := strings.Cut(result.Lines[0], ":"); {
	case id == "AMQ8135E":
		code = autNotPermitted
	case id == "AMQ8459I":
		code = autUnknownObject
	case strings.HasPrefix(id, "TRK"):
		code = autUnexpected
	}
	return cli.Exit(code, errors.New(mqsc.Printable(strings.Join(result.Lines, " "))))
}

// splitAuthorities takes the arguments such as +put and -get out from among the flags.
func splitAuthorities(args []string) (flags, authorities []string) {
	for i := 0; i < len(args); i++ {
		switch arg := args[i]; {
		case len(arg) == 2 && arg[0] == '-' && strings.Contains("mtnpgu", arg[1:]) && i+1 < len(args):
			flags = append(flags, arg, args[i+1])
			i++
		case strings.HasPrefix(arg, "+") || len(arg) > 2 && arg[0] == '-' && arg != "--help" && arg != "-help":
			authorities = append(authorities, arg)
		default:
			flags = append(flags, arg)
		}
	}
	return flags, authorities
}

// settingCommands puts each run of revocations, and the grants that follow it, into one command.
func settingCommands(subject string, authorities []string) (commands []string, err error) {
	known := append(strings.Fields("ALL ALLADM ALLMQI"), catalog.AuthRec.Attr("AUTHLIST").Words...)
	lists := map[byte][]string{}
	for i, arg := range authorities {
		word := strings.ToUpper(arg[1:])
		switch {
		case word == "REMOVE" && len(authorities) == 1:
			return []string{"DELETE AUTHREC " + subject}, nil
		case !slices.Contains(known, word):
			return nil, fmt.Errorf("AMQ7097E: %q is not an authority, and -remove stands alone. \"setmqaut --help\" lists them.",
				arg)
		}
		lists[arg[0]] = append(lists[arg[0]], word)
		if i+1 < len(authorities) && (arg[0] == '-' || authorities[i+1][0] == '+') {
			continue
		}
		command := "SET AUTHREC " + subject
		for _, p := range []struct {
			sign    byte
			keyword string
		}{{'-', "AUTHRMV"}, {'+', "AUTHADD"}} {
			if words := lists[p.sign]; words != nil {
				command += " " + p.keyword + "(" + strings.Join(words, ",") + ")"
			}
		}
		commands = append(commands, command)
		clear(lists)
	}
	return commands, nil
}

func runSetmqaut(ctx context.Context, call *cli.Call) error {
	var authorities []string
	call.Args, authorities = splitAuthorities(call.Args)
	s, err := parseAutSubject(call)
	if err != nil {
		return err
	}
	commands, err := settingCommands(s.parameters("PROFILE"), authorities)
	switch {
	case err != nil:
		return cli.Exit(autBadAuthority, err)
	case commands == nil:
		return cli.Exit(autMissingAuthority, errors.New("AMQ7096E: An authority is required, such as +put or -get."))
	}
	if _, err := s.run(ctx, commands...); err != nil {
		return err
	}
	call.Printf("The setmqaut command completed successfully.\n")
	return nil
}
