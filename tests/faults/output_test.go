//go:build faults

package faults

import (
	"bytes"
	"io"
	"math"
	"os"

	"github.com/troika-mq/troika/tests/rig"
)

const (
	fullMark, roomMark, startMark = "is nearly full", "has room again", "is starting using"
	// repairMark is in the log entry of an instance that gives up its files and copies the others'.
	repairMark = "has been set aside"
)

// An output is what an instance has logged, as far as that has been read.
type output struct {
	read    int64
	repairs int
	// full tells whether it has logged a full disk since it last started or had room.
	full bool
}

// follow reads the lines that an instance has logged since the last call.
func (l *lab) follow(i *rig.Instance) output {
	if l.output[i] == nil {
		l.output[i] = &output{}
	}
	o := l.output[i]
	file, err := os.Open(i.OutputFile())
	l.must(err)
	defer file.Close()
	news, err := io.ReadAll(io.NewSectionReader(file, o.read, math.MaxInt32))
	l.must(err)
	news = news[:bytes.LastIndexByte(news, '\n')+1]
	o.read += int64(len(news))
	o.repairs += bytes.Count(news, []byte(repairMark))
	last := func(mark string) int { return bytes.LastIndex(news, []byte(mark)) }
	if full, room := last(fullMark), max(last(roomMark), last(startMark)); full != room {
		o.full = full > room
	}
	return *o
}

func (l *lab) reportsFull(i *rig.Instance) bool { return l.follow(i).full }

func (l *lab) repairs() (n int) {
	for _, i := range l.group.Instances {
		n += l.follow(i).repairs
	}
	return n
}
