package mix

import (
	"context"

	"github.com/troika-mq/troika/client"
	"github.com/troika-mq/troika/internal/ledger"
)

// Handles with selectors share a queue, and each gets just its own messages, in order.
var selectors = feature{
	name:        "selectors",
	definitions: "DEFINE QLOCAL(SELECTED)\n",
	start: func(a *application) exercise {
		var x selected
		for _, colour := range colours {
			options := client.OpenOptions{Shared: true, Output: true, Selector: "colour = '" + colour + "'"}
			x = append(x, &backlog{application: a, queue: a.open("SELECTED", options)})
		}
		return x
	},
}

var colours = []string{"red", "green", "blue"}

// selected has a backlog for each colour.
type selected []*backlog

func (x selected) produce(ctx context.Context) error {
	place := x[0].random.IntN(len(x))
	return x[place].add(ctx, colours[place], func(_ ledger.Message, message *client.Message) {
		message.Properties = map[string]any{"colour": colours[place]}
	})
}

func (x selected) consume(ctx context.Context, all bool) error {
	for _, b := range x {
		if err := b.consume(ctx, all); err != nil {
			return err
		}
	}
	return nil
}
