package header

import (
	"bytes"
	"testing"

	"github.com/troika-mq/troika/internal/mq"
)

func FuzzTransmission(f *testing.F) {
	plain := Transmission{Queue: "IN", QMgr: "B", Descriptor: mq.NewDescriptor()}
	grouped, extension := plain, plain
	grouped.Descriptor.GroupID, grouped.Descriptor.MsgFlags, grouped.Descriptor.Format = mq.ID{1}, mq.FlagInGroup,
		mq.FormatString
	extension.Descriptor.Format = FormatExtension
	var md mq.Descriptor
	for _, h := range []Transmission{plain, grouped, extension} {
		data := AddTransmission(&md, h, []byte("body"))
		if got, body, err := TakeTransmission(&md, data); err != nil || got != h || string(body) != "body" {
			f.Fatalf("%+v came back as %+v, %q, %v", h, got, body, err)
		}
		f.Add(data)
		f.Add(data[:len(data)-10])
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		h, body, err := TakeTransmission(&md, data)
		if err != nil {
			return
		}
		var outer mq.Descriptor
		again, rest, err := TakeTransmission(&outer, AddTransmission(&outer, h, body))
		if err != nil || again != h || !bytes.Equal(rest, body) {
			t.Fatalf("%+v came back as %+v, %v", h, again, err)
		}
	})
}
