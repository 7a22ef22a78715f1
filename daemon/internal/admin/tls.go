package admin

import (
	"context"

	"github.com/troika-mq/troika/internal/mqsc"
)

// refreshTLS is REFRESH SECURITY TYPE(SSL). Unlike IBM's, it ends no channel.
func (e *Executor) refreshTLS(ctx context.Context) *mqsc.Result {
	result := mqsc.Success("AMQ8560I", "Troika security cache refreshed.")
	if e.RefreshKeys == nil {
		return result
	}
	failures, warnings := e.RefreshKeys(ctx)
	if len(failures) > 0 {
		result = mqsc.Failure("AMQ9660E", "A key repository was refused.")
	}
	for _, failure := range failures {
		result.Messages = append(result.Messages, mqsc.Message{ID: "AMQ9660E", Text: failure + "."})
	}
	for _, warning := range warnings {
		result.Messages = append(result.Messages, mqsc.Message{ID: "AMQ9661W", Text: warning + "."})
	}
	return result
}
