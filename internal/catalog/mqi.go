package catalog

import (
	"slices"
	"strconv"
	"sync"

	"github.com/troika-mq/troika/internal/mq"
)

// MQINQ reads an object's name and a queue's type as if they were attributes with these names.
const NameAttr, TypeAttr = "name", "type"

// mqi gives an attribute its selector, and the MQI's number for each of its Words in turn.
func (a Attr) mqi(s mq.Selector, numbers ...int32) Attr { a.Selector, a.numbers = s, numbers; return a }

// selected indexes the table by selector. It adds the attributes that every object has, since their selectors
// differ between families.
var selected = sync.OnceValue(func() map[Family]map[mq.Selector]*Attr {
	common := func(name, description mq.Selector) map[mq.Selector]*Attr {
		return map[mq.Selector]*Attr{
			name: {Name: NameAttr}, description: QMgr.Attr("DESCR"),
			mq.SelectAlterationDate: QMgr.Attr("ALTDATE"), mq.SelectAlterationTime: QMgr.Attr("ALTTIME"),
		}
	}
	queues := common(mq.SelectQueueName, mq.SelectQueueDescription)
	queues[mq.SelectCreationDate], queues[mq.SelectCreationTime] = QLocal.Attr("CRDATE"), QLocal.Attr("CRTIME")
	queues[mq.SelectQueueType] = new(choice(TypeAttr, "QLOCAL QMODEL QALIAS QREMOTE").mqi(mq.SelectQueueType, 1, 2, 3, 6))
	index := map[Family]map[mq.Selector]*Attr{
		Queues:            queues,
		QMgr.Family():     common(mq.SelectQMgrName, mq.SelectQMgrDescription),
		Namelist.Family(): common(mq.SelectNamelistName, mq.SelectNamelistDescription),
		Process.Family():  common(mq.SelectProcessName, mq.SelectProcessDescription),
	}
	for _, t := range Types() {
		for _, a := range t.Attrs() {
			if a.Selector != 0 && index[t.Family()][a.Selector] == nil {
				index[t.Family()][a.Selector] = a
			}
		}
	}
	for t, list := range selections {
		for _, s := range list {
			index[t.Family()][s.selector] = s.of(t)
		}
	}
	return index
})

// Selected returns the attribute that an MQI selector names in some type of a family, or nil.
func (f Family) Selected(s mq.Selector) *Attr { return selected()[f][s] }

// Number returns the MQI's integer for a keyword or a decimal number, and 0 for any other text.
func (a *Attr) Number(item string) int32 {
	if i := slices.Index(a.Words, item); i >= 0 && i < len(a.numbers) {
		return a.numbers[i]
	}
	n, _ := strconv.ParseInt(item, 10, 32)
	return int32(n)
}

// Item returns an integer of the MQI as MQSC spells it.
func (a *Attr) Item(n int32) string {
	if i := slices.Index(a.numbers, n); i >= 0 {
		return a.Words[i]
	}
	return strconv.Itoa(int(n))
}
