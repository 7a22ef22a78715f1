package config

import (
	"fmt"
	"strings"
)

const (
	clusterStanza = "AutoCluster"
	clusterInsert = "AUTOCL"

	maxObjectName = 48
	// MaxChannelName is the length of a channel's name.
	MaxChannelName = 20
)

// AutoCluster describes the uniform cluster of which the queue manager is a member.
type AutoCluster struct {
	Name string
	// Repositories are the full ones. With none, the administrator defines them and the senders.
	Repositories []Repository
	// SteerQueues are names, perhaps generic, of the queues whose messages follow the consumers.
	SteerQueues []string
}

// A Repository is a queue manager and where it is reached.
type Repository struct{ Name, ConnName string }

func isObjectName(name string) bool {
	return name != "" && len(name) <= maxObjectName && madeOf(name, "./_%")
}

func (qm *QueueManager) readAutoCluster(s stanza) error {
	if len(s.settings) == 0 {
		return nil
	}
	kind, typed := s.get("Type")
	name, named := s.get("ClusterName")
	switch first := s.settings[0]; {
	case !typed:
		return first.Errorf("%s has no Type: add Type=Uniform", clusterStanza)
	case !strings.EqualFold(kind.value, "Uniform"):
		return kind.Errorf("Type is %.80q: the only type is Uniform", kind.value)
	case !named:
		return first.Errorf("%s has no ClusterName: add the name that all members share", clusterStanza)
	case !isObjectName(name.value):
		return name.Errorf("ClusterName is %.80q: use up to %d of A-Z a-z 0-9 . / _ %%", name.value, maxObjectName)
	}
	auto := &AutoCluster{Name: name.value}
	for _, key := range []string{"Repository1", "Repository2"} {
		if err := auto.readRepository(s, key); err != nil {
			return err
		}
	}
	steered, _ := s.get("SteerQueues")
	auto.SteerQueues = strings.Fields(strings.ReplaceAll(steered.value, ",", " "))
	for _, pattern := range auto.SteerQueues {
		if pattern != "*" && !isObjectName(strings.TrimSuffix(pattern, "*")) {
			return steered.Errorf("SteerQueues has %.80q: list queue names, which may end in *, as in SteerQueues=ORDERS,PAY.*",
				pattern)
		}
	}
	qm.AutoCluster = auto
	return nil
}

func (a *AutoCluster) readRepository(s stanza, key string) error {
	name, _ := s.get(key + "Name")
	address, _ := s.get(key + "Conname")
	_, malformed := ParseConnName(address.value)
	pair := fmt.Sprintf("give both %[1]sName and %[1]sConname, or neither", key)
	switch {
	case name.value == "" && address.value == "":
		return nil
	case name.value == "":
		return address.Errorf("the repository has no name: %s", pair)
	case address.value == "":
		return name.Errorf("the repository has no address: %s", pair)
	case !isObjectName(name.value):
		return name.Errorf("%sName is %.80q: use a queue manager's name", key, name.value)
	case malformed != nil:
		return address.Errorf("%sConname: %v", key, malformed)
	case len(a.Repositories) > 0 && a.Repositories[0].Name == name.value:
		return name.Errorf("both repositories are %s: name two queue managers", name.value)
	}
	a.Repositories = append(a.Repositories, Repository{name.value, address.value})
	return nil
}
