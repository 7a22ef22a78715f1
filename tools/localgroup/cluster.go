package localgroup

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/troika-mq/troika/client"
)

// ClusterName names the uniform cluster of CreateCluster, and the group in its channel table.
const ClusterName = "UNICLUS"

// ClusterOptions describe a uniform cluster. The Options apply to each member, but for Name.
type ClusterOptions struct {
	Options
	// Members is how many there are, at least two. They are QM1, QM2 and so on.
	Members int
	// Keys are more lines for the AutoCluster stanza, and MQSC more for the shared script.
	Keys, MQSC string
}

// A Cluster is a uniform cluster whose members share one ini file and one script.
type Cluster struct {
	Members []*Group
	// Table is the path of a channel table with one entry, the group ClusterName, for all members.
	Table string
}

const clusterScript = `ALTER QMGR CHLAUTH(DISABLED) CONNAUTH(' ')
DEFINE CHANNEL('+AUTOCL+_+QMNAME+') CHLTYPE(CLUSRCVR) TRPTYPE(TCP) CONNAME('+CONNAME+') CLUSTER('+AUTOCL+') REPLACE
DEFINE CHANNEL(` + Channel + `) CHLTYPE(SVRCONN) REPLACE
`

// CreateCluster creates the members and starts none.
func CreateCluster(ctx context.Context, options ClusterOptions) (_ *Cluster, err error) {
	c := &Cluster{Table: filepath.Join(options.Dir, "ccdt.json")}
	defer func() {
		if err != nil {
			c.Close()
		}
	}()
	ini, script := filepath.Join(options.Dir, "uniform.ini"), filepath.Join(options.Dir, "uniform.mqsc")
	for n := range options.Members {
		g := &Group{Name: fmt.Sprint("QM", n+1), options: options.Options}
		g.options.Dir, c.Members = filepath.Join(options.Dir, g.Name), append(c.Members, g)
		if err := g.reserve(); err != nil {
			return nil, err
		}
		g.options.CreateFlags = slices.Concat(options.CreateFlags,
			[]string{"-ii", ini, "-ic", script, "-iv", "CONNAME=" + g.ConnName()})
	}
	stanza := "AutoCluster:\n   Type=Uniform\n   ClusterName=" + ClusterName + "\n"
	for n, g := range c.Members[:2] {
		stanza += fmt.Sprintf("   Repository%dName=%s\n   Repository%[1]dConname=%[3]s\n", n+1, g.Name, g.ConnName())
	}
	err = errors.Join(os.WriteFile(ini, []byte(stanza+options.Keys), 0o600),
		os.WriteFile(script, []byte(clusterScript+options.MQSC), 0o600),
		os.WriteFile(c.Table, c.table(), 0o600))
	for _, g := range c.Members {
		if err == nil {
			err = g.create(ctx)
		}
	}
	if err != nil {
		return nil, err
	}
	return c, nil
}

func (c *Cluster) table() []byte {
	var hosts []string
	for _, g := range c.Members {
		for _, i := range g.Instances {
			hosts = append(hosts, fmt.Sprintf(`{"host": %q, "port": %d}`, i.host.Address, i.Port))
		}
	}
	return fmt.Appendf(nil, `{"channel": [{"name": %q, "type": "clientConnection",
  "clientConnection": {"queueManager": "*%s", "connection": [%s]},
  "connectionManagement": {"defaultReconnect": "yes", "affinity": "none"}}]}
`, Channel, ClusterName, strings.Join(hosts, ", "))
}

// Close kills all members.
func (c *Cluster) Close() {
	for _, g := range c.Members {
		g.Close()
	}
}

// Display runs one MQSC command on a connection of its own, which is quicker than runmqsc.
func (g *Group) Display(ctx context.Context, command string) (string, error) {
	conn, err := client.Connect(ctx, g.Name,
		client.Options{ConnName: g.ConnName(), Channel: Channel, AppName: "display", Reconnect: client.ReconnectOff})
	if err != nil {
		return "", err
	}
	defer conn.Close()
	result, err := conn.MQSC(ctx, command)
	return strings.Join(result.Lines, "\n"), err
}

var memberCount = regexp.MustCompile(`\bCOUNT\((\d+)\)\s+QMNAME\((\S+)\)`)

// Counts returns each member's instances of an application, as one of them knows them.
func (c *Cluster) Counts(ctx context.Context, from *Group, app string) ([]int, error) {
	output, err := from.Display(ctx, "DISPLAY APSTATUS('"+app+"') TYPE(QMGR) COUNT QMNAME")
	counts := make([]int, len(c.Members))
	for _, found := range memberCount.FindAllStringSubmatch(output, -1) {
		if at := slices.IndexFunc(c.Members, func(g *Group) bool { return g.Name == found[2] }); at >= 0 {
			counts[at], _ = strconv.Atoi(found[1]) // the pattern admits only digits
		}
	}
	return counts, err
}
