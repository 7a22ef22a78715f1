package mqsc

import (
	"maps"
	"slices"
	"strings"

	"github.com/troika-mq/troika/internal/catalog"
	"github.com/troika-mq/troika/internal/config"
)

// Expand replaces a script's inserts, such as +QMNAME+, with values by upper-case name. It leaves
// +QMNAME+ in the name of a CLUSSDR channel, where that stands for another queue manager.
func Expand(command string, values map[string]string) string {
	terms, err := scan(source(command))
	if err != nil || len(terms) < 2 {
		return expandText(command, values)
	}
	end := terms[1].whole.end
	return expandText(command[:end], valuesForName(terms, values)) + expandText(command[end:], values)
}

// ExpandCluster replaces the inserts that MQ takes outside a script too: those in CLUSTER and REPOS, and
// in the name and CONNAME of a cluster channel.
func ExpandCluster(command string, values map[string]string) string {
	if !strings.Contains(command, "+") || len(command) > MaxCommand {
		return command
	}
	terms, err := scan(source(command))
	if err != nil {
		return command
	}
	clustered := namesType(terms, catalog.ClusterReceiver) || namesType(terms, catalog.ClusterSender)
	for i, t := range slices.Backward(terms) {
		text := command[t.whole.start:t.whole.end]
		switch {
		case clustered && i == 1:
			text = expandText(text, valuesForName(terms, values))
		case clustered && t.text == "CONNAME", t.text == "CLUSTER", t.text == "REPOS":
			text = expandText(text, values)
		}
		command = command[:t.whole.start] + text + command[t.whole.end:]
	}
	return command
}

// namesType reports whether a command has CHLTYPE with this value.
func namesType(terms []term, channelType catalog.Type) bool {
	return slices.ContainsFunc(terms, func(t term) bool {
		return t.text == "CHLTYPE" && len(t.values) == 1 && upper(t.values[0].text) == string(channelType)
	})
}

func valuesForName(terms []term, values map[string]string) map[string]string {
	if !namesType(terms, catalog.ClusterSender) {
		return values
	}
	kept := map[string]string{}
	maps.Copy(kept, values)
	kept["QMNAME"] = catalog.RepositoryInsert
	return kept
}

// expandText doubles the quotes of a value that goes inside a string, so that it stays text.
func expandText(text string, values map[string]string) string {
	inString := make(map[string]string, len(values))
	for name, value := range values {
		inString[name] = strings.ReplaceAll(value, "'", "''")
	}
	parts := strings.Split(text, "'")
	for i, part := range parts {
		parts[i], _ = config.Expand(part, []map[string]string{values, inString}[i%2])
	}
	return strings.Join(parts, "'")
}
