// Package console is the web console: the files in static, which a browser runs as they are, and the
// few resources that they need beyond the REST API.
//
// Invariants:
//   - The files hold no data, so anyone may have them. Without a login one learns only which instance
//     is active, and why. Every other resource has the rules of package rest for logins, CSRF and errors.
//   - A user sees what DISPLAY and a browse would show it, and only an administrator switches over.
//   - A put or a move takes effect once at most, and its outcome can be asked for after a failover.
//   - The scripts never make markup of a string, and the page's policy has the browser refuse it.
package console

import (
	"context"
	"log/slog"
	"net/http"
	"time"

	"github.com/troika-mq/troika/daemon/internal/access"
	"github.com/troika-mq/troika/daemon/internal/rest"
	"github.com/troika-mq/troika/internal/control"
	"github.com/troika-mq/troika/internal/overview"
)

const root = "/console/"

// Config describes the instance.
type Config struct {
	Name   string
	Status func() control.Status
	// Work returns all that the caller may see, ranked and uncut, or nil unless the instance is active.
	Work func(caller *access.Caller) *overview.Work
	// PeerURL returns the base URL of another instance's HTTP port, or "".
	PeerURL func(ctx context.Context, instance string) string
	// Switch returns when the named instance, or for "" any other, is active.
	Switch func(ctx context.Context, user, to string) *control.Refusal
	// AdmitRemote refuses messaging while the queue manager is held.
	AdmitRemote func() error
	// Outcome has the active instance, whichever that is, call Settle.
	Outcome func(ctx context.Context, session string) (Outcome, error)
	// Logger is told what users do.
	Logger *slog.Logger
}

type console struct {
	Config
	started time.Time
}

// Add adds the console's routes.
func Add(routes rest.Routes, api *rest.API, config Config) {
	c := &console{config, time.Now().UTC()}
	routes.Handle("GET /{$}", 0, http.RedirectHandler(root, http.StatusFound))
	routes.Handle("GET "+root, 0, http.HandlerFunc(serveFile))
	routes.Handle("GET "+root+"api/active", 0, http.HandlerFunc(c.active))
	api.HandlePublic("GET "+root+"api/instance", c.instance)
	api.HandleAnywhere("GET "+root+"api/overview", c.overview)
	api.HandleAnywhere("GET "+root+"api/peers", c.peers)
	api.HandleAnywhere("POST "+root+"api/outcome", c.outcome)
	api.Handle("GET "+root+"api/messages", c.messages)
	api.Handle("POST "+root+"api/handles", c.handles)
	api.Handle("POST "+root+"api/ticket", c.giveTicket)
	api.Handle("POST "+root+"api/put", c.put)
	api.Handle("POST "+root+"api/move", c.move)
	api.Handle("POST "+root+"api/switch", c.switchOver)
}

func badRequest(message string) error {
	return &rest.Error{Status: http.StatusBadRequest, ID: "TRK9400E", Message: message, Action: "Correct the request."}
}
