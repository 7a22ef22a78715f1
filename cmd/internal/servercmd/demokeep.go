package servercmd

import (
	"context"
	"crypto/rand"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"github.com/troika-mq/troika/cmd/internal/cli"
	"github.com/troika-mq/troika/internal/control"
	"github.com/troika-mq/troika/internal/layout"
	"github.com/troika-mq/troika/tools/localgroup"
)

// demoRestartDelay leaves time to look at a group that lacks an instance.
const demoRestartDelay = 5 * time.Second

// stayUp prints commands for the running queue manager, and supervises it until ctx ends.
func (d *demonstration) stayUp(ctx context.Context) error {
	_ = d.conn.Close() // It has no work open.
	d.conn = nil
	bin, err := d.linkCommands(ctx)
	if err != nil {
		return err
	}
	active, err := d.group.Active(ctx)
	if err != nil {
		return err
	}
	// Local commands go to an instance that the suggested kill leaves alive.
	home := d.group.Instances[0]
	if home == active {
		home = d.group.Instances[1]
	}
	if err := offerConsole(ctx, d.Call, d.group, ""); err != nil {
		return err
	}
	name := d.group.Name
	d.Printf("\n%s stays up until you press Ctrl-C. Paste this into another terminal:\n\n", name)
	d.Printf("   export PATH=%s:\"$PATH\"\n", shellWord(bin))
	d.Printf("   export %s=%s\n", layout.RootVariable, shellWord(home.Dir))
	d.Printf("   export MQSERVER=%s\n", shellWord(d.group.MQServer()))
	d.Printf("\nThen try these. An instance that you kill is started again after %v.\n\n", demoRestartDelay)
	d.Printf("   dspmq -o nativeha -x\n")
	d.Printf("   troika bench --duration 2s %s\n", name)
	d.Printf("   echo hello | amqsputc %s %s\n", demoQueue, name)
	d.Printf("   kill -9 %d\n", active.PID())
	d.Printf("   echo 'DISPLAY QLOCAL(%s) CURDEPTH' | runmqsc -c %s\n", demoQueue, name)
	d.Printf("   amqsgetc %s %s\n\n", demoQueue, name)
	return d.superviseInstances(ctx, active)
}

// offerConsole adds an administrator with a new password, and prints the way to a page of the console.
func offerConsole(ctx context.Context, call *cli.Call, g *localgroup.Group, page string) error {
	const user, passwordLength = "demo", 16
	active, err := g.Active(ctx)
	if err != nil {
		return err
	}
	password := strings.ToLower(rand.Text()[:passwordLength])
	if _, err := active.Run(ctx, password+"\n", "user", "add", "--group", "mqm", g.Name, user); err != nil {
		return err
	}
	call.Printf("\nOpen the web console in a browser:\n\n   address   %s/console/%s\n   user      %s\n   password  %s\n",
		active.WebURL(), page, user, password)
	return nil
}

// linkCommands makes a folder that holds every command by its own name.
func (d *demonstration) linkCommands(ctx context.Context) (string, error) {
	names, err := d.group.Instances[0].Run(ctx, "", "programs")
	if err != nil {
		return "", err
	}
	bin, err := filepath.Abs(filepath.Join(d.dir, "bin"))
	if err != nil {
		return "", err
	}
	if err := os.Mkdir(bin, 0o700); err != nil {
		return "", err
	}
	for _, name := range append(strings.Fields(names), "troika") {
		if err := os.Symlink(d.binary, filepath.Join(bin, name)); err != nil {
			return "", err
		}
	}
	return bin, nil
}

var plainWord = regexp.MustCompile(`^[\w./-]+$`)

func shellWord(text string) string {
	if plainWord.MatchString(text) {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}

// superviseInstances reports each change of the active instance, and restarts instances that have ended.
func (d *demonstration) superviseInstances(ctx context.Context, active *localgroup.Instance) error {
	downSince := map[*localgroup.Instance]time.Time{}
	ticker := time.NewTicker(100 * time.Millisecond)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-ticker.C:
		}
		for _, instance := range d.group.Instances {
			since, down := downSince[instance]
			switch {
			case instance.PID() != 0:
				if instance != active && instance.Status(ctx).State == control.Running {
					active = instance
					d.Printf("%s is now active, pid %d. Its console is %s/console/\n",
						instance.Name, instance.PID(), instance.WebURL())
				}
			case !down:
				downSince[instance] = time.Now()
				d.Printf("%s has ended.\n", instance.Name)
			case time.Since(since) >= demoRestartDelay:
				delete(downSince, instance)
				if err := instance.Start(); err != nil {
					return err
				}
				d.Printf("%s is started again, pid %d.\n", instance.Name, instance.PID())
			}
		}
	}
}
