package uniform

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/troika-mq/troika/client"
	"github.com/troika-mq/troika/tests/rig"
)

func TestTwelveInstancesFollowTheMembers(t *testing.T) {
	w := start(t, 3, "")
	first, last := w.Members[0], w.Members[2]
	w.shows(first, "DISPLAY CLUSQMGR(QM3) QMTYPE", "QMTYPE(NORMAL)")
	w.shows(last, "DISPLAY CLUSQMGR(QM2) QMTYPE DEFTYPE", "CHANNEL(UNICLUS_QM2)", "QMTYPE(REPOS)", "DEFTYPE(CLUSSDRB)")
	w.shows(last, "DISPLAY QMSTATUS AUTOCLUS UNICLUS", "AUTOCLUS(UNIFORM)", "UNICLUS(UNICLUS)")
	for range 12 {
		w.open(w.connect("app", patient), "Q1", input)
	}
	w.Spread("app", 4, 4, 4)

	last.Instances[0].Kill()
	w.Spread("app", 6, 6, 0)
	w.shows(first, "DISPLAY APSTATUS('app') TYPE(QMGR) WHERE(ACTIVE EQ NO)", "QMNAME(QM3)", "BALSTATE(UNKNOWN)")
	last.Start()
	w.Spread("app", 4, 4, 4)
	w.shows(last, "DISPLAY APSTATUS('a*')", "APPLNAME(app)", "CLUSTER(UNICLUS)", " COUNT(12)", "MOVCOUNT(12)",
		"BALANCED(YES)")
	moves := w.moved("app").Load()
	if w.beats("app", 2); w.moved("app").Load() != moves {
		t.Errorf("%d instances moved in a balanced cluster", w.moved("app").Load()-moves)
	}

	w.run(first, suspend)
	w.Spread("app", 0, 6, 6)
	w.run(first, resume)
	w.Spread("app", 4, 4, 4)
	if output := w.run(first, "DISPLAY APSTATUS('app') TYPE(LOCAL)"); strings.Contains(output, "NOREDIRECT") {
		t.Errorf("an instance that was sent back counts as having failed to leave:\n%s", output)
	}
	last.Instances[0].Run("", "endmqm", "-w", last.Name) // it would wait for ever for instances that stayed
	w.Spread("app", 6, 6, 0)
}

func TestAnInstanceMovesWithAllItsSessions(t *testing.T) {
	w := startFirst(t)
	var instances [][]*client.Conn
	for _, size := range []int{4, 3} {
		conns := []*client.Conn{w.connect("app", patient)}
		for len(conns) < size {
			conns = append(conns, w.session(conns[0]))
		}
		instances = append(instances, conns)
	}
	temporary := w.open(instances[0][1], "SYSTEM.DEFAULT.MODEL.QUEUE", input)
	writer := w.open(instances[0][2], temporary.Name(), output)
	w.shows(w.Members[0], "DISPLAY APSTATUS('app')", " COUNT(2)")
	w.shows(w.Members[0], "DISPLAY APSTATUS('app') TYPE(LOCAL)", "CONNS(4)", "CONNS(3)", "MOVABLE(YES)", "IMMREASN(NONE)",
		"BALTMOUT(NEVER)")

	w.Members[1].Start()
	w.Spread("app", 1, 1)
	rig.Eventually(t, "each instance is whole, on a member of its own", func() bool {
		places := map[string][]int{}
		for _, conns := range instances {
			for _, conn := range conns {
				places[conn.QueueManager()] = append(places[conn.QueueManager()], len(conns))
			}
		}
		return slices.ContainsFunc(w.Members,
			func(m *rig.Group) bool { return slices.Equal(places[m.Name], []int{4, 4, 4, 4}) }) && len(places) == 2
	})

	w.run(w.Members[0], suspend)
	w.reaches(w.Members[1], slices.Concat(instances...)...)
	w.shows(w.Members[1], "DISPLAY APSTATUS('app') TYPE(LOCAL)", "CONNS(4)", "CONNS(3)")
	_, err := writer.Put(t.Context(), &client.Message{}, client.PutOptions{})
	w.check(err)
	_, err = temporary.Get(t.Context(), client.GetOptions{})
	w.check(err)
}

