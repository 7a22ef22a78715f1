package qmgr

import "time"

// An Indicator is a pair of moving averages, as MQ shows QTIME and NETTIME. The first follows the last
// few samples, and the second the last few hundred.
type Indicator struct {
	Recent, Long float64
	Sampled      bool
}

// Add takes in a sample.
func (i *Indicator) Add(sample float64) {
	if !i.Sampled {
		*i = Indicator{sample, sample, true}
	}
	i.Recent += (sample - i.Recent) / 8
	i.Long += (sample - i.Long) / 256
}

// AddTime takes in a duration, in microseconds.
func (i *Indicator) AddTime(d time.Duration) { i.Add(float64(max(d, 0).Microseconds())) }

// QueueActivity says when a queue was last used on this active instance, and how long its messages waited.
type QueueActivity struct {
	LastPut, LastGet time.Time
	TimeOnQueue      Indicator
}

// noteGet records that a getter has been handed a message, and not merely browsed it.
func (a *QueueActivity) noteGet(now time.Time, msg *Message) {
	a.LastGet = now
	put := msg.Descriptor.PutTime
	if put.IsZero() { // It was put without context.
		return
	}
	// A descriptor counts hundredths of a second, so a put within that hundredth is the better measure.
	if a.LastPut.Truncate(10 * time.Millisecond).Equal(put) {
		put = a.LastPut
	}
	a.TimeOnQueue.AddTime(now.Sub(put))
}
