package qmgr

import (
	"fmt"
	"slices"
	"testing"

	"github.com/troika-mq/troika/daemon/internal/budget"
	"github.com/troika-mq/troika/internal/catalog"
	"github.com/troika-mq/troika/internal/mq"
)

const testMemory = 1 << 20

// memoryForMessages returns the default budget, but with so many bytes for queues and subscriptions in proportion.
func memoryForMessages(bytes int64) budget.Limits {
	limits := budget.Divide(0)
	limits.Queues, limits.Subscriptions = bytes, bytes/4*3
	return limits
}

func newRigWithLittleMemory(t *testing.T) *rig {
	r := newRig(t)
	r.opts.Memory = memoryForMessages(testMemory)
	r.failOver()
	return r
}

// flood publishes more than the memory holds, and requires that each publication is confirmed.
func (r *rig) flood(topic string) {
	r.Helper()
	h, body := r.openTopic(topic), make([]byte, 1000)
	for range testMemory / len(body) {
		r.ok(h.Put(r.Context(), descriptor(mq.NotPersistent), 0, body))
	}
}

func TestOnlyStalledSubscribersMissPublications(t *testing.T) {
	for name, stall := range map[string]func(r *rig, topic string){
		"not durable": func(r *rig, topic string) { r.subscribe(r.connect(), Subscription{Topic: topic}) },
		"durable and absent": func(r *rig, topic string) {
			r.ok(r.subscribe(r.connect(), Subscription{Name: topic, Topic: topic, Durable: true}).Close(0))
		},
		"administered": func(r *rig, topic string) {
			r.define(topic)
			r.defineObject(catalog.Sub, topic, "TOPICSTR="+topic, "DEST="+topic)
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRigWithLittleMemory(t)
			for i := range 12 {
				topic := fmt.Sprint("LOGS", i)
				stall(r, topic)
				r.flood(topic)
			}
			for _, topic := range []string{"orders", "LOGS0"} {
				healthy, publisher := r.subscribe(r.connect(), Subscription{Topic: topic}), r.openTopic(topic)
				for i := range 100 {
					burst := []string{fmt.Sprint("a", i), fmt.Sprint("b", i), fmt.Sprint("c", i)}
					for _, body := range burst {
						r.putVolatile(publisher, 0, body)
					}
					for _, body := range burst {
						r.get(healthy, mq.GetNoProperties, body)
					}
				}
			}
			r.putVolatile(r.open(), 0, "unrelated")
		})
	}
}

func TestStalledSubscribersMakeRoomForOneThatIsBrieflyBehind(t *testing.T) {
	r := newRigWithLittleMemory(t)
	for i := range 5 {
		topic := fmt.Sprint("LOGS", i)
		r.subscribe(r.connect(), Subscription{Topic: topic})
		r.flood(topic)
	}
	healthy, publisher := r.subscribe(r.connect(), Subscription{Topic: "orders"}), r.openTopic("orders")
	burst := slices.Repeat([]string{string(make([]byte, testMemory/80))}, 6)
	r.put(publisher, 0, burst...)
	for _, body := range burst {
		r.get(healthy, mq.GetNoProperties, body)
	}
}

func TestCopiesThatMustNotBeMissedAreNeverTakenBack(t *testing.T) {
	r := newRigWithLittleMemory(t)
	r.defineObject(catalog.Topic, "AUDIT", "TOPICSTR=audit", "NPMSGDLV=ALL")
	slow, publisher := r.subscribe(r.connect(), Subscription{Topic: "audit"}), r.openTopic("audit")
	body, confirmed := make([]byte, 1000), 0
	for publisher.Put(t.Context(), descriptor(mq.NotPersistent), 0, body) == nil {
		confirmed++
	}
	for i := range 3 {
		topic := fmt.Sprint("LOGS", i)
		r.subscribe(r.connect(), Subscription{Topic: topic})
		r.flood(topic)
	}
	for range max(confirmed, 1) {
		r.get(slow, mq.GetNoProperties, string(body))
	}
}

