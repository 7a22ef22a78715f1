package rest

import (
	"errors"
	"mime"
	"net/http"
	"time"

	"github.com/troika-mq/troika/daemon/internal/access"
	"github.com/troika-mq/troika/internal/mq"
)

const maxLogin = 16 << 10

var (
	errNoLogin = &Error{Status: http.StatusUnauthorized, ID: idNoLogin, Reason: mq.NotAuthorized,
		Message: "The request has no password, and no session that is still open.",
		Action:  "Log in, or use basic authentication."}
	errBadLogin = &Error{Status: http.StatusUnauthorized, ID: idBadLogin, Reason: mq.NotAuthorized,
		Message: "The user was not admitted.",
		Action:  "Check the name and password. The queue manager's error log has the cause."}
	errNoConnect = &Error{Status: http.StatusUnauthorized, ID: idBadLogin, Reason: mq.NotAuthorized,
		Message: "The password is right, but the user has no CONNECT authority on the queue manager.",
		Action:  "Ask an administrator for it. The queue manager's error log has the command."}
	errBlocked = &Error{Status: http.StatusUnauthorized, ID: idBadLogin, Reason: mq.NotAuthorized,
		Message: "The queue manager admits nobody from this address.",
		Action:  "Ask an administrator about its BLOCKADDR rule."}
)

func (a *API) reporter(r *Request, user string) access.Reporter {
	who := []any{"address", r.Address.String(), "channel", "HTTP"}
	if access.CheckName(user) == nil {
		who = append(who, "login", user)
	}
	return func(message string, attributes ...any) {
		a.config.Warn(message, append(who[:len(who):len(who)], attributes...)...)
	}
}

// authenticate sets the request's User and, on the active instance, its Caller.
func (a *API) authenticate(r *Request) (err error) {
	pass, known := a.sessions.find(a.token(r))
	user, password, basic := r.BasicAuth()
	switch {
	case basic:
		if pass, err = a.checkPassword(r, user, password); err != nil {
			return err
		}
	case !known && r.Tenure == nil:
		return a.notActive(r)
	case !known:
		return errNoLogin
	}
	r.User = pass.User()
	if r.Tenure == nil {
		return nil
	}
	if r.Caller, err = r.QM.Guard().AdmitSession(r.Address, pass, a.reporter(r, r.User)); err != nil {
		a.sessions.end(a.token(r))
		return errNoLogin
	}
	return nil
}

func (a *API) checkPassword(r *Request, user, password string) (access.Pass, error) {
	if r.Tenure == nil {
		return access.Pass{}, a.notActive(r)
	}
	credentials := access.Credentials{User: user, Password: password}
	pass, delay, err := r.QM.Guard().LogIn(r.Context(), r.Address, credentials, a.reporter(r, user))
	if !errors.Is(err, mq.NotAuthorized) {
		return pass, err
	}
	select {
	case <-time.After(delay):
	case <-r.Context().Done():
	}
	switch {
	case errors.Is(err, access.ErrNoConnect):
		return pass, errNoConnect
	case errors.Is(err, access.ErrBlocked):
		return pass, errBlocked
	}
	return pass, errBadLogin
}

func (a *API) logIn(w http.ResponseWriter, r *Request) error {
	// Another site's form can send neither this type nor the header.
	if media, _, _ := mime.ParseMediaType(r.Header.Get("Content-Type")); media != "application/json" &&
		checkCSRF(r) != nil {
		return refuse(http.StatusUnsupportedMediaType, idMediaType, "Add the header Content-Type: application/json.",
			"A login is JSON.")
	}
	body, err := r.readBody(maxLogin)
	if err != nil {
		return err
	}
	var given struct{ Username, Password string }
	if decodeJSON(body, &given) != nil || given.Username == "" { // the cause might quote the password
		return badRequest(`The body is not {"username": "...", "password": "..."}.`)
	}
	pass, err := a.checkPassword(r, given.Username, given.Password)
	if err != nil {
		return err
	}
	a.sessions.end(a.token(r))
	a.setCookie(w, r, a.sessions.begin(pass), int(sessionLife/time.Second))
	w.WriteHeader(http.StatusNoContent)
	return nil
}

func (a *API) logOut(w http.ResponseWriter, r *Request) error {
	if err := checkCSRF(r); err != nil {
		return err
	}
	if !a.sessions.end(a.token(r)) {
		return errNoLogin
	}
	a.setCookie(w, r, "", -1)
	w.WriteHeader(http.StatusNoContent)
	return nil
}

func (a *API) describeUser(w http.ResponseWriter, r *Request) error {
	mechanism, role := "form", "MQWebUser"
	if _, _, basic := r.BasicAuth(); basic {
		mechanism = "basic"
	}
	if r.Caller != nil && r.Caller.IsAdministrator() {
		role = "MQWebAdmin"
	}
	WriteJSON(w, http.StatusOK, object{"user": []object{{"name": r.User, "authenticationMechanism": mechanism,
		"role": []string{role}}}})
	return nil
}
