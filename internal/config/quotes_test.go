package config

import (
	"strings"
	"testing"
)

func TestTypographicQuotesAreRefused(t *testing.T) {
	for value, refused := range map[string]bool{
		"“ssl/key”": true, " ‘a b' # note": true, "\x93key\x94": true, `"“a”"`: false, "it’s": false,
		"«secret": false, "": false,
	} {
		_, err := parseIni("qm.ini", []byte("SSL:\n Key="+value))
		if (err != nil) != refused || refused && !strings.Contains(err.Error(), "typographic") {
			t.Errorf("%q: %v", value, err)
		}
	}
	if _, _, err := ParseServer("‘APP/TCP/host’"); err == nil || !strings.Contains(err.Error(), "typographic") {
		t.Errorf("MQSERVER: %v", err)
	}
}
