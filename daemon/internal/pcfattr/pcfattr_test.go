package pcfattr

import (
	"maps"
	"slices"
	"testing"

	"github.com/troika-mq/troika/internal/catalog"
	"github.com/troika-mq/troika/internal/cmqc"
	"github.com/troika-mq/troika/internal/pcf"
)

func TestEveryAttributeAndKeywordHasANumberOfItsOwn(t *testing.T) {
	for _, objectType := range catalog.Types() {
		set := Of(objectType.Family())
		for _, known := range objectType.Attrs() {
			a := set.Named(known.Name)
			if a == nil || set.Numbered(a.ID).Name != a.Name {
				t.Fatalf("%s %s has no parameter of its own", objectType, known.Name)
			}
			if known.Selector != 0 && int32(known.Selector) != a.ID {
				t.Errorf("%s %s is %d, and %d for MQINQ", objectType, a.Name, a.ID, known.Selector)
			}
			for _, word := range known.Words {
				p, ok := a.Parameter([]string{word})
				back, _ := a.Items(p)
				if synonym := a.Name == "APPLTYPE" && word == "DEF"; !ok || back[0] != word && !synonym {
					t.Errorf("%s %s(%s) reads back as %v", objectType, a.Name, word, back)
				}
			}
		}
	}
}

func TestEveryKeywordOfEverySetHasANumber(t *testing.T) {
	for _, set := range slices.AppendSeq(slices.Collect(maps.Values(statuses())), maps.Values(definitions())) {
		for _, a := range set.byID {
			if len(a.words) != len(a.numbers) || len(a.words) > 0 && !a.isInteger() {
				t.Errorf("%s of %s has %d words and %d numbers", a.Name, set.Key.Name, len(a.words), len(a.numbers))
			}
		}
	}
}

func TestADefinitionHasItsTypeAndNoSecret(t *testing.T) {
	m := pcf.New(0, 0, Definition(catalog.New(catalog.Sender, "TO.B").With("PASSWORD", "sesame"))...)
	name, _ := m.Find(cmqc.MQCACH_CHANNEL_NAME)
	kind, _ := m.Find(cmqc.MQIACH_CHANNEL_TYPE)
	password, _ := m.Find(cmqc.MQCACH_PASSWORD)
	if name.Text() != "TO.B" || kind.Int() != cmqc.MQCHT_SENDER || password.Text() != "********" {
		t.Errorf("got %v, %v and %v", name, kind, password)
	}
}
