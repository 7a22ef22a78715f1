package cmqc

import (
	"testing"
)

func TestTextEndsAtANullAndIsPaddedWithBlanks(t *testing.T) {
	md := MQMD_DEFAULT
	copy(Bytes(&md)[100:], "REPLIES \x00rubbish")
	if got := Text(md.ReplyToQ[:]); got != "REPLIES" {
		t.Errorf("ReplyToQ is %q", got)
	}
	for text, want := range map[string]string{"MQSTR": MQFMT_STRING, "": MQFMT_NONE, "123456789": "12345678"} {
		if SetText(md.Format[:], text); string(md.Format[:]) != want {
			t.Errorf("%q is stored as %q", text, md.Format)
		}
	}
}
