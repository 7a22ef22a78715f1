package agent

import (
	"github.com/troika-mq/troika/internal/ccsid"
	"github.com/troika-mq/troika/internal/cmqc"
	"github.com/troika-mq/troika/internal/mq"
	"github.com/troika-mq/troika/internal/wire"
)

// A verb is the code of a request.
type verb uint32

const (
	verbConnect verb = iota + 1
	verbDisconnect
	verbOpen
	verbClose
	verbPut
	verbPut1
	verbGet
	verbInquire
	verbSet
	verbCommit
	verbBackout
	verbBegin
	verbSubscribe
	verbRequestPublications
	verbStatus
	verbCreateHandle
	verbDeleteHandle
	verbSetProperty
	verbInquireProperty
	verbDeleteProperty
	verbHandleToBuffer
	verbBufferToHandle
	verbCallback
	verbControl
	verbDispatch
	verbReturn // it ends a callback, and has no reply
	verbXAOpen
	verbXA
)

// A handler serves one verb. The error gives the call's reason code, and fails it.
type handler struct {
	name  string
	serve func(*session, *call) error
	// unconnected says that the verb needs no connection.
	unconnected bool
}

// handlers is set by init, since a callback's calls come back to it.
var handlers [verbXA + 1]handler

func init() {
	handlers = [...]handler{
		verbConnect:             {"MQCONN", connect, true},
		verbDisconnect:          {"MQDISC", disconnect, false},
		verbOpen:                {"MQOPEN", open, false},
		verbClose:               {"MQCLOSE", closeObject, false},
		verbPut:                 {"MQPUT", put, false},
		verbPut1:                {"MQPUT1", put1, false},
		verbGet:                 {"MQGET", get, false},
		verbInquire:             {"MQINQ", inquire, false},
		verbSet:                 {"MQSET", set, false},
		verbCommit:              {"MQCMIT", commit, false},
		verbBackout:             {"MQBACK", backOut, false},
		verbBegin:               {"MQBEGIN", begin, false},
		verbSubscribe:           {"MQSUB", subscribe, false},
		verbRequestPublications: {"MQSUBRQ", requestPublications, false},
		verbStatus:              {"MQSTAT", status, false},
		verbCreateHandle:        {"MQCRTMH", createHandle, true},
		verbDeleteHandle:        {"MQDLTMH", deleteHandle, true},
		verbSetProperty:         {"MQSETMP", onHandle(setProperty), true},
		verbInquireProperty:     {"MQINQMP", onHandle(inquireProperty), true},
		verbDeleteProperty:      {"MQDLTMP", onHandle(deleteProperty), true},
		verbHandleToBuffer:      {"MQMHBUF", onHandle(handleToBuffer), true},
		verbBufferToHandle:      {"MQBUFMH", onHandle(bufferToHandle), true},
		verbCallback:            {"MQCB", manageCallback, false},
		verbControl:             {"MQCTL", control, false},
		verbDispatch:            {"MQCTL", dispatch, false},
		verbXAOpen:              {"xa_open", openSwitch, true},
		verbXA:                  {"An XA call", callSwitch, false},
	}
}

// A call is a request and its reply, whose first part is the completion code and the reason.
type call struct {
	request
	reply frame
	// warning is the reason of a call that does not fail.
	warning mq.Reason

	// These are used again by each call, which spares allocations.
	put        putCall
	descriptor wire.MD
}

// store adds a structure to the reply, at the length that it has in part i of the request.
func store[T any](c *call, i int, structure *T) {
	memory := cmqc.Bytes(structure)
	c.reply.add(memory[:min(len(memory), len(c.part(i)))])
}

// describeString fills in what an MQCHARV says of a string that is returned.
func describeString(v *cmqc.MQCHARV, text string) {
	v.VSLength, v.VSCCSID = int32(len(text)), mq.CCSIDUTF8
}

// stringOf returns the text of an MQCHARV in UTF-8. reason is that of a string which is not in its character set.
func stringOf(v *cmqc.MQCHARV, data []byte, reason mq.Reason) (string, error) {
	if len(data) == 0 {
		return "", nil
	}
	text, err := setOf(v.VSCCSID, mq.EncodingNative).Decode(data)
	if err != nil {
		return "", mq.Errorf(reason, "%v", err)
	}
	return string(text), nil
}

// setOf returns the character set that a program means. Its own is taken to be UTF-8.
func setOf(id, encoding int32) ccsid.Set {
	if id == cmqc.MQCCSI_APPL || id == cmqc.MQCCSI_Q_MGR {
		id = mq.CCSIDUTF8
	}
	return ccsid.Set{CCSID: id, Encoding: encoding}
}

// checkOptions refuses the options of a structure that are not among the known ones.
func checkOptions(structure string, options, known int32) error {
	if unknown := options &^ known; unknown != 0 {
		return mq.Errorf(mq.OptionsError, "the options %#x of the %s are not supported", uint32(unknown), structure)
	}
	return nil
}

// several reports whether more than one of some options is set.
func several(options int32) bool { return options&(options-1) != 0 }
