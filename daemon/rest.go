package daemon

import (
	"context"
	"net"
	"net/netip"
	"net/url"
	"sync"
	"time"

	"github.com/troika-mq/troika/daemon/internal/admin"
	"github.com/troika-mq/troika/daemon/internal/qmgr"
	"github.com/troika-mq/troika/daemon/internal/rest"
	"github.com/troika-mq/troika/daemon/internal/web"
)

const (
	// askWeb is answered with the instance's own webURL.
	askWeb = "web"
	// webURLLife is how long a peer's answer is kept, so that strangers cannot have it asked often.
	webURLLife    = 5 * time.Second
	webURLTimeout = 2 * time.Second
)

// webURLs holds what the peers have said of their HTTP ports.
type webURLs struct {
	mu    sync.Mutex
	heard map[string]heardURL
}

type heardURL struct {
	url string
	at  time.Time
}

func (i *instance) newREST(server *web.Server) *rest.API {
	return rest.New(server, rest.Config{Name: i.paths.Name, Status: i.status, Active: i.activeURL, AdmitRemote: i.admitRemote, Warn: i.acceptor.Refuse})
}

// serveWeb has the HTTP port serve a tenure, until the result is called.
func (i *instance) serveWeb(qm *qmgr.QueueManager, executor *admin.Executor) (end func()) {
	if i.rest == nil {
		return func() {}
	}
	return i.rest.Activate(&rest.Tenure{QM: qm, Execute: executor.ExecuteAs})
}

// activeURL names the active instance and its HTTP port, if that is another instance.
func (i *instance) activeURL(ctx context.Context) (name, url string) {
	if name = i.status().Active; name == "" || name == i.name {
		return "", ""
	}
	return name, i.peerURL(ctx, name)
}

// webURL returns the address of this instance's HTTP port, or "". For a port that is open on every
// address it names the host by which the group knows the instance.
func (i *instance) webURL() string {
	settings := i.settings.Web
	if settings == nil {
		return ""
	}
	host, port, _ := net.SplitHostPort(settings.Address) // config has checked it
	if address, _ := netip.ParseAddr(host); host == "" || address.IsUnspecified() {
		host = "localhost"
		for _, m := range i.status().Members {
			if m.Name == i.name {
				host, _, _ = net.SplitHostPort(m.Address)
			}
		}
	}
	u := url.URL{Scheme: "http", Host: net.JoinHostPort(host, port)}
	if settings.TLS != nil {
		u.Scheme = "https"
	}
	return u.String()
}

// peerURL returns the webURL of another instance, or "" if it has none or does not answer.
func (i *instance) peerURL(ctx context.Context, name string) string {
	node := i.node.Load()
	i.webURLs.mu.Lock()
	defer i.webURLs.mu.Unlock()
	heard := i.webURLs.heard[name]
	if node == nil || time.Since(heard.at) < webURLLife {
		return heard.url
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), webURLTimeout)
	defer cancel()
	_ = node.Ask(ctx, name, askWeb, &heard.url) // without an answer, the last one stands
	if i.webURLs.heard == nil {
		i.webURLs.heard = map[string]heardURL{}
	}
	i.webURLs.heard[name] = heardURL{heard.url, time.Now()}
	return heard.url
}
