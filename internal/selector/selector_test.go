package selector

import (
	"errors"
	"math"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/troika-mq/troika/internal/header"
	"github.com/troika-mq/troika/internal/mq"
)

var sample = message{
	&mq.Descriptor{
		Priority: 4, Persistence: mq.Persistent, MsgID: mq.ID{0xAB, 0x10}, CorrelID: mq.ID{1}, ReplyToQ: "R", UserID: "app",
		BackoutCount: 2, MsgSeqNumber: 1, PutTime: time.UnixMilli(86_400_120),
	},
	header.Properties{
		"colour": "red", "quote": "it's", "size": int32(7), "big": int64(1<<53 + 1), "weight": float32(2.5), "urgent": true,
		"digits": "7", "nothing": nil, "raw": []byte{1, 2}, "JMSType": "order", "größe": "1_%",
	},
}

func TestConditions(t *testing.T) {
	for want, conditions := range map[value][]string{
		boolean(true): {
			"colour = 'red'", "usr.colour <> 'Red'", "quote = 'it''s'", "urgent", "urgent = TRUE and not false",
			"raw = 0x\"0102\"",
			"size = 7.0", "size = 07", "size = 0x7L", "size > -9223372036854775808", "weight = 25e-1",
			"weight = 2.5f", ".5 < 1.",
			"1 + 2 * 3 = size", "size / 2 = 3", "size / 2. = 3.5", "10 - 2 - 1 = size", "-size = - -(-7)",
			"big <> 9007199254740992",
			"size BETWEEN 7 AND 8", "size not between 8 and 9", "size NOT BETWEEN 8 AND missing",
			"size between 1 and 9 and urgent",
			"colour IN ('blue', 'red')", "colour NOT IN ('blue')", "colour LIKE 'r_d'", "colour LIKE '%'",
			"colour NOT LIKE 'r_'",
			"größe LIKE '_!_!%' ESCAPE '!'", "missing IS NULL", "nothing is null", "Colour IS NULL", "size IS NOT NULL",
			"missing = 1 OR urgent", "TRUE OR TRUE AND FALSE", "NOT size = 8", "NOT digits = 7",
			"JMSPriority = 4", "JMSDeliveryMode = 'PERSISTENT'", "JMSType = 'order'", "mcd.Type = 'order'",
			"JMSTimestamp = 86400120",
			"JMSMessageID = 'ID:AB10'", "JMSCorrelationID = 'ID:01" + strings.Repeat("00", 23) + "'", "JMSXGroupID IS NULL",
			"JMSXDeliveryCount = 3 AND JMSRedelivered", "JMSXUserID = 'app'", "Root.MQMD.ReplyToQ = 'R'",
			`Root.MQMD.MsgId = 0x"ab10"`,
			"Root.MQMD.PutDate = '19700102' AND Root.MQMD.PutTime = '00000012'",
		},
		boolean(false): {
			"colour = 'red '", "digits = 7", "digits <> 7", "colour > size", "size LIKE '7'", "size NOT IN ('7')", "NOT urgent",
			"missing = 1 AND FALSE", "size BETWEEN 8 AND missing", "(TRUE OR TRUE) AND FALSE", "JMSMessageID = 'ID:AB'",
			`raw = 0x"010200"`,
		},
		{}: {
			"missing = 1", "NOT missing = 1", "missing", "NOT colour", "missing <> missing", "missing + 1 > 0", "size / 0 = 1",
			"missing = 1 AND TRUE", "missing = 1 OR FALSE", "missing NOT IN ('a')", "missing NOT LIKE 'a'",
			"missing NOT BETWEEN 1 AND 2",
			"size BETWEEN missing AND 9",
		},
	} {
		for _, text := range conditions {
			s, err := Parse(text)
			if err != nil {
				t.Errorf("%s: %v", text, err)
			} else if got := s.root(sample); got != want || s.Matches(sample.md, sample.properties) != want.isTrue() {
				t.Errorf("%s is %+v, want %+v", text, got, want)
			}
			checkEquality(t, s)
		}
	}
}

// checkEquality fails if an index would hide the sample from a selector that selects it.
func checkEquality(t *testing.T, s *Selector) {
	t.Helper()
	if e := s.Equality(); e != nil && s.Matches(sample.md, sample.properties) &&
		!slices.Contains(e.Keys, e.Name.KeyOf(sample.md, sample.properties)) {
		t.Errorf("%s selects a message that has none of its keys", s)
	}
}

func TestWhichSelectorsImplyAnEquality(t *testing.T) {
	for text, want := range map[string]string{
		"a = 1": "a", "('x' = usr.a)": "a", "a IN ('x', 'y') OR a = 'z'": "a", "b > 1 AND a = TRUE": "a",
		"a = 1 AND jms.Cid = 'x'": "JMSCorrelationID", "a = -0.0": "a",
		"a <> 1": "", "NOT a = 1": "", "a NOT IN ('x')": "", "a = 1 OR b = 1": "", "a = 1 OR a > 5": "", "a = b": "",
		"1 = 1": "", "a + 1 = 2": "", "-a = 2": "", "JMSXDeliveryCount = 1": "", "Root.MQMD.BackoutCount = 0": "",
	} {
		s, err := Parse(text)
		if e := s.Equality(); err != nil || (e == nil) != (want == "") || e != nil && e.Name.String() != want {
			t.Errorf("%s implies %+v, want one of %q: %v", text, e, want, err)
		}
	}
	if exact(0).key() != approximate(math.Copysign(0, -1)).key() {
		t.Error("the two zeros have different keys")
	}
}

