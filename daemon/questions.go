package daemon

import (
	"context"
	"errors"
	"fmt"
	"strings"
)

// The questions that the instances of a group put to each other.
const (
	askSurvey = "survey"
	askFormat = "format"
	// askRaise is answered with a *control.Refusal, or with null.
	askRaise = "raise-format"
)

// answer is ha.Config.Answer.
func (i *instance) answer(ctx context.Context, question string) (any, error) {
	switch node := i.node.Load(); {
	case question == askUptime:
		return i.clock.Read(), nil
	case question == askSurvey:
		return i.survey(ctx, true), nil
	case question == askWeb:
		return i.web.webURL(), nil
	case node == nil:
		return nil, errors.New("it is still recovering its log")
	case question == askOverview:
		return i.answerOverview()
	case strings.HasPrefix(question, askOutcome):
		return i.answerOutcome(strings.TrimPrefix(question, askOutcome))
	case question == askFormat:
		return i.ownFormat(), nil
	case question == askRaise:
		return i.raiseFormat(ctx, node), nil
	}
	return nil, fmt.Errorf("its release does not know the question %.40q", question)
}
