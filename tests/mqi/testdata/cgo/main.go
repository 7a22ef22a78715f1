// This program calls the MQI as mq-golang does, through a shared handle, while the collector runs and goroutines
// change threads. It prints what the manual's examples print.
package main

/*
#cgo LDFLAGS: -lmqm_r
#include <cmqc.h>
#include <cmqstrc.h>
static MQCNO cno(void) { return (MQCNO){MQCNO_DEFAULT}; }
static MQOD od(void) { return (MQOD){MQOD_DEFAULT}; }
static MQMD md(void) { return (MQMD){MQMD_DEFAULT}; }
static MQPMO pmo(void) { return (MQPMO){MQPMO_DEFAULT}; }
static MQGMO gmo(void) { return (MQGMO){MQGMO_DEFAULT}; }
static MQSD sd(void) { return (MQSD){MQSD_DEFAULT}; }
*/
import "C"

import (
	"fmt"
	"log"
	"runtime"
	"unsafe"
)

var (
	hconn  C.MQHCONN
	cc, rc C.MQLONG
)

// call makes each call on a new thread.
func call(verb func()) {
	done := make(chan struct{})
	go func() {
		runtime.LockOSThread()
		verb()
		close(done)
	}()
	runtime.GC()
	if <-done; cc == C.MQCC_FAILED {
		log.Fatal(C.GoString(C.MQRC_STR(rc)))
	}
}

func pointer[T any](to *T) C.PMQVOID { return C.PMQVOID(unsafe.Pointer(to)) }

func name(text string) (field C.MQCHAR48) {
	for n := range len(text) {
		field[n] = C.MQCHAR(text[n])
	}
	return field
}

func put(od C.MQOD, md *C.MQMD, text string) {
	pmo, data := C.pmo(), []byte(text)
	call(func() {
		C.MQPUT1(hconn, pointer(&od), pointer(md), pointer(&pmo), C.MQLONG(len(data)), pointer(&data[0]), &cc, &rc)
	})
}

func get(hobj C.MQHOBJ, md *C.MQMD) {
	gmo, data, length := C.gmo(), make([]byte, 100), C.MQLONG(0)
	call(func() { C.MQGET(hconn, hobj, pointer(md), pointer(&gmo), 100, pointer(&data[0]), &length, &cc, &rc) })
	fmt.Printf("%s\n", data[:length])
}

func open(queue C.MQCHAR48) (od C.MQOD, hobj C.MQHOBJ) {
	od = C.od()
	od.ObjectName = queue
	call(func() { C.MQOPEN(hconn, pointer(&od), C.MQOO_INPUT_SHARED, &hobj, &cc, &rc) })
	return od, hobj
}

func main() {
	cno := C.cno()
	cno.Options = C.MQCNO_HANDLE_SHARE_BLOCK
	call(func() { C.MQCONNX((*C.MQCHAR)(C.CString("QM1")), &cno, &hconn, &cc, &rc) })

	request, received, reply, wanted, sent, got := C.md(), C.md(), C.md(), C.md(), C.md(), C.md()
	request.MsgType, request.ReplyToQ = C.MQMT_REQUEST, name("REPLIES")
	orders, fromOrders := open(name("ORDERS"))
	put(orders, &request, "3 horses")
	get(fromOrders, &received)
	replies, fromReplies := open(received.ReplyToQ)
	reply.CorrelId, wanted.CorrelId = received.MsgId, request.MsgId
	put(replies, &reply, "sold")
	get(fromReplies, &wanted)

	sd, topic := C.sd(), C.od()
	sd.Options = C.MQSO_CREATE | C.MQSO_MANAGED
	sd.ObjectString.VSPtr, sd.ObjectString.VSLength = C.MQPTR(C.CString("stock/horses")), C.MQVS_NULL_TERMINATED
	var fromTopic, subscription C.MQHOBJ
	call(func() { C.MQSUB(hconn, pointer(&sd), &fromTopic, &subscription, &cc, &rc) })
	topic.Version, topic.ObjectType, topic.ObjectString = C.MQOD_VERSION_4, C.MQOT_TOPIC, sd.ObjectString
	put(topic, &sent, "2 left")
	get(fromTopic, &got)
	call(func() { C.MQDISC(&hconn, &cc, &rc) })
}
