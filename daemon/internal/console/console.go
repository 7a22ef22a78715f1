// Package console is the web console: the files in static, which a browser runs as they are, and the
// few resources that they need beyond the REST API.
//
// Invariants:
//   - The files hold no data, so anyone may have them. Every resource is a route of package rest, and
//     so has its rules for TLS, logins, CSRF and errors.
//   - A user sees what DISPLAY and a browse would show it, and only an administrator switches over.
//   - The scripts never make markup of a string, and the page's policy has the browser refuse it.
package console

import (
	"context"
	"net/http"

	"github.com/troika-mq/troika/daemon/internal/access"
	"github.com/troika-mq/troika/daemon/internal/rest"
	"github.com/troika-mq/troika/internal/control"
	"github.com/troika-mq/troika/internal/mq"
	"github.com/troika-mq/troika/internal/overview"
)

const (
	root = "/console/"
	// maxRows bounds each list of an overview. A filter finds the other queues.
	maxRows = 200
)

// Config describes the instance.
type Config struct {
	Name   string
	Status func() control.Status
	// Work returns nil unless the instance is active.
	Work func(caller *access.Caller, filter string) *overview.Work
	// PeerURL returns the base URL of another instance's HTTP port, or "".
	PeerURL func(ctx context.Context, instance string) string
	// Switch returns when the named instance, or for "" any other, is active.
	Switch func(ctx context.Context, user, to string) *control.Refusal
}

type console struct {
	Config
	api *rest.API
}

// Add adds the console's routes.
func Add(routes rest.Routes, api *rest.API, config Config) {
	c := &console{config, api}
	routes.Handle("GET /{$}", 0, http.RedirectHandler(root, http.StatusFound))
	routes.Handle("GET "+root, 0, http.HandlerFunc(serveFile))
	api.HandleAnywhere("GET "+root+"api/overview", c.overview)
	api.HandleAnywhere("GET "+root+"api/peers", c.peers)
	api.Handle("GET "+root+"api/messages", c.messages)
	api.Handle("POST "+root+"api/switch", c.switchOver)
}

func badRequest(message string) error {
	return &rest.Error{Status: http.StatusBadRequest, ID: "TRK9400E", Message: message, Action: "Correct the request."}
}

func (c *console) overview(w http.ResponseWriter, r *rest.Request) error {
	filter := r.URL.Query().Get("filter")
	if len(filter) > mq.NameLength {
		return badRequest("The filter is longer than any name.")
	}
	view := struct {
		overview.Overview
		Meaning       string `json:"meaning"`
		User          string `json:"user"`
		Administrator bool   `json:"administrator"`
	}{User: r.User}
	view.Group = overview.GroupOf(c.Name, c.Status())
	view.Meaning = view.Health.Meaning()
	if r.Caller != nil { // Work would take nil for an administrator
		view.Administrator, view.Work = r.Caller.IsAdministrator(), c.Work(r.Caller, filter)
	}
	if view.Work != nil {
		view.Work.Promote(filter)
		view.Work.Cut(maxRows)
	}
	rest.WriteJSON(w, http.StatusOK, view)
	return nil
}

// peers gives the other instances' consoles, which a page must know before it loses its own. It is
// apart from the overview, since it may have to wait for a peer.
func (c *console) peers(w http.ResponseWriter, r *rest.Request) error {
	status, urls := c.Status(), map[string]string{}
	for _, m := range status.Members {
		if m.Name == status.Instance || !m.Connected {
			continue
		}
		if url := c.PeerURL(r.Context(), m.Name); url != "" {
			urls[m.Name] = url + root
		}
	}
	rest.WriteJSON(w, http.StatusOK, urls)
	return nil
}

func (c *console) switchOver(w http.ResponseWriter, r *rest.Request) error {
	if err := r.Caller.MayAdminister("a switch-over"); err != nil {
		return err
	}
	var request struct{ To string }
	if err := r.ReadJSON(&request); err != nil {
		return err
	}
	// A closed tab must not leave a switch half done.
	if refusal := c.Switch(context.WithoutCancel(r.Context()), r.User, request.To); refusal != nil {
		return &rest.Error{Status: http.StatusConflict, ID: "TRK9409E", Message: "The switch has failed: " + refusal.Message + ".", Action: "See which instances are in sync."}
	}
	rest.WriteJSON(w, http.StatusOK, map[string]string{"active": c.Status().Active})
	return nil
}