func TestOnlyPropertiesNeedTheBody(t *testing.T) {
	for text, want := range map[string]bool{" ": false, "JMSPriority > 1 OR Root.MQMD.Expiry = -1": false, "a = 1": true,
		"JMSCorrelationID = 'a'": true} {
		if s, err := Parse(text); err != nil || s.NeedsProperties() != want {
			t.Errorf("%q: %v", text, err)
		}
	}
}

func TestErrorsPointAtTheWord(t *testing.T) {
	for text, want := range map[string]string{
		`größe = "red"`:               `character 9, "\"": put text in single quotes`,
		"a != 1":                      `character 3, "!": write <>`,
		"a == 1":                      `character 4, "=": expected a name`,
		"a = 1 ANDD b":                `character 7, "ANDD": expected an operator`,
		"a = 'red":                    "no closing quote",
		"(a = 1":                      "at its end: expected )",
		"a = NULL":                    "write IS NULL",
		"a > 'x'":                     "expected a number, and this is text",
		"a + 1":                       "expected a condition",
		"JMSDeliveryMode = 2":         `"2": expected text`,
		"a IN (1)":                    "expected text in single quotes",
		"a NOT = 1":                   "expected BETWEEN, IN or LIKE",
		"a LIKE 'x' ESCAPE 'ab'":      "one character",
		"a LIKE 'x!' ESCAPE '!'":      "ends in its escape",
		"a = 9223372036854775808":     "out of range",
		"a = 12abc":                   `"12abc": this is not a number`,
		`a = 0x"1"`:                   "pairs of hexadecimal digits",
		"Root.MQMD.priority = 1":      "write Root.MQMD.Priority",
		"a = 1 \x1b[2J":               `"\x1b"`,
		strings.Repeat("(", 9999):     "more than 100 deep",
		strings.Repeat("NOT ", 2000):  "more than 100 deep",
		strings.Repeat("-", 9999):     "more than 100 deep",
		strings.Repeat("a OR ", 9999): "the limit is 10240",
	} {
		if _, err := Parse(text); !errors.Is(err, mq.SelectorSyntaxError) || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40q: %v, want %q", text, err, want)
		}
	}
}

func TestLikeAgreesWithRegularExpressions(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	word := func(letters ...string) (s string) {
		for range random.IntN(7) {
			s += letters[random.IntN(len(letters))]
		}
		return s
	}
	for range 5000 {
		source, s := word("a", "ü", "%", "_"), word("a", "ü")
		p, _ := compilePattern(source, noEscape)
		if want := regexp.MustCompile("^" + strings.NewReplacer("%", ".*", "_", ".").Replace(source) + "$").MatchString(
			s); p.matches(s) != want {
			t.Fatalf("%q LIKE %q is not %v", s, source, want)
		}
	}
	for _, n := range []int{62, 63, 64, 65, 127, 128} {
		p, _ := compilePattern("%"+strings.Repeat("a_", n)[:n]+"%b", noEscape)
		if !p.matches(strings.Repeat("a", n)+"b") || !p.matches("x"+strings.Repeat("a", n)+"xb") ||
			p.matches(strings.Repeat("a", n-1)+"b") {
			t.Errorf("a pattern of %d characters is misjudged", n)
		}
	}
	// A matcher that tried every division of the text would never finish this.
	if p, _ := compilePattern(strings.Repeat("%a", 500)+"b", noEscape); p.matches(strings.Repeat("a", 5000)) {
		t.Error("it matches without a b")
	}
}

// FuzzParse checks that a selector is refused by its reason, or else is never true together with its negation.
func FuzzParse(f *testing.F) {
	f.Add("colour LIKE 'r!_%' ESCAPE '!' OR size * -2.5e1 NOT BETWEEN 0x1 AND weight AND raw = 0x\"01\" OR a " +
		"IN ('b', 'c''')")
	f.Fuzz(func(t *testing.T, text string) {
		s, err := Parse(text)
		if err != nil && !errors.Is(err, mq.SelectorSyntaxError) {
			t.Fatal(err)
		}
		if opposite, _ := Parse("NOT (" + text + ")"); s != nil && opposite != nil &&
			not(s.root(sample)) != opposite.root(sample) {
			t.Fatalf("%q and its negation disagree", text)
		}
		checkEquality(t, s)
	})
}

// BenchmarkLikeAtItsWorst has the longest pattern almost match at every place in the longest property.
func BenchmarkLikeAtItsWorst(b *testing.B) {
	p, _ := compilePattern("%"+strings.Repeat("a", 10_000)+"b%", noEscape)
	text := strings.Repeat("a", 1<<20)
	for b.Loop() {
		p.matches(text)
	}
}
