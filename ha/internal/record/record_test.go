package record

import (
	"bytes"
	"encoding/hex"
	"testing"
)

func TestPackLayout(t *testing.T) {
	const want = "01" + "0700000000000000" + "c6a31557" + "02000000" + "0900000000000000" + "6869"
	if got := hex.EncodeToString(Append(NewPack(7, 0), 9, []byte("h"), []byte("i"))); got != want {
		t.Errorf("got %s", got)
	}
}

func FuzzUnpack(f *testing.F) {
	f.Add(Append(Append(NewPack(7, 0), 1, []byte("one")), 2, nil))
	f.Fuzz(func(t *testing.T, pack []byte) {
		frames, err := Unpack(nil, pack, 7)
		if err != nil || len(frames) == 0 {
			return
		}
		again, r := NewPack(7, 0), bytes.NewReader(pack[PackHeaderSize:])
		for _, frame := range frames {
			again = Append(again, frame.LSN(), frame.Data())
			if read, err := Read(r, nil); len(frame.Data()) <= MaxData && !bytes.Equal(read, frame) {
				t.Fatalf("reading the frame gave %v", err)
			}
		}
		if !bytes.Equal(again, pack) {
			t.Fatal("the frames do not make up the pack")
		}
	})
}
