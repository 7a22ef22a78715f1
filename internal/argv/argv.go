// Package argv turns the text of a SERVICE or a PROCESS into a program's arguments. No shell is
// involved, so nothing in the text is expanded or run. It also finds text that was written for one.
package argv

import (
	"errors"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/troika-mq/troika/internal/typographic"
)

// A word is one argument, and the ways in which its parts were quoted.
type word struct {
	text         string
	unquoted     string // text, with an underscore for each quoted part
	doubleQuoted string // the parts that were in double quotes
}

func scan(text string) ([]word, error) {
	var words []word
	for rest := strings.TrimLeft(text, " \t"); rest != ""; rest = strings.TrimLeft(rest, " \t") {
		var w word
		for rest != "" && rest[0] != ' ' && rest[0] != '\t' {
			first := rest[:1]
			if first != `"` && first != "'" {
				w.text, w.unquoted, rest = w.text+first, w.unquoted+first, rest[1:]
				continue
			}
			inside, after, closed := strings.Cut(rest[1:], first)
			if !closed {
				return nil, errors.New("has a quote that is not closed")
			}
			if first == `"` {
				w.doubleQuoted += inside
			}
			w.text, w.unquoted, rest = w.text+inside, w.unquoted+"_", after
		}
		words = append(words, w)
	}
	return words, nil
}

// Split cuts text into arguments at blanks that are outside single and double quotes. No other
// character is special.
func Split(text string) ([]string, error) {
	words, err := scan(text)
	var args []string
	for _, w := range words {
		args = append(args, w.text)
	}
	return args, err
}

// CutBackground returns a PROCESS's text without a final &, and reports whether it had one.
func CutBackground(text string) (rest string, background bool) {
	return strings.CutSuffix(strings.TrimSpace(text), "&")
}

// Check returns an error if text cannot be split, or would not be split as its writer meant.
func Check(text string) error {
	words, err := scan(text)
	if err != nil {
		return errors.New("it " + err.Error())
	}
	for _, w := range words {
		if err := typographic.Check(w.unquoted); err != nil {
			return err
		}
	}
	return nil
}

var (
	// Operators, expansions, escapes, a comment and a home directory; and a wildcard in a path.
	shellPattern = regexp.MustCompile("[|&;<>]+|[$`\\\\]|^[#~]")
	globPattern  = regexp.MustCompile(`/.*[*?]|[*?].*/`)

	assignmentPattern = regexp.MustCompile(`^[A-Za-z_]\w*=`)
	scriptFlagPattern = regexp.MustCompile(`^-[a-z]*c[a-z]*$`)

	shells = []string{"sh", "ash", "bash", "csh", "dash", "ksh", "ksh93", "mksh", "tcsh", "zsh"}
)

// ShellSyntax returns the first piece of text that a shell would act on and Split takes as it is, or "".
func ShellSyntax(text string) string {
	words, _ := scan(text) // Check reports that error.
	for i, w := range words {
		if found := shellPattern.FindString(w.unquoted); found != "" {
			return found
		}
		if globPattern.MatchString(w.unquoted) && !strings.Contains(w.unquoted, "://") {
			return string(w.unquoted[strings.IndexAny(w.unquoted, "*?")])
		}
		isScript := i > 0 && scriptFlagPattern.MatchString(words[i-1].text)
		if at := strings.IndexAny(w.doubleQuoted, "$`"); at >= 0 && !isScript {
			return string(w.doubleQuoted[at])
		}
	}
	return ""
}

// Assignment returns NAME= if a command starts by setting a variable, as only a shell can, or "".
func Assignment(command string) string {
	return assignmentPattern.FindString(strings.TrimSpace(command))
}

// ErrAwaitsScript is the fault of an APPLICID that ends in a shell and its -c.
var ErrAwaitsScript = errors.New(
	"the shell would run the trigger message as its command: put the command after -c in APPLICID")

// AwaitsScript reports whether args end in a shell and its -c, so that it would run the next argument.
func AwaitsScript(args []string) bool {
	awaits := false
	for _, arg := range slices.Backward(args) {
		if !strings.HasPrefix(arg, "-") {
			return awaits && slices.Contains(shells, filepath.Base(arg))
		}
		awaits = awaits || scriptFlagPattern.MatchString(arg)
	}
	return false
}
