package clientcmd

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sort"
	"strings"
	"unicode/utf8"

	"github.com/troika-mq/troika/client"
	"github.com/troika-mq/troika/internal/catalog"
	"github.com/troika-mq/troika/internal/mqsc"
)

// dumpSections are the keywords of DISPLAY in the order of a dump, each with its word for -x and the
// family of objects that -t must allow.
var dumpSections = []struct {
	keyword, what string
	families      string
}{
	{"QMGR", "object", "QMGR"}, {"QUEUE", "object", "QUEUE"}, {"NAMELIST", "object", "NAMELIST"},
	{"PROCESS", "object", "PROCESS"},
	{"CHANNEL", "object", "CHANNEL CLNTCONN MQTT"}, {"AUTHINFO", "object", "AUTHINFO"}, {"LISTENER", "object", "LISTENER"},
	{"SERVICE", "object", "SERVICE"}, {"COMMINFO", "object", "COMMINFO"}, {"TOPIC", "object", "TOPIC"},
	{"SUB", "sub", "TOPIC"}, {"CHLAUTH", "chlauth", "CHANNEL"}, {"AUTHREC", "authrec", ""},
}

// dumpKinds gives the family that each word for -t stands for.
var dumpKinds = map[string]string{
	"all": "", "qmgr": "QMGR", "queue": "QUEUE", "q": "QUEUE", "namelist": "NAMELIST", "nl": "NAMELIST",
	"process": "PROCESS", "prcs": "PROCESS", "channel": "CHANNEL", "chl": "CHANNEL", "clntconn": "CLNTCONN",
	"clcn":    "CLNTCONN",
	"mqttchl": "MQTT", "authinfo": "AUTHINFO", "listener": "LISTENER", "lstr": "LISTENER", "service": "SERVICE",
	"srvc":     "SERVICE",
	"comminfo": "COMMINFO", "topic": "TOPIC", "top": "TOPIC",
}

// A selection is what -t, -x and -n ask for.
type selection struct {
	family  string // empty for all
	what    string
	pattern string
}

func newSelection(kind, what, pattern string) (selection, error) {
	family, known := dumpKinds[kind]
	switch {
	case !known:
		return selection{}, fmt.Errorf("-t is %q: use all, authinfo, channel, clntconn, comminfo, listener, mqttchl, "+
			"namelist, process, qmgr, queue, service or topic", kind)
	case !slices.Contains(strings.Fields("all object authrec chlauth sub policy"), what):
		return selection{}, fmt.Errorf("-x is %q: use all, object, authrec, chlauth, sub or policy", what)
	case pattern == "":
		return selection{}, errors.New("-n is empty: give a name, or * for all")
	}
	return selection{family, what, pattern}, nil
}

// fetch returns the chosen objects, and the default object of each of their types.
func (s selection) fetch(ctx context.Context,
	conn *client.Conn) ([]*catalog.Object, map[catalog.Type]*catalog.Object, error) {
	var chosen []*catalog.Object
	templates := map[catalog.Type]*catalog.Object{}
	for _, section := range dumpSections {
		if s.what != "all" && s.what != section.what ||
			s.family != "" && section.families != "" && !slices.Contains(strings.Fields(section.families), s.family) {
			continue
		}
		objects, err := s.fetchSection(ctx, conn, section.keyword)
		if err != nil {
			return nil, nil, err
		}
		for _, o := range objects {
			if isTemplate(o) {
				templates[o.Type()] = o
			}
			if s.chooses(o) {
				chosen = append(chosen, o)
			}
		}
	}
	return chosen, templates, nil
}

func isTemplate(o *catalog.Object) bool { return o.Name() == o.Type().Template() }

// dumpPage is the most objects that one DISPLAY is asked to show whole, since a display has a limit.
const dumpPage = 1000

