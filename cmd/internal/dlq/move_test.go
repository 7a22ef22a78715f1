package dlq

import (
	"testing"

	"github.com/troika-mq/troika/client"
)

func TestOnlyTheDestinationsRefusalCountsAsAnAttempt(t *testing.T) {
	for reason, counts := range map[client.Reason]bool{
		client.ErrQueueFull: true, client.ErrUnknownObject: true,
		client.ErrBackedOut: false, client.ErrCallInterrupted: false, client.ErrQuiescing: false,
	} {
		if err := handlerError(t.Context(), &client.Error{Reason: reason}); (err == nil) != counts {
			t.Errorf("%v: %v", reason, err)
		}
	}
}
