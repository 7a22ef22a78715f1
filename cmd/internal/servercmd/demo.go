package servercmd

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"sync"
	"syscall"
	"time"

	"github.com/troika-mq/troika/client"
	"github.com/troika-mq/troika/cmd/internal/cli"
	"github.com/troika-mq/troika/internal/ledger"
	"github.com/troika-mq/troika/tools/localgroup"
)

var demo = cli.Command{
	Name:    "demo",
	Usage:   "[--cluster] [--keep]",
	Summary: "Run three instances, kill the active one, and check that nothing is lost.",
	Verb:    true,
	Help: `It needs no root and no set-up. The instances listen on free loopback ports and keep their data in a
temporary folder, which is removed at the end. With --cluster it runs a uniform cluster instead, and shows
twelve applications even out as a member leaves and returns.`,
	Run: runDemo,
}

const (
	demoQueue = "DEMO.QUEUE"
	// demoMessages are confirmed before the kill, and as many after it.
	demoMessages = 500
	demoSize     = 2048
	// demoLimit is reached only if something is wrong.
	demoLimit = 2 * time.Minute
)

func runDemo(ctx context.Context, call *cli.Call) (err error) {
	keep := call.Flags.Bool("keep", false, "stay up afterwards, and print the web console's login and commands to try")
	uniform := call.Flags.Bool("cluster", false, "show a uniform cluster balance its applications")
	if _, err := call.Parse(0, 0); err != nil {
		return err
	}
	// A closed terminal or pipe must clean up too, and no second signal may cut that short.
	ctx, stop := signal.NotifyContext(ctx, syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGPIPE)
	defer stop()
	dir, err := os.MkdirTemp("", "troika-demo-")
	if err != nil {
		return fmt.Errorf("%w: set TMPDIR to a folder that you can write", err)
	}
	d := &demonstration{Call: call, dir: dir, web: *keep}
	defer func() { err = errors.Join(err, d.cleanUp()) }()
	show, stayUp := d.show, d.stayUp
	if *uniform {
		c := &clusterDemo{Call: call, dir: dir, web: *keep}
		defer c.cleanUp()
		show, stayUp = c.show, c.stayUp
	}
	if err := show(ctx); ctx.Err() != nil {
		return cli.Exit(130, nil)
	} else if err != nil || !*keep {
		return err
	}
	return stayUp(ctx)
}

type demonstration struct {
	*cli.Call
	dir, binary string
	web         bool
	group       *localgroup.Group
	conn        *client.Conn
	queue       *client.Queue
	ledger      ledger.Ledger
	sent        int
}

func (d *demonstration) cleanUp() error {
	if d.conn != nil {
		_ = d.conn.Close() // Its queue manager is about to be deleted.
	}
	if d.group != nil {
		d.group.Close()
	}
	if err := os.RemoveAll(d.dir); err != nil {
		return err
	}
	d.Printf("\nStopped the instances and removed %s.\n", d.dir)
	return nil
}

func (d *demonstration) show(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, demoLimit)
	defer cancel()
	d.Printf("1. Start one queue manager as three instances.\n")
	active, err := d.start(ctx)
	if err != nil {
		return err
	}
	d.Printf("\n2. Send numbered persistent messages. Each is confirmed once two instances have it on disk.\n")
	if _, err := d.send(ctx, demoMessages); err != nil {
		return err
	}
	d.Printf("   %s confirmed %d messages.\n", active.Name, demoMessages)

	d.Printf("\n3. Kill %s with SIGKILL, and keep sending.\n", active.Name)
	if err := d.failOver(ctx, active); err != nil {
		return err
	}
	d.Printf("\n4. Start %s again.\n", active.Name)
	if err := active.Start(); err != nil {
		return err
	}
	if _, err := d.showGroup(ctx); err != nil {
		return err
	}
	d.Printf("\n5. Get every message, and check them against the sender's ledger.\n")
	return d.check(ctx)
}

func (d *demonstration) start(ctx context.Context) (active *localgroup.Instance, err error) {
	if d.binary, err = os.Executable(); err != nil {
		return nil, err
	}
	if d.group, err = localgroup.Start(ctx, localgroup.Options{Binary: d.binary, Dir: d.dir, Web: d.web}); err != nil {
		return nil, err
	}
	if _, err := d.group.MQSC(ctx, "DEFINE QLOCAL("+demoQueue+") DEFPSIST(YES)\n"); err != nil {
		return nil, err
	}
	if d.conn, err = client.Connect(ctx, d.group.Name,
		client.Options{ConnName: d.group.ConnName(), Channel: localgroup.Channel}); err != nil {
		return nil, err
	}
	if d.queue, err = d.conn.Open(ctx, demoQueue, client.OpenOptions{Output: true, Input: true}); err != nil {
		return nil, err
	}
	return d.showGroup(ctx)
}

// showGroup waits until all instances are in sync, lists them, and returns the active one.
func (d *demonstration) showGroup(ctx context.Context) (*localgroup.Instance, error) {
	active, err := d.group.WaitQuorum(ctx, len(d.group.Instances))
	if err != nil {
		return nil, err
	}
	for _, instance := range d.group.Instances {
		role := "replica, in sync"
		if instance == active {
			role = "active"
		}
		d.Printf("   %-5s  %s  pid %-7d  %s\n", instance.Name, instance.ConnName(), instance.PID(), role)
	}
	return active, nil
}

// send puts until n more messages are confirmed, and returns the longest wait for a confirm.
func (d *demonstration) send(ctx context.Context, n int) (gap time.Duration, err error) {
	for last := time.Now(); n > 0; n-- {
		d.sent++
		m := ledger.Message{Queue: demoQueue, Number: d.sent}
		_, err := d.queue.Put(ctx, &client.Message{Body: m.Body(demoSize), Persistence: client.Persistent},
			client.PutOptions{})
		if err != nil {
			return 0, err
		}
		d.ledger.Put(m, ledger.Confirmed)
		gap, last = max(gap, time.Since(last)), time.Now()
	}
	return gap, nil
}

func (d *demonstration) failOver(ctx context.Context, active *localgroup.Instance) error {
	var killing sync.WaitGroup
	killing.Go(active.Kill)
	gap, err := d.send(ctx, demoMessages)
	killing.Wait()
	if err != nil {
		return err
	}
	elected, err := d.group.Active(ctx)
	if err != nil {
		return err
	}
	d.Printf("   The other two elected %s, and the client reconnected by itself.\n", elected.Name)
	d.Printf("   The longest gap between two confirms was %d ms. %d more messages are confirmed.\n",
		gap.Milliseconds(), demoMessages)
	return nil
}

func (d *demonstration) check(ctx context.Context) error {
	for {
		got, err := d.queue.Get(ctx, client.GetOptions{})
		if errors.Is(err, client.ErrNoMessage) {
			break
		} else if err != nil {
			return err
		}
		m, err := ledger.Parse(got.Body)
		if err != nil {
			return err
		}
		d.ledger.Got(m, ledger.Confirmed)
	}
	r := d.ledger.Check()
	d.Printf("   confirmed %d, unknown %d, received %d: lost %d, repeated %d, out of order %d\n",
		r.Confirmed, r.Unknown, r.Received, len(r.Lost), len(r.Repeated), len(r.Reordered))
	if err := r.Err(); err != nil {
		return err
	}
	d.Printf("   Every confirmed message arrived once, in order.\n")
	return nil
}
