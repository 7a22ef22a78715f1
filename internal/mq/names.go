package mq

import (
	_ "embed"
	"strconv"
	"strings"
	"sync"
)

// nameList has a number and its name on each line. It also lists the codes that Troika never gives,
// because rules tables and messages from other queue managers hold them.
//
//go:embed names.txt
var nameList string

type nameIndex struct {
	values  map[string]int
	reasons map[Reason]string
}

var names = sync.OnceValue(func() nameIndex {
	index := nameIndex{map[string]int{}, map[Reason]string{}}
	for line := range strings.Lines(nameList) {
		number, name, _ := strings.Cut(strings.TrimSpace(line), " ")
		value, err := strconv.Atoi(number)
		if err != nil { // a comment or an empty line
			continue
		}
		index.values[name] = value
		if strings.HasPrefix(name, "MQRC") && index.reasons[Reason(value)] == "" {
			index.reasons[Reason(value)] = name
		}
	}
	return index
})

// Constant returns the number for a name of the families MQRC, MQRCCF, MQFB, MQAT, MQMT and MQPER.
func Constant(name string) (value int, known bool) {
	value, known = names().values[name]
	return value, known
}
