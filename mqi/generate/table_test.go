package main

import (
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/troika-mq/troika/internal/cmqc"
	"github.com/troika-mq/troika/internal/mq"
)

func read(t *testing.T) *table {
	t.Helper()
	table, err := readTable("../../internal/cmqc")
	if err != nil {
		t.Fatal(err)
	}
	return table
}

// The lengths and the fields came from different projects, so each checks the other.
func TestEveryVersionEndsBetweenTwoFields(t *testing.T) {
	table, checked := read(t), 0
	for _, s := range table.structures {
		for version, length := range table.lengths(s.name) {
			checked++
			ends := func(f field) bool { return f.offset == length || (f.offset+7)/8*8 == length } // C may pad it
			if length != s.size && !slices.ContainsFunc(s.fields, ends) {
				t.Errorf("version %d of %s has %d bytes, where no field ends", version+1, s.name, length)
			}
		}
		if length, ok := table.numbers[s.name+"_CURRENT_LENGTH"]; ok && int(length) != s.size {
			t.Errorf("%s has %d bytes, and should have %d", s.name, s.size, length)
		}
	}
	if checked < 70 {
		t.Errorf("only %d versions have a length", checked)
	}
}

func TestTheServersNamesAgree(t *testing.T) {
	table, shared := read(t), 0
	names, err := os.ReadFile("../../internal/mq/names.txt")
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(names)) {
		text, name, _ := strings.Cut(strings.TrimSpace(line), " ")
		number, err := strconv.ParseInt(text, 10, 64)
		if ours, ok := table.numbers[name]; ok && err == nil {
			if shared++; ours != number {
				t.Errorf("%s is %d in the table, and %d in package mq", name, ours, number)
			}
		}
	}
	if shared < 500 {
		t.Errorf("only %d names are shared", shared)
	}
}

func TestTheServersOptionsAgree(t *testing.T) {
	for n, pair := range [][2]int64{
		{int64(mq.OpenInputShared | mq.OpenBrowse), cmqc.MQOO_INPUT_SHARED | cmqc.MQOO_BROWSE},
		{int64(mq.OpenOutput | mq.OpenSetAllContext), cmqc.MQOO_OUTPUT | cmqc.MQOO_SET_ALL_CONTEXT},
		{int64(mq.OpenAlternateUser | mq.OpenBindOnGroup), cmqc.MQOO_ALTERNATE_USER_AUTHORITY | cmqc.MQOO_BIND_ON_GROUP},
		{int64(mq.CloseDeletePurge | mq.CloseRemoveSub), cmqc.MQCO_DELETE_PURGE | cmqc.MQCO_REMOVE_SUB},
		{int64(mq.PutSyncpoint | mq.PutNewCorrelID), cmqc.MQPMO_SYNCPOINT | cmqc.MQPMO_NEW_CORREL_ID},
		{int64(mq.PutAsyncResponse | mq.PutRetain), cmqc.MQPMO_ASYNC_RESPONSE | cmqc.MQPMO_RETAIN},
		{int64(mq.GetSyncpoint | mq.GetAcceptTruncated), cmqc.MQGMO_SYNCPOINT | cmqc.MQGMO_ACCEPT_TRUNCATED_MSG},
		{int64(mq.GetConvert | mq.GetPropertiesInHandle), cmqc.MQGMO_CONVERT | cmqc.MQGMO_PROPERTIES_IN_HANDLE},
		{int64(mq.MatchCorrelID | mq.MatchToken), cmqc.MQMO_MATCH_CORREL_ID | cmqc.MQMO_MATCH_MSG_TOKEN},
		{int64(mq.ObjectTopic), cmqc.MQOT_TOPIC},
		{int64(mq.SelectCurrentDepth), cmqc.MQIA_CURRENT_Q_DEPTH},
	} {
		if pair[0] != pair[1] {
			t.Errorf("pair %d is %#x in package mq, and %#x in the table", n, pair[0], pair[1])
		}
	}
}

func TestCopybooksStayWithinColumn72(t *testing.T) {
	for name, book := range copybooks(read(t)) {
		for line := range strings.Lines(book) {
			if len(line) > 73 {
				t.Errorf("%s has the line %q", name, line)
			}
		}
	}
}
