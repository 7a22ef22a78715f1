package client

import (
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/troika-mq/troika/internal/mq"
)

// A verdict ranks the errors of addresses by how much they tell.
type verdict int

const (
	unheard     verdict = iota
	unreachable         // nothing there, or nothing that works
	inactive            // an instance, but not one that takes clients now
	foreign             // another queue manager
	refusing            // the active instance, and it says no
)

func judge(err error) verdict {
	if err == nil {
		return unheard
	}
	switch ReasonOf(err) {
	case ErrNotAuthorized, ErrPasswordProtection, ErrUnknownChannel, ErrChannelTable, ErrKeyRepository:
		return refusing
	case ErrQueueManagerName, Reason(mq.ReconnectQMIDMismatch), Reason(mq.ChannelConfigError):
		return foreign
	case ErrTLS, ErrPeerName: // not known to be ours, and a reconnection outlasts a renewal
		return foreign
	case ErrStandby, ErrQuiescing, ErrStopping, ErrChannelNotAvailable:
		return inactive
	default:
		return unreachable
	}
}

// giveUp decides whether a search is over. A patient one ends only where waiting cannot help.
func giveUp(errs []error, elapsed time.Duration, patient bool) bool {
	least, most := refusing, unheard
	for _, err := range errs {
		least, most = min(least, judge(err)), max(most, judge(err))
	}
	switch {
	case most == refusing, least == foreign:
		return true
	case patient, least == unheard:
		return false
	default:
		electing := most == inactive && len(errs) > 1 &&
			!slices.ContainsFunc(errs, func(err error) bool { return errors.Is(err, ErrChannelNotAvailable) })
		return !electing || elapsed >= electionWait
	}
}

const maxDetails = 16

// summarize gives the most telling reason, and what happened at each address.
func summarize(errs []error) *Error {
	summary, best := &Error{Reason: ErrHostNotAvailable}, unheard
	var details []string
	for _, err := range errs {
		if err != nil && len(details) < maxDetails && !slices.Contains(details, explain(err)) {
			details = append(details, explain(err))
		}
		if v := judge(err); v > best {
			best, summary.Reason = v, ReasonOf(err)
		}
	}
	summary.Detail = strings.Join(details, "; ")
	return summary
}
