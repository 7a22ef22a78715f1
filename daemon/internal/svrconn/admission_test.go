package svrconn

import (
	"os"
	"os/user"
	"strconv"
	"strings"
	"testing"

	"github.com/troika-mq/troika/client"
	"github.com/troika-mq/troika/internal/catalog"
	"github.com/troika-mq/troika/internal/layout"
)

func TestRefusals(t *testing.T) {
	manager, app := catalog.QMgr.Key("QM1"), catalog.SvrConn.Key("APP")
	for name, c := range map[string]struct {
		arrange          func(r *rig, name *string, opts *client.Options)
		want             client.Reason
		logged, withheld string
	}{
		"CHLAUTH": {func(r *rig, _ *string, _ *client.Options) { r.alter(manager, "CHLAUTH", "ENABLED") },
			client.ErrNotAuthorized, "SET CHLAUTH('APP') TYPE(BLOCKUSER)", "CHLAUTH"},
		"CONNAUTH": {func(r *rig, _ *string, _ *client.Options) {
			r.alter(manager, "CONNAUTH", catalog.IDPWOS.Template())
			r.ok(r.qm.Guard().Refresh())
		}, client.ErrNotAuthorized, "troika user add", "password"},
		"channel": {func(_ *rig, _ *string, o *client.Options) { o.Channel = "app" },
			client.ErrUnknownChannel, "DEFINE CHANNEL", ""},
		"stopped": {func(r *rig, _ *string, _ *client.Options) {
			r.ok(r.qm.Define(r.ctx, r.qm.Object(app).WithStopped(true), true))
		}, client.ErrChannelNotAvailable, "START CHANNEL", ""},
		"MAXINST": {func(r *rig, _ *string, _ *client.Options) { r.alter(app, "MAXINST", "1"); r.connect(client.Options{}) },
			client.ErrChannelNotAvailable, "MAXINST allows", ""},
		"MAXINSTC": {func(r *rig, _ *string, _ *client.Options) { r.alter(app, "MAXINSTC", "0") },
			client.ErrChannelNotAvailable, "MAXINSTC allows", ""},
		"name": {func(_ *rig, name *string, _ *client.Options) { *name = "QM2" }, client.ErrQueueManagerName, "", ""},
		"standby": {func(r *rig, _ *string, o *client.Options) { o.ConnName = connName(r.address[1]) },
			client.ErrStandby, "", ""},
		"ending": {func(r *rig, _ *string, _ *client.Options) { r.server().Quiesce(r.ctx, false) },
			client.ErrQuiescing, "", ""},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			name, opts := "QM1", client.Options{ConnName: connName(r.address[0]), Channel: "APP"}
			c.arrange(r, &name, &opts)
			_, err := client.Connect(r.ctx, name, opts)
			r.fails(err, c.want)
			if !r.log.has(c.logged) || c.withheld != "" && strings.Contains(err.Error(), c.withheld) {
				t.Fatalf("the client heard %q, and the log has %q", err, r.log.String())
			}
		})
	}
}

func TestTheOwnerConnectsLocallyToAClosedQueueManager(t *testing.T) {
	r := newRig(t)
	r.alter(catalog.QMgr.Key("QM1"), "CHLAUTH", "ENABLED")
	opts := client.Options{Local: true, DataPath: r.root}
	_, err := client.Connect(r.ctx, "QM1", opts)
	r.fails(err, client.ErrQueueManagerName)
	paths := must(layout.Root(r.root).QueueManager("QM1"))
	r.ok(os.MkdirAll(paths.DataDir, 0o700))
	r.ok(os.MkdirAll(paths.RunDir, 0o700))
	_, err = client.Connect(r.ctx, "QM1", opts)
	r.fails(err, client.ErrNotAvailable)

	go r.server().Serve(must(layout.Listen(paths.ClientSocket()))) //nolint:errcheck // it returns only nil
	a := r.connect(opts)
	me := strconv.Itoa(os.Geteuid()) // a container's user may have no name
	if account, err := user.LookupId(me); err == nil {
		me = account.Username
	}
	if line := must(a.MQSC(r.ctx, "X")).Lines[0]; !strings.HasSuffix(line, me+" ran X") {
		t.Fatal(line)
	}
	if list := r.server().Instances(); len(list) > 0 {
		t.Fatalf("a local connection is a channel instance: %+v", list)
	}
}
