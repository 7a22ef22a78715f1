// Package rest is IBM MQ's REST API: logins, MQSC, status and messaging.
//
// Invariants:
//   - No password or session is looked at unless it came over TLS or from this host.
//   - Every request has the authority that its user has at that moment.
//   - A request that changes something needs a header that no other site's page can send.
//   - Status 503 means that nothing was done, so the request can be repeated.
//   - Every refusal has IBM's JSON shape.
package rest

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"math"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/troika-mq/troika/daemon/internal/access"
	"github.com/troika-mq/troika/daemon/internal/budget"
	"github.com/troika-mq/troika/daemon/internal/qmgr"
	"github.com/troika-mq/troika/internal/catalog"
	"github.com/troika-mq/troika/internal/control"
	"github.com/troika-mq/troika/internal/mq"
	"github.com/troika-mq/troika/internal/mqsc"
)

const (
	root       = "/ibmmq/rest/"
	csrfHeader = "ibm-mq-rest-csrf-token"
	// gatewayHeader asks IBM's server to pass a request on to another queue manager.
	gatewayHeader = "ibm-mq-rest-gateway-qmgr"
	// maxJSON leaves room for the longest command with every character escaped.
	maxJSON = 8 * mqsc.MaxCommand
	// transferTimeout bounds the writing of an answer, however long the request has waited.
	transferTimeout = 2 * time.Minute
)

// Config describes the instance.
type Config struct {
	Name   string
	Status func() control.Status
	// Active returns the name and the base URL of the active instance, where they are known.
	Active func(context.Context) (instance, url string)
	// AdmitRemote refuses messaging while the queue manager is held.
	AdmitRemote func() error
	// Warn writes to the error log, at a bounded rate.
	Warn      access.Reporter
	Passwords access.PasswordProtection
	// Budget, if set, is the memory that requests count against.
	Budget *budget.Budget
}

// A Tenure is the active queue manager.
type Tenure struct {
	QM      *qmgr.QueueManager
	Execute func(context.Context, *access.Caller, string) *mqsc.Result
}

// Routes is a web.Server.
type Routes interface {
	Handle(pattern string, maxBody int64, handler http.Handler)
	Keep(*http.Request) bool
}

// An API lasts as long as the instance, and so do its sessions. It is safe for concurrent use.
type API struct {
	config   Config
	routes   Routes
	tenure   atomic.Pointer[Tenure]
	sessions *sessions
	waiting  atomic.Int64        // requests, for messages
	allowed  map[string][]string // the methods of each path
}

// A Request is one from a known user.
type Request struct {
	*http.Request
	User    string
	Address netip.Addr
	// Tenure and Caller are nil on an instance that is not active, which only HandleAnywhere allows.
	*Tenure
	Caller *access.Caller
	memory budget.Client
}

// A Handler answers a request, or returns why not: an *Error, or an error with an mq.Reason.
type Handler func(http.ResponseWriter, *Request) error

// New adds the API's routes.
func New(routes Routes, config Config) *API {
	a := &API{config: config, routes: routes, sessions: newSessions(time.Now), allowed: map[string][]string{}}
	for _, version := range []string{"v1", "v2", "v3"} {
		base := root + version
		a.route("POST "+base+"/login", a.logIn)
		a.route("DELETE "+base+"/login", a.logOut)
		a.HandleAnywhere("GET "+base+"/login", a.describeUser)
		a.HandleAnywhere("GET "+base+"/admin/installation", a.installation)
		a.HandleAnywhere("GET "+base+"/admin/installation/{installation}", a.installation)
		a.HandleAnywhere("GET "+base+"/admin/qmgr", a.queueManager)
		a.HandleAnywhere("GET "+base+"/admin/qmgr/{qmgr}", a.queueManager)
		a.Handle("POST "+base+"/admin/action/qmgr/{qmgr}/mqsc", runCommand)
		a.addMessaging(base)
	}
	a.route(root, func(_ http.ResponseWriter, r *Request) error {
		return refuse(http.StatusNotFound, idNoResource,
			"Use a path that docs/develop/rest.md lists. MQSC can show and change every object.",
			"There is no resource %.200q.", r.URL.Path)
	})
	return a
}

// Activate serves a tenure until the result is called.
func (a *API) Activate(t *Tenure) (end func()) {
	a.tenure.Store(t)
	return func() { a.tenure.Store(nil) }
}

// Handle adds a route for users of the active instance, by a pattern of http.ServeMux that has a
// method. A {qmgr} in it must be this queue manager. The handler bounds the body, as ReadJSON does.
func (a *API) Handle(pattern string, handler Handler) {
	a.HandleAnywhere(pattern, func(w http.ResponseWriter, r *Request) error {
		if r.Tenure == nil {
			return a.notActive(r)
		}
		return handler(w, r)
	})
}

