package daemon

import (
	"errors"
	"fmt"
	"net"

	"github.com/troika-mq/troika/daemon/internal/web"
	"github.com/troika-mq/troika/internal/pki"
)

// openWeb opens the HTTP port, if qm.ini asks for one, until the result is called.
func (i *instance) openWeb() (closePort func(), err error) {
	settings := i.settings.Web
	if settings == nil {
		return func() {}, nil
	}
	config := web.Config{Logger: i.logger}
	if settings.TLS != nil {
		config.Keys, config.CipherSpec = &i.keys.web, settings.TLS.CipherSpec
	}
	if err := i.loadWebKeys(); err != nil {
		return nil, err
	}
	socket, err := net.Listen("tcp", settings.Address)
	if err != nil {
		return nil, settings.Errorf("the HTTP port cannot be opened (%v): end the program that has it, or change Address", err)
	}
	server := web.New(config)
	web.Health(server, i.pulse.alive, i.status)
	i.addMetrics(server)
	i.rest = i.newREST(server)
	i.addConsole(server)
	i.tasks.Go(func() {
		if err := server.Serve(socket); err != nil {
			i.logger.Error("The HTTP port has failed.", "address", socket.Addr(), "cause", err)
		}
	})
	return server.Close, nil
}

func (i *instance) loadWebKeys() error {
	if i.settings.Web == nil || i.settings.Web.TLS == nil {
		return nil
	}
	tls := i.settings.Web.TLS
	err := i.keys.web.Reload(i.repository(tls, ""), nil)
	if errors.Is(err, pki.ErrPassword) {
		err = fmt.Errorf("%w: set KeyRepositoryPassword", err)
	}
	if err != nil {
		return tls.Errorf("KeyRepository cannot be used: %v", err)
	}
	return nil
}
