package clientcmd

import (
	"fmt"
	"io"
	"regexp"
	"strings"

	"github.com/troika-mq/troika/internal/catalog"
)

// writeSetmqaut writes authority records as a shell script.
func writeSetmqaut(out io.Writer, queueManager string, records []*catalog.Object) {
	for _, r := range records {
		words := []string{"setmqaut", "-m", queueManager}
		if r.Text("OBJTYPE") != "QMGR" || strings.HasPrefix(r.Text("PROFILE"), "@") {
			words = append(words, "-n", r.Text("PROFILE"))
		}
		entityFlag := map[string]string{"GROUP": "-g", "PRINCIPAL": "-p"}[r.Text("ENTTYPE")]
		words = append(words, "-t", strings.ToLower(r.Text("OBJTYPE")), entityFlag, r.Text("ENTITY"))
		for _, authority := range r.List("AUTHLIST") {
			words = append(words, "+"+strings.ToLower(authority))
		}
		for i, word := range words {
			words[i] = shellWord(word)
		}
		fmt.Fprintln(out, strings.Join(words, " "))
	}
}

var plainWord = regexp.MustCompile(`^[\w.+/%@-]+$`)

// shellWord quotes text so that a shell reads it as one word, and runs or expands nothing in it.
func shellWord(text string) string {
	if plainWord.MatchString(text) {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}
