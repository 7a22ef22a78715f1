package ha

import (
	"context"
	"errors"
	"strings"
	"testing"

	"github.com/troika-mq/troika/ha/internal/peer"
)

func TestOnlyTheInstanceThatIsMeantAnswersItsOwnGroup(t *testing.T) {
	members := []Member{{"a", freeAddress(t)}, {"b", freeAddress(t)}}
	answerer := &Node{config: Config{QueueManager: "QM", Instance: "a", Members: members,
		Answer: func(_ context.Context, question string) (any, error) {
			if question != "ping" {
				return nil, errors.New("no such question")
			}
			return "pong", nil
		}}.withDefaults()}
	network, err := peer.Listen(answerer.networkConfig())
	must(t, err)
	defer network.Close()
	// Its watch must not call a port that another test may take.
	network.Move("b", members[0].Address)
	network.Start()
	misplaced := []Member{{"c", members[0].Address}, members[1]}
	for _, c := range []struct {
		caller             Config
		of, question, want string
	}{
		{Config{QueueManager: "QM", Instance: "b", Members: members}, "a", "ping", "pong"},
		{Config{QueueManager: "QM", Instance: "b", Members: members}, "a", "other", "no such question"},
		{Config{QueueManager: "OTHER", Instance: "b", Members: members}, "a", "ping",
			`of queue manager "QM" is at that address`},
		{Config{QueueManager: "QM", Instance: "b", Members: misplaced}, "c", "ping", `instance "a" of`},
		{Config{QueueManager: "QM", Instance: "x", Members: members}, "a", "ping", "not among its NativeHAInstance stanzas"},
	} {
		eventually(t, "the answer is "+c.want, func() bool {
			var answer string
			if err := c.caller.Ask(t.Context(), c.of, c.question, &answer); err != nil {
				answer = err.Error()
			}
			return strings.Contains(answer, c.want)
		})
	}
}

func TestAHandOverPrefersAFitReplica(t *testing.T) {
	self := peer.Report{Voters: []string{"a#1", "b#1", "c#1"},
		Replicas: map[string]peer.Progress{"b#1": {InSync: true, Match: 9}, "c#1": {InSync: true, Match: 8}}}
	groupPeers := map[string]peer.Peer{"b": {Report: peer.Report{Unfit: "its link is down"}}}
	if got, err := chooseSuccessor(self, groupPeers, ""); got != "c#1" {
		t.Errorf("got %q, %v", got, err)
	}
}
