package mq

import "testing"

func TestNames(t *testing.T) {
	for name, want := range map[string]int{
		"MQRC_NONE": 0, "MQRC_NO_DESTINATIONS_AVAILABLE": 2270, "MQRCCF_MD_FORMAT_ERROR": 3023,
		"MQFB_NOT_DELIVERED": 284, "MQAT_UNKNOWN": -1, "MQMT_APPL_FIRST": 65536, "MQPER_PERSISTENT": 1,
	} {
		if got, known := Constant(name); !known || got != want {
			t.Errorf("%s is %d (known: %t), want %d", name, got, known, want)
		}
	}
	if _, known := Constant("MQRC_QFULL"); known {
		t.Error("a misspelt name is known")
	}
	for reason, want := range map[Reason]string{None: "MQRC_NONE", 2270: "MQRC_NO_DESTINATIONS_AVAILABLE", 1: "MQRC_1"} {
		if reason.String() != want {
			t.Errorf("reason %d is %s, want %s", int(reason), reason.String(), want)
		}
	}
}
