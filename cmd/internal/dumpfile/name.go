package dumpfile

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// A Name is a file's name with inserts, such as orders-%C-%n.dump. A % that starts no insert is itself.
type Name string

var (
	insertPattern = regexp.MustCompile(`%(hh|HH|dd|mmm|mm|yy|DD|[%iIoOnNpPhHMSdjJmyDtcC])`)

	// The inserts that Go's layouts can write.
	timeLayouts = map[string]string{
		"%c": "060102", "%C": "20060102", "%t": "150405", "%y": "2006", "%yy": "06", "%m": "Jan", "%mm": "01",
		"%mmm": "January",
		"%d":   "02", "%D": "Mon", "%DD": "Monday", "%J": "002", "%H": "15", "%M": "04", "%S": "05", "%p": "pm", "%P": "PM",
	}
)

func isCounter(insert string) bool { return strings.ContainsAny(insert, "iIoOnN") }

// IsSeries reports whether the name has a counter, and so stands for a file for each message.
func (n Name) IsSeries() bool {
	return slices.ContainsFunc(insertPattern.FindAllString(string(n), -1), isCounter)
}

// HasGaps reports whether the name counts the messages that were read, some of which may have no file.
func (n Name) HasGaps() bool {
	inserts := insertPattern.FindAllString(string(n), -1)
	return slices.Contains(inserts, "%i") || slices.Contains(inserts, "%I")
}

// Path returns the file for a message, given its places among those that were read and those that were written.
func (n Name) Path(now time.Time, read, written int) string {
	return insertPattern.ReplaceAllStringFunc(string(n), func(insert string) string {
		switch insert {
		case "%i":
			return strconv.Itoa(read)
		case "%I":
			return fmt.Sprintf("%05d", read)
		case "%n", "%o":
			return strconv.Itoa(written)
		case "%N", "%O":
			return fmt.Sprintf("%05d", written)
		}
		return timeInsert(insert, now)
	})
}

func timeInsert(insert string, now time.Time) string {
	switch insert {
	case "%%":
		return "%"
	case "%h":
		return fmt.Sprintf("%02d", now.Hour()%12)
	case "%hh":
		return strconv.Itoa(now.Hour() % 12)
	case "%HH":
		return strconv.Itoa(now.Hour())
	case "%j":
		return fmt.Sprintf("%03d", now.YearDay()-1)
	case "%dd":
		return ordinal(now.Day())
	}
	return now.Format(timeLayouts[insert])
}

func ordinal(day int) string {
	if last := day % 10; last >= 1 && last <= 3 && day/10 != 1 {
		return strconv.Itoa(day) + []string{"st", "nd", "rd"}[last-1]
	}
	return strconv.Itoa(day) + "th"
}

// A Member is one file of a series.
type Member struct {
	Number int // the value of the name's first counter
	Path   string
}

var globEscaper = strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`)

// Members returns the files of a series that exist, in the order of their numbers.
func (n Name) Members(now time.Time) ([]Member, error) {
	// No path holds a NUL, so that can stand for the counters.
	marked := insertPattern.ReplaceAllStringFunc(string(n), func(insert string) string {
		if isCounter(insert) {
			return "\x00"
		}
		return timeInsert(insert, now)
	})
	marked = filepath.Clean(marked)
	paths, err := filepath.Glob(strings.ReplaceAll(globEscaper.Replace(marked), "\x00", "[0-9]*"))
	if err != nil {
		return nil, err
	}
	pattern, err := regexp.Compile("^" + strings.ReplaceAll(regexp.QuoteMeta(marked), "\x00", `(\d{1,9})`) + "$")
	if err != nil {
		return nil, err
	}
	var members []Member
	for _, path := range paths {
		match := pattern.FindStringSubmatch(path)
		if match == nil {
			continue
		}
		number, _ := strconv.Atoi(match[1]) // The pattern has only digits.
		// A file such as part01 is no member of part%n. With two counters, their values may differ.
		if len(match) > 2 || filepath.Clean(n.Path(now, number, number)) == path {
			members = append(members, Member{number, path})
		}
	}
	slices.SortStableFunc(members, func(a, b Member) int { return a.Number - b.Number })
	return members, nil
}
