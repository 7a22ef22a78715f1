package mqi

import (
	"crypto/tls"
	"net"
	"testing"
)

func TestWhereAPasswordMayGo(t *testing.T) {
	for _, c := range []struct {
		options           Options
		peer, environment string
		want              bool
	}{
		{Options{}, "192.0.2.1", "", false},
		{Options{}, "192.0.2.1", "no", false},
		{Options{}, "192.0.2.1", "Yes", true},
		{Options{}, "127.0.0.1", "", true},
		{Options{}, "::1", "", true},
		{Options{PlainPassword: true}, "192.0.2.1", "", true},
		{Options{TLS: &tls.Config{}}, "192.0.2.1", "", true},
	} {
		t.Setenv("TROIKA_PLAIN_PASSWORD", c.environment)
		if got := (&dialer{Options: c.options}).mayCarryPassword(&net.TCPAddr{IP: net.ParseIP(c.peer)}); got != c.want {
			t.Errorf("%+v: %v", c, got)
		}
	}
}
