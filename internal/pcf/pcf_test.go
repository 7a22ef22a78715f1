package pcf

import (
	"bytes"
	"encoding/binary"
	"errors"
	"reflect"
	"testing"

	"github.com/troika-mq/troika/internal/ccsid"
	"github.com/troika-mq/troika/internal/cmqc"
	"github.com/troika-mq/troika/internal/mq"
)

var mainframe = ccsid.Set{CCSID: 500, Encoding: mq.EncodingBigEndian}

func sample() *Message {
	return New(cmqc.MQCFT_EVENT, cmqc.MQCMD_Q_MGR_EVENT, Integer(1, -7), IntegerList(2, 1, 2), Integer64(3, 1<<40),
		Group(8001, Padded(2016, "Qé", 48), Group(8002, Integer64List(4, -1, 1<<33))), StringList(3011, "ab", "cd"),
		ByteString(7001, []byte{0, 0xc1, 2}),
		Parameter{Type: cmqc.MQCFT_INTEGER_FILTER, ID: 3, Operator: cmqc.MQCFOP_LESS, Integers: []int64{4}},
		Parameter{Type: cmqc.MQCFT_STRING_FILTER, ID: 2013, Operator: cmqc.MQCFOP_LIKE, Strings: []string{"a*"}},
		Parameter{Type: cmqc.MQCFT_BYTE_STRING_FILTER, ID: 7006, Operator: cmqc.MQCFOP_EQUAL, Bytes: []byte{9}})
}

func TestAMessageReadsBackInEverySet(t *testing.T) {
	for _, set := range []ccsid.Set{ccsid.UTF8, mainframe, {CCSID: ccsid.UTF16, Encoding: mq.EncodingBigEndian}} {
		data, err := sample().Encode(set)
		if err != nil {
			t.Fatal(err)
		}
		if got, err := Decode(data, set); err != nil || !reflect.DeepEqual(got, sample()) {
			t.Errorf("in %v: got %+v: %v", set, got, err)
		}
		for length := range data {
			if _, err := Decode(data[:length], set); err == nil {
				t.Fatalf("the first %d of %d bytes pass for a message", length, len(data))
			}
		}
	}
}

func words(list ...int32) []byte {
	data, _ := binary.Append(nil, binary.BigEndian, list)
	return data
}

func TestTheLayoutOfAGroup(t *testing.T) {
	got, err := New(1, 13, Group(8001, String(2016, "A"))).Encode(mainframe)
	want := append(words(1, 36, 3, 13, 1, 1, 0, 0, 1, 20, 16, 8001, 1, 4, 24, 2016, 0, 1), 0xc1, 0, 0, 0)
	if err != nil || !bytes.Equal(got, want) {
		t.Errorf("got % x, want % x: %v", got, want, err)
	}
}

func TestAMalformedMessageHasItsReason(t *testing.T) {
	one := words(1, 36, 3, 13, 1, 1, 0, 0, 1)
	for reason, data := range map[mq.Reason][]byte{
		cmqc.MQRCCF_CFH_LENGTH_ERROR:       words(1, 40, 3, 13, 1, 1, 0, 0, 0),
		cmqc.MQRCCF_CFH_PARM_COUNT_ERROR:   words(1, 36, 3, 13, 1, 1, 0, 0, -1),
		cmqc.MQRCCF_MSG_LENGTH_ERROR:       words(1, 36, 3, 13, 1, 1, 0, 0, 1<<30),
		cmqc.MQRCCF_STRUCTURE_TYPE_ERROR:   append(one[:36:36], words(99, 16, 1, 1)...),
		cmqc.MQRCCF_CFIN_LENGTH_ERROR:      append(one[:36:36], words(3, 12, 1)...),
		cmqc.MQRCCF_CFIL_LENGTH_ERROR:      append(one[:36:36], words(5, 16, 1, 1<<30)...),
		cmqc.MQRCCF_CFSL_STRING_LENGTH_ERR: append(one[:36:36], words(6, 24, 1, 0, 1<<30, 0)...),
		cmqc.MQRCCF_CFGR_PARM_ID_ERROR:     append(one[:36:36], bytes.Repeat(words(20, 16, 1, 1), 20)...),
	} {
		if m, err := Decode(data, mainframe); !errors.Is(err, reason) || m.Command != 13 {
			t.Errorf("got command %d and %v, want reason %d", m.Command, err, reason)
		}
	}
}

func FuzzDecode(f *testing.F) {
	f.Add(sample().Bytes())
	f.Fuzz(func(t *testing.T, data []byte) {
		m, err := Decode(data, ccsid.UTF8)
		if err != nil {
			return
		}
		if again, err := Decode(m.Bytes(), ccsid.UTF8); err != nil || !bytes.Equal(again.Bytes(), m.Bytes()) {
			t.Errorf("%+v reads back as %+v: %v", m, again, err)
		}
	})
}
