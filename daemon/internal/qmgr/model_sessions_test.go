package qmgr

import "slices"

// Sessions. An application that reconnects asks what became of its last call, as if the answer had been
// lost. If it were told wrongly, it would repeat a message or lose one.

// sessionGap is more sequence numbers than an application uses between two calls that are followed.
const sessionGap = 1000

type callEffect int

const (
	noEffect      callEffect = iota // or none until a commit
	memoryEffect                    // a failover may forget it
	lastingEffect                   // it has touched a persistent message
	emptyCommit                     // either answer is right
)

// A modelCall is an application's last put, get or commit.
type modelCall struct {
	sequence uint64
	effect   callEffect
	got      *modelMessage
}

func (x *model) addSessions() {
	x.addStep(6, x.reconnectStep)
	x.onEnd = append(x.onEnd, func() {
		for _, app := range x.apps {
			x.disconnect(app)
			app.conn.EndSession()
			x.settle()
		}
	})
}

// attemptFor is attempt for an application's put, get or commit.
func (x *model) attemptFor(app *modelApp, call func() error) (answered bool, err error) {
	app.last = modelCall{sequence: app.last.sequence + sessionGap}
	app.conn.SetSequence(app.last.sequence)
	app.conn.Received(app.last.sequence - 1)
	defer app.conn.SetSequence(app.last.sequence + 1) // a Put1 that cannot open its queue uses no number
	return x.attempt(call)
}

// tookEffect notes that the last call has succeeded outside a unit of work, or has committed one.
func (app *modelApp) tookEffect(persistent bool) {
	if app.last.effect = memoryEffect; persistent {
		app.last.effect = lastingEffect
	}
}

// connectApp gives an application a new connection, on which it resumes its session if the run has them.
func (x *model) connectApp(app *modelApp, failedOver bool) {
	if !x.has("sessions") {
		app.conn = x.connect()
		return
	}
	var err error
	app.conn, err = x.m.Connect(Identity{UserID: "alice", ApplName: "payments", Session: [16]byte{app.name[0]}})
	x.ok(err)
	call := app.last
	app.last = modelCall{sequence: call.sequence + sessionGap}
	known, err := app.conn.Resume(app.last.sequence, max(call.sequence, 1)-1)
	x.ok(err)
	app.conn.SetSequence(app.last.sequence + 1)
	i := slices.IndexFunc(known.List, func(o Outcome) bool { return o.Sequence == call.sequence && !o.Staged })
	switch {
	case i >= 0 && call.effect == noEffect:
		x.Fatalf("%s is told that its last call took effect, and it had none", app.name)
	case i < 0 && (call.effect == lastingEffect || call.effect == memoryEffect && !failedOver):
		x.Fatalf("%s is not told that its last call took effect", app.name)
	case i >= 0 && call.got != nil && (call.got.logged || !failedOver):
		got, ok, err := app.conn.Got(&known.List[i])
		if x.ok(err); !ok {
			x.Fatalf("%s cannot have %s again", app.name, call.got.label)
		}
		x.same(got, call.got)
	}
}
