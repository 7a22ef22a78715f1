package mqsc

import (
	"fmt"
	"strings"
	"unicode/utf8"
)

// The numbers of the messages that the language itself gives. Those that IBM MQ lacks start with TRK.
const (
	IDSyntax   = "AMQ8405I"
	IDLength   = "AMQ8413E"
	IDValue    = "AMQ8425E"
	IDFilter   = "AMQ8569E"
	IDNoEffect = "TRK8001W"
	IDRefusal  = "TRK8002W"
	IDInsert   = "TRK8003W"
	IDEncoding = "TRK8004W"
	IDWeakTLS  = "TRK8007W"
)

// A SyntaxError points at the part of a command that is wrong.
type SyntaxError struct {
	ID         string
	Command    string
	Start, End int    // the offending bytes of Command
	Cause      string // sentences that say what is wrong and what would be right
}

func (e *SyntaxError) Error() string { return e.Cause }

func errOverlong() *SyntaxError {
	return &SyntaxError{ID: IDLength, Cause: fmt.Sprintf("The command is longer than the limit of %d bytes.", MaxCommand)}
}

var headlines = map[string]string{
	IDSyntax: "Syntax error detected at or near end of command segment below:-",
	IDLength: "String length error.",
	IDValue:  "Attribute value error.",
	IDFilter: "Error in filter specification.",
}

// Result returns the error as a command's result: the command up to the offending word, a line
// that marks that word, and the cause.
func (e *SyntaxError) Result() *Result {
	const beforeWidth, wordWidth = 60, 40
	var detail []string
	if e.Command != "" {
		command := new(redactor).hide(e.Command)
		before, word := []rune(oneLine(command[:e.Start])), oneLine(clip(command[e.Start:e.End], wordWidth))
		if len(before) > beforeWidth {
			before = append([]rune("..."), before[len(before)-beforeWidth:]...)
		}
		detail = []string{
			string(before) + word,
			strings.Repeat(" ", len(before)) + strings.Repeat("^", max(1, utf8.RuneCountInString(word))),
		}
	}
	message := Message{ID: e.ID, Text: headlines[e.ID], Detail: append(detail, e.Cause)}
	return &Result{Outcome: Malformed, Reason: CommandFailed, Messages: []Message{message}}
}

func oneLine(s string) string { return Printable(strings.ReplaceAll(s, "\t", " ")) }

// clip shortens users' text for quoting in a message.
func clip(s string, width int) string {
	if runes := []rune(s); len(runes) > width {
		return string(runes[:width]) + "..."
	}
	return s
}

const longestKeyword = 16

// suggest returns " Did you mean X?" for the candidate nearest to word, or "" if none is near.
func suggest(word string, candidates []string) string {
	if len(word) > longestKeyword {
		return ""
	}
	best, least := "", 2*(2+len(word)/4)
	for _, candidate := range candidates {
		cost := 2 * distance(word, candidate)
		if len(word) >= 3 && len(candidate) >= 3 &&
			(strings.HasPrefix(candidate, word) || strings.HasPrefix(word, candidate)) {
			cost = min(cost, 3) // An abbreviation ranks between one typing error and two.
		}
		if cost < least || cost == least && best != "" && distance(word, candidate) < distance(word, best) {
			best, least = candidate, cost
		}
	}
	if best == "" {
		return ""
	}
	return " Did you mean " + best + "?"
}

// distance counts the insertions, deletions, changes and swaps that turn a into b.
func distance(a, b string) int {
	d := make([][]int, len(a)+1)
	for i := range d {
		d[i] = make([]int, len(b)+1)
		for j := range d[i] {
			switch {
			case i == 0 || j == 0:
				d[i][j] = i + j
			case a[i-1] == b[j-1]:
				d[i][j] = d[i-1][j-1]
			default:
				d[i][j] = 1 + min(d[i-1][j], d[i][j-1], d[i-1][j-1])
				if i > 1 && j > 1 && a[i-1] == b[j-2] && a[i-2] == b[j-1] {
					d[i][j] = min(d[i][j], 1+d[i-2][j-2])
				}
			}
		}
	}
	return d[len(a)][len(b)]
}
