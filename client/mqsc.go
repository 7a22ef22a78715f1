package client

import (
	"context"
	"strings"

	"github.com/troika-mq/troika/internal/mqsc"
)

// An MQSCResult is the answer to one MQSC command.
type MQSCResult struct {
	Lines       []string // as runmqsc prints them
	SyntaxError bool     // the command could not be parsed, so nothing was attempted
	// Objects holds what a DISPLAY showed: for each object, its values by attribute, as in
	// Objects[0]["CURDEPTH"]. A blank attribute has no values, and a list has several.
	Objects []map[string][]string
}

// MQSC runs one command, such as "DEFINE QLOCAL(ORDERS)". If the queue manager rejects it, the error
// is ErrCommandFailed and the result says why.
func (c *Conn) MQSC(ctx context.Context, command string) (MQSCResult, error) {
	result, err := c.raw.Command(ctx, command)
	if err != nil {
		return MQSCResult{}, callError("mqsc", "", err)
	}
	answer := MQSCResult{Lines: result.Lines(), SyntaxError: result.Outcome == mqsc.Malformed}
	for _, m := range result.Messages {
		if len(m.Fields) == 0 {
			continue
		}
		object := make(map[string][]string, len(m.Fields))
		for _, f := range m.Fields {
			object[f.Name] = append(object[f.Name], f.Values...)
		}
		answer.Objects = append(answer.Objects, object)
	}
	if result.Outcome != mqsc.Succeeded {
		return answer, callError("mqsc", "", failure(ErrCommandFailed, "%s", strings.Join(answer.Lines, " ")))
	}
	return answer, nil
}
