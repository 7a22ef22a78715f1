//go:build jms

package jms

import (
	"bufio"
	"flag"
	"fmt"
	"strings"
	"testing"

	"github.com/troika-mq/troika/tests/rig"
)

var onlyCases = flag.String("cases", "", "a regular expression that chooses among the JUnit cases")

// junit runs JUnit classes by way of java/Rig.java, does what they ask of the queue manager, and
// reports each case as a subtest. It returns how many have passed.
func junit(t *testing.T, g *rig.Group, classPath string, classes ...string) (passed int) {
	cmd := command(t, javaWith(classPath, append([]string{"Rig", g.ConnName(), *onlyCases}, classes...)...)...)
	var complaints strings.Builder
	cmd.Stderr = &complaints
	answers, requests := must(cmd.StdinPipe()), bufio.NewScanner(must(cmd.StdoutPipe()))
	check(t, cmd.Start())
	for requests.Scan() {
		switch verb, rest, _ := strings.Cut(requests.Text(), " "); verb {
		case "MQSC":
			_, _ = fmt.Fprintln(answers, strings.Join(strings.Fields(g.MQSC(rest)), " "))
		case "FAILOVER":
			g.Active().Kill()
			g.Active()
			g.Start()
			_, _ = fmt.Fprintln(answers)
		case "PASS":
			passed++
			t.Run(rest, func(*testing.T) {})
		case "FAIL":
			name, cause, _ := strings.Cut(rest, " ")
			t.Run(name, func(t *testing.T) { t.Error(strings.ReplaceAll(cause, "\t", "\n")) })
		}
	}
	if err := cmd.Wait(); err != nil || passed == 0 || t.Failed() {
		t.Fatalf("%d cases have passed, and Java has ended with %v:\n%.1500s", passed, err, &complaints)
	}
	return passed
}

// JORAM is written for javax.jms, so it tests that jar.
func TestJORAM(t *testing.T) {
	const cases = 196
	classes := strings.Fields(`connection.Connection connection.TopicConnection message.MessageBody
		message.MessageDefault message.MessageType message.headers.MessageHeader message.properties.JMSXProperty
		message.properties.MessagePropertyConversion message.properties.MessageProperty queue.QueueBrowser
		queue.TemporaryQueue selector.SelectorSyntax selector.Selector session.QueueSession session.Session
		session.TopicSession session.UnifiedSession topic.TemporaryTopic`)
	for i, name := range classes {
		classes[i] = "org.objectweb.jtests.jms.conform." + name + "Test"
	}
	g := rig.Start(t, rig.Options{Single: true})
	if passed := junit(t, g, jar("troika-jms-javax.jar")+":"+programs(), classes...); passed != cases {
		t.Errorf("%d of the %d cases have run", passed, cases)
	}
}

func TestAPI(t *testing.T) {
	junit(t, rig.Start(t, rig.Options{Single: true}), provider()+":"+programs(),
		"ConsumerCases", "PoisonCases", "ProducerCases", "TopicCases", "ServerCases")
}

func TestAPIThroughFailovers(t *testing.T) {
	junit(t, rig.Start(t, rig.Options{}), provider()+":"+programs(), "FailoverCases")
}
