package rest

import (
	"crypto/sha256"
	"encoding/hex"
	"net"
	"net/http"
	"strings"
)

// A browser keeps cookies by host and not by port, so the queue managers of one host would overwrite
// each other's. Each cookie's value therefore starts with a tag for its queue manager and port. A login
// that finds another's tag in the cookie of IBM's name leaves that alone, and adds its tag to the name.
const cookieName = "LtpaToken2"

func (a *API) cookieTag(r *Request) string {
	_, port, _ := net.SplitHostPort(r.Host) // blank for the scheme's own port
	sum := sha256.Sum256([]byte(a.config.Name + ":" + port))
	return hex.EncodeToString(sum[:4])
}

func cookieValue(r *Request, name string) (tag, token string) {
	if cookie, err := r.Cookie(name); err == nil {
		tag, token, _ = strings.Cut(cookie.Value, "-")
	}
	return tag, token
}

// token returns the token of the request's session, or "".
func (a *API) token(r *Request) string {
	_, token := cookieValue(r, cookieName+"_"+a.cookieTag(r))
	if token == "" {
		_, token = cookieValue(r, cookieName)
	}
	return token
}

// setCookie gives the client a token, or with a negative maxAge takes it away.
func (a *API) setCookie(w http.ResponseWriter, r *Request, token string, maxAge int) {
	name, tag := cookieName, a.cookieTag(r)
	holder, _ := cookieValue(r, cookieName)
	_, own := cookieValue(r, cookieName+"_"+tag)
	if own != "" || holder != "" && holder != tag {
		name += "_" + tag
	}
	http.SetCookie(w, &http.Cookie{
		Name: name, Value: tag + "-" + token, Path: "/", MaxAge: maxAge,
		HttpOnly: true, Secure: r.TLS != nil, SameSite: http.SameSiteStrictMode,
	})
}