// fetchSection returns at least the chosen and the default objects of one keyword. It lists their names first,
// and then displays them a page at a time.
func (s selection) fetchSection(ctx context.Context, conn *client.Conn, keyword string) ([]*catalog.Object, error) {
	if slices.Contains([]string{"QMGR", "CHLAUTH", "AUTHREC"}, keyword) {
		return display(ctx, conn, keyword, "*", "ALL")
	}
	listed, err := display(ctx, conn, keyword, "*", map[string]string{"QUEUE": "DEFTYPE"}[keyword])
	if err != nil {
		return nil, err
	}
	var names []string
	wanted := map[string]bool{}
	for _, o := range listed {
		names, wanted[o.Name()] = append(names, o.Name()), wanted[o.Name()] || s.chooses(o) || isTemplate(o)
	}
	slices.Sort(names)
	var objects []*catalog.Object
	for _, page := range pages(slices.Compact(names), dumpPage) {
		if !slices.ContainsFunc(page.names, func(name string) bool { return wanted[name] }) {
			continue
		}
		shown, err := display(ctx, conn, keyword, page.pattern, "ALL")
		if err != nil {
			return nil, err
		}
		objects = append(objects, slices.DeleteFunc(shown, func(o *catalog.Object) bool {
			return page.exact && o.Name() != page.pattern // a subscription's name can end in *
		})...)
	}
	return objects, nil
}

// A page is the names that one pattern matches.
type page struct {
	pattern string
	exact   bool
	names   []string
}

// pages divides sorted names, in order, among patterns that each match no more than limit of them.
func pages(names []string, limit int) []page { return pagesBelow("", names, limit) }

func pagesBelow(prefix string, names []string, limit int) (all []page) {
	if len(names) <= limit {
		return []page{{pattern: prefix + "*", names: names}}
	}
	if names[0] == prefix {
		all, names = append(all, page{prefix, true, names[:1]}), names[1:]
	}
	for len(names) > 0 {
		_, width := utf8.DecodeRuneInString(names[0][len(prefix):])
		longer := names[0][:len(prefix)+width]
		end := sort.Search(len(names), func(i int) bool { return !strings.HasPrefix(names[i], longer) })
		if end == 1 { // A name may be as long as a pattern can be.
			all = append(all, page{names[0], true, names[:1]})
		} else {
			all = append(all, pagesBelow(longer, names[:end], limit)...)
		}
		names = names[end:]
	}
	return all
}

func (s selection) chooses(o *catalog.Object) bool {
	switch t := o.Type(); {
	case t == catalog.QLocal && o.Text("DEFTYPE") == "TEMPDYN", !mqsc.Matches(s.pattern, o.Name()):
		return false
	case t == catalog.QLocal && o.Text("DEFTYPE") == "PERMDYN" && strings.HasPrefix(o.Name(), catalog.ManagedPrefix):
		return false // its subscription makes another
	case s.family == "":
		return true
	case t == catalog.AuthRec:
		return o.Text("OBJTYPE") == s.family
	case s.family == "CLNTCONN" || s.family == "MQTT":
		return string(t) == s.family
	default:
		return true
	}
}

// noneFound are the messages by which a DISPLAY says that nothing matches.
var noneFound = []string{"AMQ8147E", "AMQ8227E", "AMQ8884E", "AMQ8459I"}

func display(ctx context.Context, conn *client.Conn, keyword, pattern, fields string) ([]*catalog.Object, error) {
	command := "DISPLAY " + keyword
	if keyword != "QMGR" && keyword != "AUTHREC" {
		command += "(" + mqsc.Quote(pattern) + ")"
	}
	if keyword == "SUB" {
		command += " DURABLE(YES) DISTYPE(DEFINED)"
	}
	result, err := conn.MQSC(ctx, command+" "+fields)
	if errors.Is(err, client.ErrCommandFailed) && len(result.Lines) > 0 {
		if id, _, _ := strings.Cut(result.Lines[0], ":"); slices.Contains(noneFound, id) {
			return nil, nil
		}
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", command, err)
	}
	var objects []*catalog.Object
	for _, fields := range result.Objects {
		o, unknown := mqsc.Displayed(keyword, fields)
		if unknown != "" {
			return nil, fmt.Errorf("the queue manager has %s, which this release cannot write: "+
				"use the queue manager's own dmpmqcfg", mqsc.Printable(unknown))
		}
		objects = append(objects, o)
	}
	return objects, nil
}
