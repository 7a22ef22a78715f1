package wire

import (
	"reflect"
	"testing"

	"github.com/troika-mq/troika/internal/mq"
)

func FuzzTransfer(f *testing.F) {
	type coder interface{ Code(*Codec) }
	encode := func(v coder) []byte {
		c := Encoder(nil, LittleEndian)
		v.Code(&c)
		return c.Bytes()
	}
	kinds := []coder{&Bind{1, ToCarry, "SDR", 50, 999, BindFast, 1208}, &Batch{1, 2, 3},
		&Transfer{7, Address{1, "IN", "B"}, mq.NewDescriptor()}}
	decode := func(kind uint8, data []byte) (coder, error) {
		v, _ := reflect.New(reflect.TypeOf(kinds[int(kind)%len(kinds)]).Elem()).Interface().(coder)
		c := Decoder(data, LittleEndian)
		v.Code(&c)
		return v, c.Err()
	}
	for kind, v := range kinds {
		if got, err := decode(uint8(kind), encode(v)); err != nil || !reflect.DeepEqual(got, v) {
			f.Fatalf("%+v came back as %+v, %v", v, got, err)
		}
		f.Add(uint8(kind), encode(v))
	}
	f.Fuzz(func(t *testing.T, kind uint8, data []byte) {
		if v, err := decode(kind, data); err == nil {
			if _, err := decode(kind, encode(v)); err != nil {
				t.Fatalf("%+v cannot be sent on: %v", v, err)
			}
		}
	})
}
