package header

import "github.com/troika-mq/troika/internal/mq"

// TriggerLength is the size of an MQTM:
//
//	0 "TM  "  4 Version  8 QName c48  56 ProcessName c48  104 TriggerData c64  168 ApplType
//	172 ApplId c256  428 EnvData c128  556 UserData c128
//
// The MQTMC2 has the same layout in characters alone, and then QMgrName c48.
const TriggerLength = 684

const (
	triggerDataLength = 64
	applIDLength      = 256
	envDataLength     = 128
	userDataLength    = 128
)

// A Trigger is a trigger message: the queue that needs serving, and its process definition.
type Trigger struct {
	Queue       string
	Process     string
	TriggerData string
	ApplType    int32
	ApplID      string
	EnvData     string
	UserData    string
}

// Encode returns the MQTM, and makes md describe it.
func (t Trigger) Encode(md *mq.Descriptor) []byte {
	content{mq.EncodingNative, mq.CCSIDUTF8, FormatTrigger}.describe(md)
	w := writer{make([]byte, 0, TriggerLength), orderOf(md.Encoding)}
	w.text("TM", 4)
	w.int(1)
	t.writeQueue(&w)
	w.int(t.ApplType)
	t.writeProgram(&w)
	return w.b
}

// Argument returns the MQTMC2, which a trigger monitor passes to the program that it starts.
func (t Trigger) Argument(queueManager string) string {
	var w writer
	w.text("TMC    2", 8)
	t.writeQueue(&w)
	w.text("", 4)
	t.writeProgram(&w)
	w.text(queueManager, mq.NameLength)
	return string(w.b)
}

func (t Trigger) writeQueue(w *writer) {
	w.text(t.Queue, mq.NameLength)
	w.text(t.Process, mq.NameLength)
	w.text(t.TriggerData, triggerDataLength)
}

func (t Trigger) writeProgram(w *writer) {
	w.text(t.ApplID, applIDLength)
	w.text(t.EnvData, envDataLength)
	w.text(t.UserData, userDataLength)
}

// DecodeTrigger reads the MQTM that data holds.
func DecodeTrigger(md *mq.Descriptor, data []byte) (Trigger, error) {
	if md.Format != FormatTrigger {
		return Trigger{}, mq.Errorf(mq.FormatError,
			"the message is not a trigger message: its format is %q, not %s", md.Format, FormatTrigger)
	}
	r := readerOf(contentOf(md), data)
	if len(data) < TriggerLength || r.text(4) != "TM" || r.int() != 1 {
		return Trigger{}, mq.Errorf(mq.FormatError,
			"the message's format is %s, but its data is not a trigger message", FormatTrigger)
	}
	return Trigger{
		Queue:       r.text(mq.NameLength),
		Process:     r.text(mq.NameLength),
		TriggerData: r.text(triggerDataLength),
		ApplType:    r.int(),
		ApplID:      r.text(applIDLength),
		EnvData:     r.text(envDataLength),
		UserData:    r.text(userDataLength),
	}, nil
}
