package daemon

import (
	"context"
	"errors"
	"io/fs"
	"net"

	"github.com/troika-mq/troika/ha"
	"github.com/troika-mq/troika/internal/catalog"
	"github.com/troika-mq/troika/internal/config"
	"github.com/troika-mq/troika/internal/layout"
)

// configure makes an instance from its qm.ini.
func configure(paths layout.QueueManager) (*instance, error) {
	settings, err := config.ReadQueueManager(paths.Ini())
	if errors.Is(err, fs.ErrNotExist) && paths.Shared {
		err = config.Position{Path: paths.Ini()}.Errorf("the file is missing: mount the shared file system")
	} else if errors.Is(err, fs.ErrNotExist) {
		err = config.Position{Path: paths.Ini()}.Errorf("the file is missing: put it back from a backup")
	}
	if err == nil {
		paths, err = config.WithLogPath(paths)
	}
	switch {
	case err != nil:
		return nil, err
	case paths.Shared && settings.NativeHA != nil:
		return nil, settings.NativeHA.NameAt.Errorf("a queue manager on shared storage cannot be a Native HA instance: " +
			"remove the Native HA stanzas")
	case !paths.Shared && settings.LogPathAt.Line != 0:
		settings.Warnings = append(settings.Warnings,
			settings.LogPathAt.Errorf("LogPath has no effect: the log is in log/NAME below the data root").Error())
	}
	i := &instance{environment: environment{paths: paths, settings: settings, stop: newStopper()}}
	env := &i.environment
	i.keys.environment, i.floating.environment, i.sharing.environment, i.web.environment = env, env, env, env
	i.sharing.instance, i.web.instance = i, i
	if settings.NativeHA != nil {
		i.name = settings.NativeHA.Local.Name
		settings.NativeHA.LocalAddress = settings.NativeHA.ListenAddress(context.Background(), config.LookUp)
	}
	i.initial, err = initialObjects(paths.Name, settings.Initial)
	return i, err
}

// initialObjects returns the default objects with crtmqm's attributes applied.
func initialObjects(name string, attributes []config.Attribute) ([]*catalog.Object, error) {
	objects := catalog.Defaults(name) // The queue manager's own comes first.
	for _, attr := range attributes {
		value, err := catalog.QMgr.Attr(attr.Name).Parse(attr.Value)
		if err != nil {
			return nil, attr.Errorf("%s %v", attr.Name, err)
		}
		objects[0] = objects[0].With(attr.Name, value)
	}
	return objects, nil
}

func (i *instance) logConfig() ha.Config {
	if i.sharing.log != nil {
		return *i.sharing.log
	}
	cfg := ha.Config{
		QueueManager:     i.paths.Name,
		Instance:         i.name,
		Dir:              i.paths.LogDir,
		ExtentPages:      i.settings.Log.FilePages,
		PrimaryExtents:   i.settings.Log.PrimaryFiles,
		SecondaryExtents: i.settings.Log.SecondaryFiles,
		Answer:           i.answer,
		Logger:           i.logger,
	}
	if group := i.settings.NativeHA; group != nil {
		cfg.ListenAddress, cfg.HeartbeatTimeout = group.LocalAddress, group.HeartbeatTimeout
		cfg.Refresh = i.keys.refresh
		if group.TLS != nil {
			cfg.Keys, cfg.CipherSpec, cfg.AllowPlainText = &i.keys.replication, group.TLS.CipherSpec, group.AllowPlainText
		}
		for _, member := range group.Members {
			cfg.Members = append(cfg.Members, ha.Member{Name: member.Name, Address: member.Address})
		}
	}
	return cfg
}

// locate points the log's configuration errors at the line of qm.ini to correct.
func (i *instance) locate(err error) error {
	var (
		mismatch *ha.MismatchError
		network  *net.OpError
		group    = i.settings.NativeHA
	)
	switch {
	case errors.As(err, &network) && network.Op == "listen" && network.Net == "tcp" && group != nil:
		return group.Local.Errorf("instance %q cannot listen for its peers (%v): "+
			"give it an address of this host and a free port, or set LocalAddress in NativeHALocalInstance", i.name, network)
	case !errors.As(err, &mismatch):
		return err
	case mismatch.ExtentPages:
		return i.settings.PagesAt.Errorf("%v", mismatch)
	case group == nil:
		return config.Position{Path: i.paths.Ini()}.Errorf("%v", mismatch)
	}
	for _, member := range group.Members {
		if member.Name == mismatch.Member && member != group.Local {
			return member.Errorf("%v", mismatch)
		}
	}
	return group.NameAt.Errorf("%v", mismatch)
}
