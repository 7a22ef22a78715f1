package topic

import (
	"regexp"
	"strings"

	"github.com/troika-mq/troika/internal/mq"
)

// Characters reads a subscription with character wildcards: * is any text, ? is any one character, and % makes the
// next *, ? or % text. A topic matches if it matches both results, of which the first is a pattern for a Tree.
func Characters(s string) (pattern string, exact *regexp.Regexp, err error) {
	var expression, prefix strings.Builder
	wild, escaped := false, false
	for _, r := range s {
		switch special := strings.ContainsRune("*?%", r); {
		case escaped && !special:
			return "", nil, errEscape
		case escaped || !special:
			expression.WriteString(regexp.QuoteMeta(string(r)))
			if escaped = false; !wild {
				prefix.WriteRune(r)
			}
		case r == '%':
			escaped = true
		case r == '*':
			expression.WriteString(".*")
			wild = true
		default:
			expression.WriteString(".")
			wild = true
		}
	}
	if escaped {
		return "", nil, errEscape
	}
	if pattern = prefix.String(); wild {
		pattern = pattern[:strings.LastIndexByte(pattern, '/')+1] + anyNumber
	}
	if exact, err = regexp.Compile("^" + expression.String() + "$"); err != nil {
		return "", nil, mq.Errorf(mq.TopicStringError, "topic string %.60q is too complex", s)
	}
	return pattern, exact, nil
}

var errEscape = mq.Errorf(mq.TopicStringError, "with character wildcards, %% must be followed by *, ? or %%")