func TestWhatCannotMoveStaysAndSaysWhy(t *testing.T) {
	w := startFirst(t)
	first := w.Members[0]
	ini := filepath.Join(t.TempDir(), "mqclient.ini")
	w.check(os.WriteFile(ini,
		[]byte("Application:\n Name=tuned\n Type=ReqRep\n BalanceTimeout=30\n BalanceOptions=IgnTrans\n"), 0o600))
	table := func(o client.Options) client.Options { o.CCDTURL = w.Table; return o }
	cases := []struct {
		app, name, reason string
		options           client.Options
	}{
		{"local", first.Name, "NOTCLIENT", client.Options{Local: true, DataPath: first.Instances[0].Dir}},
		{"off", group, "NOTRECONN", table(client.Options{Reconnect: client.ReconnectOff})},
		{"same", group, "NOTRECONN", table(client.Options{Reconnect: client.ReconnectSame})},
		{"pool", group, "NOREDIRECT", table(client.Options{Balancing: client.Balancing{Stay: true}})},
		{"named", first.Name, "NOREDIRECT",
			client.Options{ConnName: first.ConnName() + "," + w.Members[1].ConnName(), Channel: rig.Channel}},
	}
	var conns []*client.Conn
	for _, c := range cases {
		c.options.AppName = c.app
		conns = append(conns, w.dial(c.name, c.options), w.dial(c.name, c.options))
	}
	// One instance has a queue that the other member lacks, and one a table without that member.
	w.run(first, "DEFINE QLOCAL(ONLY.HERE)")
	needy := w.connect("needy", patient)
	only := w.open(needy, "ONLY.HERE", output)
	narrow := filepath.Join(t.TempDir(), "ccdt.json")
	w.check(
		os.WriteFile(narrow,
			[]byte(first.Instances[0].Run("", "ccdt", "generate", "--channel", rig.Channel, "--group", "G",
				"QM1="+first.ConnName())), 0o600))
	blind := w.dial("*G", client.Options{CCDTURL: narrow, AppName: "blind"})
	tuned := w.dial(group,
		table(client.Options{AppName: "tuned", DataPath: filepath.Dir(ini),
			Balancing: client.Balancing{Transactions: client.AwaitTransactions}}))
	w.shows(first, "DISPLAY APSTATUS('tuned') TYPE(LOCAL)", "BALTYPE(REQREP)", "BALTMOUT(30)", "BALOPTS(NONE)")

	w.Members[1].Start()
	w.run(first, suspend)
	w.reaches(w.Members[1], tuned)
	for _, c := range cases {
		w.shows(first, "DISPLAY APSTATUS('"+c.app+"') TYPE(LOCAL)", "MOVABLE(NO)", "IMMREASN("+c.reason+")", "IMMCOUNT(0)")
		w.shows(first, "DISPLAY APSTATUS('"+c.app+"')", " COUNT(2)", "MOVCOUNT(0)", "BALANCED(NOTAPPLIC)")
	}
	for _, app := range []string{"needy", "blind"} {
		w.shows(first, "DISPLAY APSTATUS('"+app+"') TYPE(LOCAL) WHERE(IMMCOUNT GT 0)", "IMMREASN(NOREDIRECT)", "IMMDATE(2")
	}
	w.reaches(first, append(conns, needy, blind)...)
	_, err := only.Put(t.Context(), &client.Message{}, client.PutOptions{})
	if w.check(err); w.moved("needy").Load() != 0 {
		t.Error("an instance has left for a member that lacks its queue")
	}
}

func TestAChangedStanzaChangesTheRepositories(t *testing.T) {
	w := start(t, 3, "")
	second, third := w.Members[1], w.Members[2]
	w.shows(third, "DISPLAY CHANNEL(UNICLUS_QM2)", "CHLTYPE(CLUSSDR)")
	path := filepath.Join(filepath.Dir(w.Table), "uniform.ini")
	ini, err := os.ReadFile(path)
	w.check(err)
	w.check(os.WriteFile(path,
		[]byte(strings.NewReplacer("=QM2", "=QM3", second.ConnName(), third.ConnName()).Replace(string(ini))), 0o600))
	for _, member := range w.Members {
		member.Instances[0].Stop()
		member.Start()
	}
	w.shows(second, "DISPLAY QMGR REPOS", "REPOS( )")
	w.shows(third, "DISPLAY QMGR REPOS", "REPOS(UNICLUS)")
	w.shows(w.Members[0], "DISPLAY CHANNEL(UNICLUS_QM3)", third.ConnName())
	w.shows(w.Members[0], "DISPLAY CHANNEL(UNICLUS_QM2)", "AMQ8227E")
}
