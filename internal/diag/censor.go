package diag

import (
	"regexp"
	"slices"
	"strings"

	"github.com/troika-mq/troika/internal/catalog"
	"github.com/troika-mq/troika/internal/mqsc"
)

const withheld = "(withheld)"

// freeText names the attributes that are handed to programs, and so often hold their passwords.
// The attributes that are passwords themselves are never shown or logged.
var freeText = strings.Fields(
	"STARTARG STOPARG APPLICID ENVRDATA USERDATA TRIGDATA SCYDATA MSGDATA SENDDATA RCVDATA MRDATA CUSTOM")

// Families lists the objects that a bundle has. Users are not among them.
func Families() (families []catalog.Family) {
	for _, t := range catalog.Types() {
		if !slices.Contains(families, t.Family()) {
			families = append(families, t.Family())
		}
	}
	return families
}

// Definitions writes objects as MQSC, without passwords or free text.
func Definitions(objects []*catalog.Object) string {
	var out strings.Builder
	for _, o := range objects {
		for _, name := range freeText {
			if o.Type().Attr(name) != nil && o.Text(name) != "" {
				o = o.With(name, withheld)
			}
		}
		out.WriteString(mqsc.NewDefinition(o, nil, false).OneLine())
	}
	return out.String()
}

var (
	// loggedFreeText takes the rest of the line, since a command may be malformed or cut short.
	loggedFreeText = regexp.MustCompile(`(?i)\b(` + strings.Join(freeText, "|") + `)\s*\(.*`)
	// loggedIniLine is a line of an ini file that could not be read, which may be a mistyped password.
	loggedIniLine = regexp.MustCompile(`(line \d+: )".*"( is neither "Stanza:"| comes before any stanza)`)
)

// censor takes from a log, or a complaint, what it quotes of commands and files that may be secret.
func censor(text string, passwords []string) string {
	text = loggedFreeText.ReplaceAllString(text, "$1"+withheld)
	text = loggedIniLine.ReplaceAllString(text, "$1"+withheld+"$2")
	for _, password := range passwords {
		// A shorter password also occurs inside ordinary words, and the gaps in those would give it away.
		const shortest = 6
		if len(password) >= shortest {
			text = strings.ReplaceAll(text, password, withheld)
		}
	}
	return text
}
