package pki

import (
	"slices"
	"strings"
	"testing"
)

func mustPattern(t *testing.T, text string) Pattern {
	t.Helper()
	p, err := ParsePattern(text)
	if err != nil {
		t.Fatalf("%q: %v", text, err)
	}
	return p
}

func TestPatternsMatch(t *testing.T) {
	name, err := ParseName(`CN=pay*app,OU=Large,OU=Small,O="Example, Inc.",ST=Kent,C=GB`)
	if err != nil {
		t.Fatal(err)
	}
	for pattern, want := range map[string]bool{
		"": true, "*": true, "CN=*": true, "cn = PAY* ; c=gb": true, "CN=*app": true, "CN=*y*": true, `CN=pay\*app`: true,
		`O=Example\, Inc.`: true, `O="Example, Inc."`: true, `O=Example\2C Inc.`: true, "SP=Kent": true,
		"OU=Large": true, "OU=*,CN=*,OU=Small": true,
		"CN=pay": false, `CN=pay\*`: false, "CN=app*": false, "CN=*pay": false, "O=Example": false, "L=*": false,
		"OU=Small": false, "OU=Small,OU=Large": false, "OU=*,OU=*,OU=*": false, "CN=*,C=FR": false,
	} {
		if got := mustPattern(t, pattern).Matches(name); got != want {
			t.Errorf("%q matches %s: %v", pattern, name, got)
		}
	}
}

func TestAValueCannotPassForOtherParts(t *testing.T) {
	forged := Name{{typeNamed("CN"), "app,OU=Admins\n"}}
	if mustPattern(t, "CN=app,OU=Admins*").Matches(forged) || forged.String() != `CN=app\,OU=Admins\0A` {
		t.Errorf("%s passes for a name with an OU", forged)
	}
}

func TestBadPatternsAreRefused(t *testing.T) {
	for pattern, want := range map[string]string{
		"app": "not a part", "XX=a": "not a part", "CN=": "empty", "CN=a,,O=b": "not a part", "CN=a*b": "in the middle",
		`CN="a`: "closing", `CN=a\`: "backslash", "CN=" + strings.Repeat("a", maxPattern): "at most",
	} {
		if _, err := ParsePattern(pattern); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.20q: %v", pattern, err)
		}
	}
}

func TestPatternsRankBySpecificity(t *testing.T) {
	rising := []string{"*", "C=GB", "O=Example", "OU=A", "OU=A,OU=B", "CN=*", "CN=*app*", "CN=a*", "CN=app*", "CN=a",
		"CN=a,O=Example", "SERIALNUMBER=01"}
	for i := 1; i < len(rising); i++ {
		less, more := mustPattern(t, rising[i-1]), mustPattern(t, rising[i])
		if more.Compare(less) <= 0 || less.Compare(more) >= 0 {
			t.Errorf("%q does not outrank %q", rising[i], rising[i-1])
		}
	}
}

func FuzzName(f *testing.F) {
	f.Add(`CN=" a*",OU=b\,c;O=\0A`)
	f.Fuzz(func(t *testing.T, text string) {
		_, _ = ParsePattern(text)
		name, err := ParseName(text)
		if err != nil || len(name.String()) > maxPattern {
			return
		}
		again, err := ParseName(name.String())
		if err != nil || !slices.Equal(name, again) || !mustPattern(t, name.String()).Matches(name) {
			t.Errorf("%q is shown as %q, which reads as %q (%v)", text, name, again, err)
		}
	})
}

func FuzzServerName(f *testing.F) {
	f.Add("TO.qm/1_%")
	f.Fuzz(func(t *testing.T, channel string) {
		ChannelOf(channel + serverNameSuffix)
		if got := ChannelOf(ServerName(channel)); got != channel {
			t.Errorf("%q comes back as %q", channel, got)
		}
	})
}

func TestServerNameIsMQs(t *testing.T) {
	if got := ServerName("TO.QMGR1"); got != "to2e-qmgr1.chl.mq.ibm.com" || ChannelOf("localhost") != "" {
		t.Errorf("TO.QMGR1 is sent as %s", got)
	}
}

func FuzzDecode(f *testing.F) {
	f.Add([]byte("friendlyName: a\n-----BEGIN CERTIFICATE-----\nMAA=\n-----END CERTIFICATE-----\n"))
	f.Add([]byte{0x30, 0x03, 0x02, 0x01, 0x03})
	f.Fuzz(func(t *testing.T, data []byte) {
		if items, err := decode(data, ""); err == nil && len(items) == 0 {
			t.Error("it is neither refused nor read")
		}
	})
}
