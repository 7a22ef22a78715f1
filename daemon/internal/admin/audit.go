package admin

import (
	"maps"
	"slices"
	"strings"

	"github.com/troika-mq/troika/daemon/internal/access"
	"github.com/troika-mq/troika/internal/catalog"
	"github.com/troika-mq/troika/internal/mqsc"
)

// audit logs a command that has changed something, or may have.
func (e *Executor) audit(caller *access.Caller, c *mqsc.Command, result *mqsc.Result) {
	message := "TRK8100I: An administrative command has made a change."
	switch {
	case e.Logger == nil || c.Verb == "DISPLAY" || c.Verb == "PING":
		return
	case result.Outcome == mqsc.Succeeded:
	case slices.ContainsFunc(result.Messages, func(m mqsc.Message) bool { return m.ID == idUnknown }):
		message = "TRK8101I: An administrative command may have made a change."
	default:
		return
	}
	e.Logger.Info(message, append(caller.Origin(), "command", withoutSecrets(c))...)
}

// withoutSecrets writes a command out again, since its text may hold a password.
func withoutSecrets(c *mqsc.Command) string {
	words := []string{c.Verb, c.Object}
	if c.Name != "" {
		words[1] += "(" + mqsc.Quote(c.Name) + ")"
	}
	add := func(name string, value catalog.Value, bare bool) {
		if bare {
			words = append(words, value.Text())
			return
		}
		items := []string{mqsc.Quote(value.Text())}
		for _, item := range value[min(1, len(value)):] {
			items = append(items, mqsc.Quote(item))
		}
		words = append(words, name+"("+strings.Join(items, ",")+")")
	}
	for _, name := range slices.Sorted(maps.Keys(c.Options)) {
		value := c.Options[name]
		add(name, value, value.Text() == name || value.Text() == "NO"+name)
	}
	for _, name := range slices.Sorted(maps.Keys(c.Attrs)) {
		shown := mqsc.NewField(c.Types[0].Attr(name), c.Attrs[name])
		add(name, shown.Values, shown.Flag)
	}
	return strings.Join(words, " ")
}