// HandleAnywhere is Handle for a route that still answers the sessions of an instance that has
// ceased to be active.
func (a *API) HandleAnywhere(pattern string, handler Handler) {
	a.route(pattern, func(w http.ResponseWriter, r *Request) error {
		if err := checkCSRF(r); err != nil {
			return err
		}
		if err := a.authenticate(r); err != nil {
			return err
		}
		if !a.routes.Keep(r.Request) {
			return mq.Errorf(mq.ResourceProblem, "the port has too many requests in progress")
		}
		for _, name := range []string{r.PathValue("qmgr"), r.Header.Get(gatewayHeader)} {
			if name != "" && name != a.config.Name {
				return refuse(http.StatusNotFound, idNoQMgr, "Send the request to that queue manager's own HTTP port.",
					"This is queue manager %q, not %.60q.", a.config.Name, name)
			}
		}
		return a.serveMetered(w, r, handler)
	})
}

// HandlePublic adds a route that needs no user, so its Request has neither User nor Caller.
func (a *API) HandlePublic(pattern string, handler Handler) { a.route(pattern, handler) }

// route adds a route that needs no user. Routes are added before the server serves.
func (a *API) route(pattern string, handler Handler) {
	a.routes.Handle(pattern, math.MaxInt64, http.HandlerFunc(func(w http.ResponseWriter, plain *http.Request) {
		from, _ := netip.ParseAddrPort(plain.RemoteAddr) // no address is not a loopback address
		r := &Request{Request: plain, Address: from.Addr().Unmap(), Tenure: a.tenure.Load()}
		var err error = errNoTLS
		if a.config.Passwords.Check(r.Address, r.TLS != nil) == nil { // a session's cookie is as good as a password
			err = handler(w, r)
		}
		if err != nil {
			writeError(w, r, err)
		}
	}))
	method, path, hasMethod := strings.Cut(pattern, " ")
	if !hasMethod || !strings.HasPrefix(path, root) {
		return
	}
	a.allowed[path] = append(a.allowed[path], method)
	if len(a.allowed[path]) == 1 {
		a.route(path, func(w http.ResponseWriter, r *Request) error {
			methods := strings.Join(a.allowed[path], ", ")
			w.Header().Set("Allow", methods)
			return refuse(http.StatusMethodNotAllowed, idNoResource, "Use "+methods+".", "The resource does not take %.20s.",
				r.Method)
		})
	}
}

func checkCSRF(r *Request) error {
	if r.Method == http.MethodGet || r.Method == http.MethodHead || len(r.Header.Values(csrfHeader)) > 0 {
		return nil
	}
	return refuse(http.StatusForbidden, idNoCSRF, "Add the header, with any value.",
		"The request has no "+csrfHeader+" header.")
}

// checkQuery refuses a parameter that is unknown, repeated, blank or malformed.
func checkQuery(r *Request, known ...string) error {
	query, err := url.ParseQuery(r.URL.RawQuery)
	if err != nil {
		return badRequest("The query cannot be read: %.200v.", err)
	}
	for name, values := range query {
		if !slices.Contains(known, name) {
			return badRequest("The query has %.40q, and may have %s.", name, catalog.Alternatives(known))
		}
		if len(values) != 1 || values[0] == "" {
			return badRequest("The query must give %s one value.", name)
		}
	}
	return nil
}

// ReadJSON reads the request's body into v, which names every member that it may have.
func (r *Request) ReadJSON(v any) error {
	body, err := r.readBody(maxJSON)
	if err != nil {
		return err
	}
	return decodeJSON(body, v)
}

func decodeJSON(body []byte, v any) error {
	decoder := json.NewDecoder(strings.NewReader(strings.TrimPrefix(string(body), "\ufeff")))
	decoder.UseNumber()
	decoder.DisallowUnknownFields()
	err := decoder.Decode(v)
	if _, end := decoder.Token(); err == nil && !errors.Is(end, io.EOF) {
		err = errors.New("something follows the object")
	}
	if err != nil {
		return badRequest("The body is not the JSON object that this resource takes: %.200v.", err)
	}
	return nil
}

func (r *Request) readBody(limit int64) ([]byte, error) {
	tooLarge := refuse(http.StatusRequestEntityTooLarge, idTooLarge, "Send less.", "The body has more than %d bytes.",
		limit)
	if r.ContentLength > limit {
		return nil, tooLarge
	}
	body, err := io.ReadAll(io.LimitReader(r.Body, limit+1))
	switch {
	case err != nil:
		return nil, badRequest("The body cannot be read: %v.", err)
	case int64(len(body)) > limit:
		return nil, tooLarge
	}
	return body, nil
}

// WriteJSON answers with v.
func WriteJSON(w http.ResponseWriter, status int, v any) {
	w.Header().Set("Content-Type", "application/json; charset=utf-8")
	allowTransfer(w)
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(v) // a client that has gone needs no answer
}

func allowTransfer(w http.ResponseWriter) {
	_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(transferTimeout)) // the write fails too
}
