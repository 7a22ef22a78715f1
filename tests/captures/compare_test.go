//go:build samples

package captures

import (
	"bytes"
	"fmt"
	"regexp"
)

// A field is a part of an answer's body that cannot be the same on two servers. Ours must have the form.
type field struct {
	name         string
	offset, size int
	form         string // a regular expression; empty takes anything
}

const dynamicName = `^AMQ\.[0-9A-F]{16} +$`

// ownFields lists all in which our answer may differ from the recorded one.
func ownFields(recorded segment) []field {
	switch recorded.kind() {
	case typeID:
		return []field{
			{"process, thread and trace ids", 136, 12, ""},
			{"product", 148, 12, `^MQMM0904\d{4}$`},
			{"queue manager id", 160, 48, `^QM\d_\S+ *$`},
			{"password protection, which we decline", 208, 4, `^\x00\x00`},
			{"its nonce", 228, 12, ""},
		}
	case typeSocketAction:
		return []field{{"thread and trace ids", 12, 8, ""}}
	case typeConnected:
		own := []field{{"connection id", 164, 8, ""}}
		if bytes.HasPrefix(recorded.body()[276:], []byte("MQCT")) {
			own = append(own, field{"generated tag", 276, 128, `^MQCT[0-9A-F]{16}QM\d_\S+\x00+$`})
		}
		return own
	case typeInquired:
		return ownAttributes(recorded)
	case typePutDone:
		own := []field{{"message id", 64, 24, `^AMQ QM\d `}, {"date and time", 320, 16, `^20\d{14}$`}}
		if bytes.HasPrefix(recorded.body()[88:], []byte("AMQ ")) {
			own = append(own, field{"new correlation id", 88, 24, `^AMQ QM\d `})
		}
		return own
	case typeSPIDone:
		if end := len(recorded.body()); madeQueue(recorded) != "" {
			return []field{{"name", 152, 48, dynamicName}, {"resolved name", 380, 48, dynamicName},
				{"name in the policy", end - 144, 48, dynamicName}}
		}
	case typeAsyncMessage:
		own := []field{{"token", 36, 16, ""}}
		if length := int(recorded.body()[54]); length > 0 {
			return append(own, field{"queue", 55, length, dynamicName})
		}
		return append(own, field{"padding", 55, 1, ""})
	}
	return nil
}

// madeQueue returns the name of the dynamic queue, if the segment says that an open has made one.
func madeQueue(s segment) string {
	if s.kind() != typeSPIDone || s.word(16) != 12 || !bytes.HasPrefix(s.body()[152:], []byte("AMQ.")) {
		return ""
	}
	return string(bytes.TrimRight(s.body()[152:200], " "))
}

func ownAttributes(recorded segment) (own []field) {
	count := recorded.word(16)
	integer := 28 + 4*count
	text := integer + 4*recorded.word(20)
	for i := range count {
		selector := recorded.word(28 + 4*i)
		switch selector {
		case 31:
			own = append(own, field{"command level, in its lowest byte", integer, 1, ""})
		case 273:
			own = append(own, field{"advanced capability", integer, 4, `^\x00{4}$`})
		case 2032:
			own = append(own, field{"queue manager id", text, 48, `^QM\d_\S+ *$`})
		}
		if selector > 2000 {
			text += 48
		} else {
			integer += 4
		}
	}
	return own
}

// difference describes the first way in which our answer is not the recorded one, or returns nil.
func difference(ours, recorded segment) error {
	if len(ours) != len(recorded) || ours.kind() != recorded.kind() {
		return fmt.Errorf("type %#x with %d bytes, want %#x with %d: % .64x",
			ours.kind(), len(ours), recorded.kind(), len(recorded), ours.body())
	}
	ours, recorded = bytes.Clone(ours), bytes.Clone(recorded)
	for _, f := range ownFields(recorded) {
		value := ours.body()[f.offset:][:f.size]
		if !regexp.MustCompile(f.form).Match(value) {
			return fmt.Errorf("%s is %q, want the form %s", f.name, value, f.form)
		}
		copy(value, recorded.body()[f.offset:])
	}
	if recorded.kind() == typePutDone { // IBM's server repeats the NULs with which the client has padded the reply names
		names := recorded.body()[116:212]
		copy(names, bytes.ReplaceAll(names, []byte{0}, []byte{' '}))
	}
	for i := range ours {
		if ours[i] != recorded[i] {
			return fmt.Errorf("type %#x at offset %d of the body: % .16x, want % .16x",
				ours.kind(), i-ours.start(), []byte(ours[i:]), []byte(recorded[i:]))
		}
	}
	return nil
}
