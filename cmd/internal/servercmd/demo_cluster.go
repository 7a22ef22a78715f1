package servercmd

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/troika-mq/troika/client"
	"github.com/troika-mq/troika/cmd/internal/cli"
	"github.com/troika-mq/troika/tools/localgroup"
)

const (
	demoApp       = "demo-consumer"
	demoConsumers = 12
	demoPoll      = 50 * time.Millisecond
)

// A clusterDemo is troika demo --cluster.
type clusterDemo struct {
	*cli.Call
	dir, binary string
	web         bool
	cluster     *localgroup.Cluster
	conns       []*client.Conn
}

func (d *clusterDemo) cleanUp() {
	for _, conn := range d.conns {
		_ = conn.Close() // Its queue manager is about to be deleted.
	}
	if d.cluster != nil {
		d.cluster.Close()
	}
}

func (d *clusterDemo) show(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, demoLimit)
	defer cancel()
	d.Printf("1. Start three queue managers from one ini file and one MQSC script.\n")
	if err := d.start(ctx); err != nil {
		return err
	}
	last := d.cluster.Members[2]
	for _, step := range []struct {
		title string
		do    func(context.Context) error
		even  []int
	}{
		{"2. Start twelve consumers. Their channel table sends each to QM1 first.", d.connect, []int{4, 4, 4}},
		{"3. Kill QM3 with SIGKILL.", func(context.Context) error { last.Instances[0].Kill(); return nil }, []int{6, 6, 0}},
		{"4. Start QM3 again.", last.Start, []int{4, 4, 4}},
	} {
		d.Printf("\n%s\n", step.title)
		if err := step.do(ctx); err != nil {
			return err
		}
		if err := d.watch(ctx, step.even); err != nil {
			return err
		}
	}
	command := "DISPLAY APSTATUS('" + demoApp + "')"
	output, err := last.Display(ctx, command)
	d.Printf("\n5. Ask any member: %s\n   %s\n", command, strings.ReplaceAll(output, "\n", "\n   "))
	return err
}

func (d *clusterDemo) start(ctx context.Context) (err error) {
	if d.binary, err = os.Executable(); err != nil {
		return err
	}
	d.cluster, err = localgroup.CreateCluster(ctx, localgroup.ClusterOptions{
		Options: localgroup.Options{Binary: d.binary, Dir: d.dir, Single: true, Web: d.web,
			CreateFlags: []string{"-lf", "256"}}, Members: 3,
		MQSC: "DEFINE QLOCAL(" + demoQueue + ") CLUSTER('+AUTOCL+') DEFBIND(NOTFIXED) CLWLUSEQ(ANY) DEFPSIST(YES) REPLACE\n",
	})
	if err != nil {
		return err
	}
	for _, member := range d.cluster.Members {
		if err := member.Start(ctx); err != nil {
			return err
		}
		d.Printf("   %s  %s  pid %d\n", member.Name, member.ConnName(), member.Instances[0].PID())
	}
	return nil
}

func (d *clusterDemo) connect(ctx context.Context) error {
	for range demoConsumers {
		conn, err := client.Connect(ctx, "*"+localgroup.ClusterName,
			client.Options{CCDTURL: d.cluster.Table, AppName: demoApp})
		if err != nil {
			return err
		}
		d.conns = append(d.conns, conn)
		if _, err := conn.Open(ctx, demoQueue, client.OpenOptions{Input: true}); err != nil {
			return err
		}
	}
	return nil
}

// watch prints the counts as QM1 learns them, until they are even.
func (d *clusterDemo) watch(ctx context.Context, even []int) error {
	var shown []int
	for began := time.Now(); !slices.Equal(shown, even); time.Sleep(demoPoll) {
		counts, err := d.cluster.Counts(ctx, d.cluster.Members[0], demoApp)
		if err != nil {
			return errors.Join(fmt.Errorf("the counts are %v, and have not become %v", shown, even), err)
		}
		total := 0
		for _, count := range counts {
			total += count
		}
		if total != demoConsumers || slices.Equal(counts, shown) { // some are on their way
			continue
		}
		line := fmt.Sprintf("%7.1f s", time.Since(began).Seconds())
		for n, count := range counts {
			line += fmt.Sprintf("   %s %2d %-*s", d.cluster.Members[n].Name, count, demoConsumers, strings.Repeat("#", count))
		}
		shown = counts
		d.Printf("%s\n", strings.TrimRight(line, " "))
	}
	return nil
}

func (d *clusterDemo) stayUp(ctx context.Context) error {
	member := d.cluster.Members[0]
	if err := offerConsole(ctx, d.Call, member, "#/cluster"); err != nil {
		return err
	}
	d.Printf(`
The cluster and its consumers stay up until you press Ctrl-C. In another terminal, try:

  export MQ_OVERRIDE_DATA_PATH=%[1]s MQCCDTURL=%[2]s
  echo "DISPLAY APSTATUS('*') TYPE(QMGR)" | %[3]s runmqsc %[4]s
  echo "SUSPEND QMGR CLUSTER(%[5]s)" | %[3]s runmqsc %[4]s
  echo "RESUME QMGR CLUSTER(%[5]s)" | %[3]s runmqsc %[4]s
  %[3]s amqsghac %[6]s '*%[5]s'
`, member.Instances[0].Dir, d.cluster.Table, d.binary, member.Name, localgroup.ClusterName, demoQueue)
	<-ctx.Done()
	return nil
}
