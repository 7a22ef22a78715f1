package config

import (
	"context"
	"errors"
	"net/netip"
	"testing"
)

func TestPortsOverlap(t *testing.T) {
	for _, c := range []struct {
		a, b string
		want bool
	}{
		{":1414", ":1414", true},
		{":1414", "192.0.2.1:1414", true},
		{"192.0.2.1:1414", "0.0.0.0:1414", true},
		{"LocalHost:1414", "127.0.0.1:1414", true},
		{"192.0.2.1:1414", "192.0.2.2:1414", false},
		{":1414", ":1415", false},
	} {
		if got := (Port{Address: c.a}).Overlaps(Port{Address: c.b}); got != c.want {
			t.Errorf("%s and %s overlap: %v", c.a, c.b, got)
		}
	}
}

func TestAnInstanceWhoseOwnNameIsOnLoopbackListensWhereItsPeersReachIt(t *testing.T) {
	hosts := map[string]string{"mq1": "127.0.1.1", "mq2": "192.0.2.2", "mq3": "192.0.2.3", "localhost": "127.0.0.1",
		"127.0.0.1": "127.0.0.1"}
	lookUp := func(_ context.Context, host string) ([]netip.Addr, error) {
		if ip, known := hosts[host]; known {
			return []netip.Addr{netip.MustParseAddr(ip)}, nil
		}
		return nil, errors.New("no such host")
	}
	for _, c := range []struct{ what, own, peer, local, want string }{
		{"Debian's line", "mq1:9414", "mq2:9414", "", ":9414"},
		{"the name server is not up yet", "mq1:9414", "unknown:9414", "", ":9414"},
		{"LocalAddress decides", "mq1:9414", "mq2:9414", "192.0.2.1:9414", "192.0.2.1:9414"},
		{"a real address", "mq3:9414", "mq2:9414", "", ""},
		{"a group on one host", "mq1:9414", "mq1:9415", "", ""},
		{"loopback is asked for by name", "localhost:9414", "mq2:9414", "", ""},
		{"loopback is asked for by number", "127.0.0.1:9414", "mq2:9414", "", ""},
	} {
		own := Member{Address: c.own}
		group := NativeHA{Local: own, Members: []Member{own, {Address: c.peer}}, LocalAddress: c.local}
		if got := group.ListenAddress(t.Context(), lookUp); got != c.want {
			t.Errorf("%s: it listens on %q, want %q", c.what, got, c.want)
		}
	}
}
