package clientcmd

import (
	"bufio"
	"errors"
	"fmt"
	"regexp"
	"sort"
	"strconv"
	"time"

	"github.com/troika-mq/troika/client"
	"github.com/troika-mq/troika/cmd/internal/dumpfile"
)

// displayOptions are the letters of dmpmqmsg's -d.
type displayOptions struct {
	dumpfile.Layout
	summary, ages        bool // a report in the place of the messages
	messageIDs, correlID bool // in the summary
}

const minWidth, maxWidth = 10, 1 << 20

var displayLetter = regexp.MustCompile(`(?s)w\d*|.`)

func (d *displayOptions) set(letters string) error {
	styles := map[string]dumpfile.Style{"A": dumpfile.Invariant, "p": dumpfile.Printable, "t": dumpfile.TextLines}
	switches := map[string]*bool{
		"a": &d.TextColumn, "c": &d.TextContext, "H": &d.NoBanner, "i": &d.Index, "N": &d.NoDescriptor,
		"s": &d.summary, "T": &d.ages, "M": &d.messageIDs, "C": &d.correlID,
	}
	for _, letter := range displayLetter.FindAllString(letters, -1) {
		switch style, isStyle := styles[letter]; {
		case isStyle && d.Style != dumpfile.Hexadecimal && d.Style != style:
			return errors.New("give only one of A, p and t")
		case isStyle:
			d.Style = style
		case switches[letter] != nil:
			*switches[letter] = true
		case letter[0] == 'w':
			width, err := strconv.Atoi(letter[1:])
			if err != nil || width > maxWidth {
				return fmt.Errorf("w takes a width of up to %d bytes, as in w40", maxWidth)
			}
			d.Width = max(width, minWidth)
		default:
			return errors.New("the letters are a, A, c, C, H, i, M, N, p, s, t, T and w")
		}
	}
	return nil
}

// A report is an unload that summarises messages without storing them, so it cannot be combined with -I.
type report struct {
	output
	text        *bufio.Writer
	options     displayOptions
	now         time.Time
	ages, sizes histogram
}

func newReport(out output, options displayOptions) *report {
	return &report{
		output: out, text: bufio.NewWriter(out), options: options, now: time.Now(),
		ages: histogram{
			title: "Message Ages", leastName: "Youngest", mostName: "Oldest", format: formatAge,
			labels: []string{"< 2 secs", "< 10 secs", "< 1 min", "< 1 hour", "< 1 day", "> 1 day"},
			limits: []int{2, 10, 60, 60 * 60, 24 * 60 * 60},
		},
		sizes: histogram{
			title: "Message Sizes", leastName: "Smallest", mostName: "Biggest",
			format: func(bytes int) string { return fmt.Sprintf("%d bytes", bytes) },
			labels: []string{"< 100b", "< 1Kb", "< 4Kb", "< 100Kb", "< 1Mb", "> 1Mb"},
			limits: []int{100, 1 << 10, 4 << 10, 100 << 10, 1 << 20},
		},
	}
}

func formatAge(seconds int) string { return (time.Duration(seconds) * time.Second).String() }

func (r *report) write(m *client.Message, read, _ int) error {
	age := "Unknown"
	if !m.PutTime.IsZero() {
		seconds := max(int(r.now.Sub(m.PutTime)/time.Second), 0)
		r.ages.add(seconds, m)
		age = formatAge(seconds)
	}
	r.sizes.add(len(m.Body), m)
	if !r.options.ages {
		return nil
	}
	_, err := fmt.Fprintf(r.text, "%5d. MsgId:%X\n%13s%s\n\n", read, m.ID[:], "", age)
	return err
}

func (r *report) end() error {
	if r.options.summary {
		r.ages.print(r.text, r.options)
		r.sizes.print(r.text, r.options)
	}
	return r.text.Flush()
}

func (r *report) sync() error { return r.text.Flush() }
func (r *report) keep() error { return nil }
func (r *report) undo() bool  { return true }
func (r *report) files() int  { return 1 }

// A histogram counts messages by one measure, and remembers the two at its ends.
type histogram struct {
	title, leastName, mostName string
	format                     func(int) string
	labels                     []string
	limits                     []int // between the labels

	counts      []int
	least, most measured
}

type measured struct {
	value        int
	id, correlID client.ID
}

func (h *histogram) add(value int, m *client.Message) {
	this := measured{value, m.ID, m.CorrelID}
	if h.counts == nil {
		h.counts, h.least, h.most = make([]int, len(h.labels)), this, this
	}
	h.counts[sort.SearchInts(h.limits, value+1)]++
	if value < h.least.value {
		h.least = this
	}
	if value > h.most.value {
		h.most = this
	}
}

func (h *histogram) print(out *bufio.Writer, options displayOptions) {
	fmt.Fprintln(out, h.title)
	if h.counts == nil {
		fmt.Fprint(out, "  None\n\n")
		return
	}
	for i, label := range h.labels {
		fmt.Fprintf(out, "  %-10s%9d\n", label, h.counts[i])
	}
	printEnd := func(name string, end measured) {
		fmt.Fprintf(out, "%s Message : %s\n", name, h.format(end.value))
		if options.messageIDs {
			fmt.Fprintf(out, "  Message Id:%X\n", end.id[:])
		}
		if options.correlID {
			fmt.Fprintf(out, "  Correl Id:%X\n", end.correlID[:])
		}
	}
	printEnd(h.leastName, h.least)
	printEnd(h.mostName, h.most)
	fmt.Fprintln(out)
}
