package console

import (
	"net/http"
	"slices"
	"time"

	"github.com/troika-mq/troika/daemon/internal/access"
	"github.com/troika-mq/troika/daemon/internal/rest"
	"github.com/troika-mq/troika/internal/catalog"
	"github.com/troika-mq/troika/internal/mq"
	"github.com/troika-mq/troika/internal/overview"
)

const (
	// maxRows bounds each list. A search finds the other queues and channels.
	maxRows = 200
	// maxAttention bounds the queues on the first page.
	maxAttention = 8
)

// A view is all that a page draws, but for messages.
type view struct {
	overview.Overview
	Meaning       string    `json:"meaning"`
	Started       time.Time `json:"started"`
	User          string    `json:"user"`
	Administrator bool      `json:"administrator"`

	Attention overview.List[overview.Queue] `json:"attention,omitzero"`
	// Controllable names the listed channels that the user may start and stop.
	Controllable []string    `json:"controllable,omitempty"`
	Queue        *namedQueue `json:"queue,omitempty"`
}

// A namedQueue is the one whose page is open. It has neither Local nor Other unless the user may display it.
type namedQueue struct {
	Name   string               `json:"name"`
	Local  *overview.Queue      `json:"local"`
	Other  *overview.OtherQueue `json:"other"`
	MayPut bool                 `json:"mayPut"`
}

func couldOpen(r *rest.Request, queue string, options mq.OpenOptions) bool {
	return r.Caller.CouldOpen(r.QM.Object(catalog.QLocal.Key(queue)), queue, options)
}

func find[T any](items []T, wanted func(T) bool) *T {
	if at := slices.IndexFunc(items, wanted); at >= 0 {
		return new(items[at])
	}
	return nil
}

func (c *console) overview(w http.ResponseWriter, r *rest.Request) error {
	search, queue := r.URL.Query().Get("search"), r.URL.Query().Get("queue")
	if len(search) > mq.NameLength {
		return badRequest("The search is longer than any name.")
	}
	v := view{Started: c.started, User: r.User}
	v.Group = overview.GroupOf(c.Name, c.Status())
	v.Meaning = v.Health.Meaning()
	if r.Caller != nil { // Work would take nil for an administrator
		v.Administrator, v.Work = r.Caller.IsAdministrator(), c.Work(r.Caller)
	}
	if v.Work != nil {
		v.narrow(r, search, queue)
	}
	rest.WriteJSON(w, http.StatusOK, v)
	return nil
}

// narrow takes what it needs from the whole lists, and then cuts them.
func (v *view) narrow(r *rest.Request, search, queue string) {
	work := v.Work
	v.Attention = work.NeedingAttention(maxAttention)
	if queue != "" {
		v.Queue = &namedQueue{
			Name:   queue,
			Local:  find(work.Queues.Items, func(q overview.Queue) bool { return q.Name == queue }),
			Other:  find(work.OtherQueues.Items, func(q overview.OtherQueue) bool { return q.Name == queue }),
			MayPut: couldOpen(r, queue, mq.OpenOutput),
		}
	}
	work.Search(search)
	work.Cut(maxRows)
	for _, channel := range work.Channels.Items {
		if r.Caller.Has(catalog.Key{Family: catalog.Channels, Name: channel.Name}, access.Control) {
			v.Controllable = append(v.Controllable, channel.Name)
		}
	}
}
