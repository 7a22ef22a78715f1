package mix

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"time"

	"github.com/troika-mq/troika/client"
	"github.com/troika-mq/troika/internal/control"
	"github.com/troika-mq/troika/internal/layout"
	"github.com/troika-mq/troika/internal/ledger"
	"github.com/troika-mq/troika/tests/rig"
	"github.com/troika-mq/troika/tools/localgroup"
)

// coins is how many messages the two accounts hold between them, at every moment.
const coins = 10

var accountNames = [2]string{"ACCOUNT.A", "ACCOUNT.B"}

// Units of work move messages between two queues, and take effect wholly or not at all.
var transfers = feature{
	name:        "transfers",
	definitions: "DEFINE QLOCAL(ACCOUNT.A)\nDEFINE QLOCAL(ACCOUNT.B)\n",
	start: func(a *application) exercise {
		var x accounts
		for place, name := range accountNames {
			x[place] = &backlog{application: a, queue: a.open(name, readWrite)}
		}
		for range coins {
			a.must(x[0].queue, x[0].add(a.mix.t.Context(), "coin", nil))
		}
		return x
	},
}

type accounts [2]*backlog

func (x accounts) produce(ctx context.Context) error {
	from, to := x[0], x[1]
	if from.random.IntN(coins) >= len(from.due) {
		from, to = to, from
	}
	var coin ledger.Message
	err := from.transact(ctx, func() error {
		if _, err := expect(ctx, from.queue, client.GetOptions{}, from.due[0]); err != nil {
			return err
		}
		var message *client.Message
		coin, message = from.newMessage("coin")
		_, err := to.queue.Put(ctx, message, client.PutOptions{Syncpoint: true})
		return err
	})
	if err == nil {
		from.due, to.due = from.due[1:], append(to.due, coin)
	}
	return err
}

func (x accounts) consume(ctx context.Context, all bool) error {
	if !all {
		return nil
	}
	for _, account := range x {
		info, err := account.queue.Inquire(ctx)
		if err != nil {
			return err
		}
		if info.Depth != len(account.due) {
			return fmt.Errorf("%s holds %d messages in place of %d", account.queue.Name(), info.Depth, len(account.due))
		}
	}
	return nil
}

// A backup from any instance may fail during a fault. One that succeeds can be restored, and is of one
// moment: it holds all the coins of the transfers, each once.
var backups = feature{
	name:   "backups",
	costly: 4 * time.Second,
	start:  startBackups,
}

// startBackups waits until the replicas have the coins, since their backups may be a little behind.
func startBackups(a *application) exercise {
	t, group := a.mix.t, a.mix.options.Group
	lsn := group.Active().Status(t.Context()).LSN
	for _, i := range group.Instances {
		rig.Eventually(t, i.Name+" has the coins", func() bool { return i.Status(t.Context()).LSN >= lsn })
	}
	return &backedUp{application: a, dir: t.TempDir()}
}

type backedUp struct {
	*application
	dir string
	// waiting is set while a backup has not been restored yet.
	waiting bool
}

func (x *backedUp) file() string { return filepath.Join(x.dir, "backup") }

func (x *backedUp) produce(ctx context.Context) error {
	instances := x.mix.options.Group.Group.Instances
	if err := x.backUp(ctx, instances[x.random.IntN(len(instances))]); err != nil {
		return fmt.Errorf("%w: %w", errExcused, err)
	}
	return nil
}

// backUp asks the running instance. The command would take the lock of one that is down, and keep it from starting.
func (x *backedUp) backUp(ctx context.Context, from *localgroup.Instance) error {
	ctx, cancel := context.WithTimeout(ctx, longestWait)
	defer cancel()
	var content bytes.Buffer
	if _, err := control.Request(ctx, from.Paths, control.Job{Task: control.Backup}, &content); err != nil {
		return err
	}
	err := os.WriteFile(x.file(), content.Bytes(), 0o600)
	x.waiting = err == nil
	return err
}

var accountDepth = regexp.MustCompile(`(?m)^ +ACCOUNT\.[AB] +(\d+)$`)

func (x *backedUp) consume(ctx context.Context, all bool) error {
	for all && !x.waiting {
		active, err := x.mix.options.Group.Group.Active(ctx)
		if err != nil {
			return fmt.Errorf("no backup can be taken: %w", err)
		}
		_ = x.backUp(ctx, active) // An election may interrupt it.
	}
	if !x.waiting {
		return nil
	}
	x.waiting = false
	root := filepath.Join(x.dir, "restored")
	defer os.RemoveAll(root)
	restore := exec.CommandContext(ctx, x.mix.options.Binary, "restore", x.file())
	restore.Env = append(os.Environ(), layout.RootVariable+"="+root)
	output, err := restore.CombinedOutput()
	if err != nil {
		return fmt.Errorf("restoring a backup: %w\n%s", err, output)
	}
	total := 0
	for _, match := range accountDepth.FindAllSubmatch(output, -1) {
		depth, _ := strconv.Atoi(string(match[1])) // They are digits.
		total += depth
	}
	if total != coins {
		return fmt.Errorf("a backup holds %d coins in place of %d:\n%s", total, coins, output)
	}
	return nil
}
