// Package metrics tests /metrics on real instances and, with the tag prometheus, the files in monitoring/.
package metrics

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"

	"github.com/troika-mq/troika/client"
	"github.com/troika-mq/troika/internal/pki"
	"github.com/troika-mq/troika/tests/rig"
	"github.com/troika-mq/troika/tests/rig/pkitest"
	"github.com/troika-mq/troika/tools/localgroup"
)

func TestMain(m *testing.M) { os.Exit(rig.Main(m)) }

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func readFile(t testing.TB, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	check(t, err)
	return string(data)
}

func fetch(ctx context.Context, url string) (string, error) {
	request, err := http.NewRequestWithContext(ctx, "GET", url, nil)
	if err != nil {
		return "", err
	}
	response, err := (&http.Client{Timeout: rig.Patience}).Do(request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err == nil && response.StatusCode != http.StatusOK {
		err = fmt.Errorf("status %d: %s", response.StatusCode, body)
	}
	return string(body), err
}

// A page has each sample by its name and labels as they are written, but without the label qmgr.
type page map[string]float64

// scrape fails on a page that Prometheus would not take, or that docs/operate/monitoring.md does not cover.
func scrape(t testing.TB, root string) page {
	t.Helper()
	text, err := fetch(t.Context(), root+"/metrics")
	check(t, err)
	parser := expfmt.NewTextParser(model.LegacyValidation)
	families, err := parser.TextToMetricFamilies(strings.NewReader(text))
	check(t, err)
	manual := readFile(t, "../../docs/operate/monitoring.md")
	for name := range families {
		if !strings.HasPrefix(name, "go_") && !strings.HasPrefix(name, "process_") &&
			!strings.Contains(manual, "`"+name+"`") {
			t.Fatalf("docs/operate/monitoring.md lacks %s", name)
		}
	}
	p, plain := page{}, strings.NewReplacer(`{qmgr="QM1"}`, "", `qmgr="QM1",`, "")
	for line := range strings.Lines(text) {
		if at := strings.LastIndex(line, " "); line[0] != '#' {
			series := plain.Replace(line[:at])
			if _, twice := p[series]; twice {
				t.Fatalf("%s is there twice", series)
			}
			p[series], err = strconv.ParseFloat(strings.TrimSpace(line[at:]), 64)
			check(t, err)
		}
	}
	return p
}

// await waits for a page that has the samples, since one may be served for a while.
func await(t testing.TB, root string, want page) (got page) {
	t.Helper()
	var wrong []string
	defer func() {
		if len(wrong) > 0 {
			t.Log(strings.Join(wrong, "\n"))
		}
	}()
	rig.Eventually(t, "the metrics are right", func() bool {
		got, wrong = scrape(t, root), nil
		for series, value := range want {
			if v, ok := got[series]; !ok || v != value {
				wrong = append(wrong, fmt.Sprintf("%s is %v (present: %v), not %v", series, v, ok, value))
			}
		}
		return wrong == nil
	})
	return got
}

func (p page) lacks(t testing.TB, part string) {
	t.Helper()
	for series := range p {
		if strings.Contains(series, part) {
			t.Fatalf("the page has %s", series)
		}
	}
}

func connect(t testing.TB, g *rig.Group, options client.Options) *client.Conn {
	t.Helper()
	options.ConnName, options.Channel = g.ConnName(), rig.Channel
	conn, err := client.Connect(t.Context(), g.Name, options)
	check(t, err)
	t.Cleanup(func() { _ = conn.Close() })
	return conn
}

func open(t testing.TB, conn *client.Conn, name string) *client.Queue {
	t.Helper()
	q, err := conn.Open(t.Context(), name, client.OpenOptions{Input: true, Output: true})
	check(t, err)
	return q
}

func put(t testing.TB, q *client.Queue, count int, m client.Message, options client.PutOptions) {
	t.Helper()
	for range count {
		_, err := q.Put(t.Context(), &m, options)
		check(t, err)
	}
}

// startGroup starts three instances that replicate with TLS. renew gives one a certificate for so many
// days, which it takes up at the next refresh.
func startGroup(t *testing.T) (_ *rig.Group, renew func(i *rig.Instance, days int) time.Time) {
	// A long timeout keeps a slow machine from holding elections.
	g := rig.Create(t, rig.Options{Web: true, Ini: "NativeHALocalInstance:\n KeyRepository=key\n HeartbeatTimeout=5000\n"})
	ca := pkitest.New(t, "CA")
	renew = func(i *rig.Instance, days int) time.Time {
		p := ca.IssueUntil(pki.QueueManagerTemplate(g.Name, i.Name, []string{"127.0.0.1"}), time.Now().AddDate(0, 0, days))
		ca.Write(filepath.Join(i.Paths.DataDir, "key"), p)
		return p.Certificate.NotAfter
	}
	for _, i := range g.Instances {
		renew(i, 100)
	}
	g.Start()
	return g, renew
}

// startCluster starts a uniform cluster of two, with two instances of the application "pay" that both
// begin on the first member.
func startCluster(t *testing.T) []*rig.Group {
	u := rig.CreateUniform(t, rig.UniformOptions{Options: rig.Options{Single: true, Web: true}, Members: 2})
	members := u.Members
	members[0].Start()
	for range 2 {
		conn, err := client.Connect(t.Context(), "*"+localgroup.ClusterName, client.Options{CCDTURL: u.Table, AppName: "pay"})
		check(t, err)
		t.Cleanup(func() { _ = conn.Close() })
	}
	members[1].Start()
	u.Spread("pay", 1, 1)
	return members
}