func TestAnUnreadQueueLeavesMemoryForOthers(t *testing.T) {
	r := newRigWithLittleMemory(t)
	h, body, held := r.open(), make([]byte, 1000), 0
	var refusal error
	for ; refusal == nil; held++ {
		refusal = h.Put(t.Context(), descriptor(mq.NotPersistent), 0, body)
	}
	r.fails(refusal, mq.StorageNotAvailable)
	if held*len(body) < testMemory/2 {
		t.Fatalf("the queue took only %d messages", held)
	}
	healthy := r.subscribe(r.connect(), Subscription{Topic: "orders"})
	r.put(r.openTopic("orders"), 0, string(body))
	r.get(healthy, mq.GetNoProperties, string(body))
}

func TestAPublicationIsRefusedIfASubscriberThatKeepsUpCannotHaveIt(t *testing.T) {
	r := withDeadLetterQueue(newRigWithLittleMemory(t))
	var subscribers []*Handle
	for range 3 {
		subscribers = append(subscribers, r.subscribe(r.connect(), Subscription{Topic: "films"}))
	}
	for _, persistence := range []int32{mq.NotPersistent, mq.Persistent} {
		film := make([]byte, testMemory*2/5)
		r.fails(r.openTopic("films").Put(t.Context(), descriptor(persistence), 0, film), mq.StorageNotAvailable)
	}
	for _, h := range subscribers {
		r.fails(errorOf(r.tryGet(h, 0)), mq.NoMsgAvailable)
	}
	r.keepsOnlyDefinitions()
}

func TestAStalledSubscribersDeadLettersLeaveMemoryForOthers(t *testing.T) {
	r := withDeadLetterQueue(newRigWithLittleMemory(t))
	r.subscribe(r.connect(), Subscription{Topic: "logs"})
	r.flood("logs")
	r.flood("logs")
	healthy, publisher := r.subscribe(r.connect(), Subscription{Topic: "orders"}), r.openTopic("orders")
	var burst []string
	for i := range 40 {
		burst = append(burst, fmt.Sprintf("%1000d", i))
	}
	for _, body := range burst {
		r.putVolatile(publisher, 0, body)
	}
	for _, body := range burst {
		r.get(healthy, mq.GetNoProperties, body)
	}
}

func TestASubscriberIsNotBlamedForWhatIsNotYetCommitted(t *testing.T) {
	r := newRigWithLittleMemory(t)
	r.subscribe(r.connect(), Subscription{Topic: "logs"})
	r.flood("logs")
	healthy, publisher := r.subscribe(r.connect(), Subscription{Topic: "orders"}), r.openTopic("orders")
	body := string(make([]byte, 1000))
	r.putVolatile(publisher, mq.PutSyncpoint, body)
	r.ok(publisher.c.Backout(t.Context()))
	r.putVolatile(publisher, 0, "earlier")

	var refusal error
	accepted := -1
	for ; refusal == nil && accepted < testMemory/len(body); accepted++ {
		refusal = publisher.Put(t.Context(), descriptor(mq.NotPersistent), mq.PutSyncpoint, []byte(body))
	}
	r.fails(refusal, mq.StorageNotAvailable)
	r.ok(publisher.c.Commit(t.Context()))
	r.putVolatile(publisher, 0, "missed, since the backlog is its own")
	r.get(healthy, mq.GetNoProperties, "earlier")
	for range accepted {
		r.get(healthy, mq.GetNoProperties, body)
	}
	r.fails(errorOf(r.tryGet(healthy, 0)), mq.NoMsgAvailable)
}

func TestAnUnreadQueueMakesNoSubscriberMissPublications(t *testing.T) {
	for name, queue := range map[string]string{"managed": "", "on a queue of its own": "OWN"} {
		t.Run(name, func(t *testing.T) {
			r := newRigWithLittleMemory(t)
			r.define("OWN")
			for h := r.open(); h.Put(t.Context(), descriptor(mq.NotPersistent), 0, make([]byte, 1000)) == nil; {
			}
			behind, publisher := r.subscribe(r.connect(), Subscription{Topic: "orders", Queue: queue}), r.openTopic("orders")
			var burst []string
			for i := range testMemory / 4 / 1000 {
				burst = append(burst, fmt.Sprintf("%1000d", i))
				r.putVolatile(publisher, 0, burst[i])
			}
			for _, body := range burst {
				r.get(behind, mq.GetNoProperties, body)
			}
		})
	}
}
