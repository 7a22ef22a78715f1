package daemon

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/troika-mq/troika/ha"
	"github.com/troika-mq/troika/internal/catalog"
	"github.com/troika-mq/troika/internal/config"
	"github.com/troika-mq/troika/internal/pki"
)

const (
	// defaultRepository applies while SSLKEYR is blank.
	defaultRepository = "ssl/key"
	// refreshTimeout bounds the wait for the other instances during a refresh.
	refreshTimeout = 10 * time.Second
	expiryCheck    = 24 * time.Hour

	plainReplication = "replication has no TLS, so messages cross the network in plain text and only their addresses vouch for " +
		"the other instances: set KeyRepository in NativeHALocalInstance"
)

// keys holds an instance's credentials. Each instance reads its own files.
type keys struct{ replication, channels, web pki.Holder }

// inDataDir takes a relative path from the directory of qm.ini, which each instance has to itself.
func (i *instance) inDataDir(path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(i.paths.DataDir, path)
}

// repository locates the keys of a stanza. Their certificate must name instance, unless that is empty.
func (i *instance) repository(tls *config.TLS, instance string) pki.Settings {
	return pki.Settings{Path: i.inDataDir(tls.Repository), Password: tls.Password, Label: tls.Label, Owner: i.paths.Name, Instance: instance}
}

func (i *instance) channelRepository(qmgr *catalog.Object) pki.Settings {
	return i.repository(&config.TLS{Repository: cmp.Or(qmgr.Text("SSLKEYR"), defaultRepository), Password: qmgr.Text("KEYRPWD"), Label: qmgr.Text("CERTLABL")}, "")
}

// replicatesWithTLS is false for a single instance too.
func (i *instance) replicatesWithTLS() bool {
	return i.settings.NativeHA != nil && i.settings.NativeHA.TLS != nil
}

// openReplicationKeys reads the repository at a start, or adds the warning that there is none.
func (i *instance) openReplicationKeys() error {
	if i.settings.NativeHA != nil && !i.replicatesWithTLS() {
		i.settings.Warnings = append(i.settings.Warnings, plainReplication)
	}
	return i.loadReplicationKeys()
}

// loadReplicationKeys reads the repository that qm.ini names. A running instance first tries it on
// its peers.
func (i *instance) loadReplicationKeys() error {
	if !i.replicatesWithTLS() {
		return nil
	}
	tls := i.settings.NativeHA.TLS
	err := i.keys.replication.Reload(i.repository(tls, i.name), func(candidate *pki.Credential) error {
		if node := i.node.Load(); node != nil {
			return node.TryCredential(context.Background(), candidate)
		}
		return nil
	})
	if errors.Is(err, pki.ErrPassword) {
		err = fmt.Errorf("%w: set KeyRepositoryPassword", err)
	}
	if err != nil {
		return tls.Errorf("KeyRepository cannot be used: %v", err)
	}
	return nil
}

// tlsDefinitions returns the queue manager's definition, which a new replica lacks, and those of
// its channels that have TLS.
func (i *instance) tlsDefinitions() (qmgr *catalog.Object, channels []*catalog.Object) {
	lock := i.store.Mutex()
	lock.Lock()
	defer lock.Unlock()
	return i.store.Object(catalog.QMgr.Key(i.paths.Name)), slices.DeleteFunc(i.store.Objects(catalog.Channels), func(o *catalog.Object) bool {
		return o.Type().Inert() != "" || o.Text("SSLCIPH") == ""
	})
}

// errNoChannelKeys says that there is no repository, and that no channel has needed one.
var errNoChannelKeys = errors.New("no channel has an SSLCIPH")

// loadChannelKeys reads the repository that SSLKEYR names. It refuses one that takes a usable
// certificate from a channel.
func (i *instance) loadChannelKeys() error {
	qmgr, channels := i.tlsDefinitions()
	if qmgr == nil {
		return errNoChannelKeys
	}
	old := i.keys.channels.Credential()
	err := i.keys.channels.Reload(i.channelRepository(qmgr), func(candidate *pki.Credential) error {
		for _, channel := range channels {
			if label := channel.Text("CERTLABL"); label != "" && old != nil {
				_, before := old.Labelled(label)
				if _, err := candidate.Labelled(label); err != nil && before == nil {
					return fmt.Errorf("the CERTLABL of channel %s: %w", channel.Name(), err)
				}
			}
		}
		return nil
	})
	switch {
	case err == nil:
		return nil
	case errors.Is(err, fs.ErrNotExist) && len(channels) == 0:
		return fmt.Errorf("%w, and %w", errNoChannelKeys, err)
	case errors.Is(err, pki.ErrPassword):
		err = fmt.Errorf("%w: set KEYRPWD", err)
	}
	return fmt.Errorf("SSLKEYR cannot be used: %w", err)
}

// channelCredential serves a handshake. Until a repository has been read, each one tries.
func (i *instance) channelCredential() (*pki.Credential, error) {
	if i.keys.channels.Credential() == nil {
		if err := i.loadChannelKeys(); err != nil {
			return nil, err
		}
	}
	return i.keys.channels.Credential(), nil
}

// openChannelKeys begins a tenure with the repository as it is now.
func (i *instance) openChannelKeys() {
	if err := i.loadChannelKeys(); err != nil && !errors.Is(err, errNoChannelKeys) {
		i.logger.Error("AMQ9660E: " + err.Error() + ".")
	}
	i.warnOfKeys()
}

// refreshKeys reads the repositories again. Connections go on as they are. They are often one
// file, so the others get nothing that replication, which can try it out, has refused.
func (i *instance) refreshKeys() error {
	err := i.loadReplicationKeys()
	if err == nil {
		if err = i.loadChannelKeys(); errors.Is(err, errNoChannelKeys) {
			err = nil
		}
		err = errors.Join(err, i.loadWebKeys())
	}
	if err != nil {
		i.logger.Error("AMQ9660E: A key repository was refused, and what was read from it before stays in use.", "cause", err)
	} else {
		i.logger.Info("AMQ8560I: The key repositories have been read again.")
	}
	i.warnOfKeys()
	return err
}

// refreshGroup is REFRESH SECURITY TYPE(SSL): a refresh on every instance.
func (i *instance) refreshGroup(ctx context.Context) (failures, warnings []string) {
	outcomes := map[string]error{i.name: i.refreshKeys()}
	if i.name != "" && i.serving.Load() { // a takeover that runs AutoConfig waits for nobody
		ctx, cancel := context.WithTimeout(ctx, refreshTimeout)
		defer cancel()
		maps.Copy(outcomes, i.node.Load().RefreshPeers(ctx))
	}
	for _, name := range slices.Sorted(maps.Keys(outcomes)) {
		who := "The queue manager"
		if name != "" {
			who = "Instance " + name
		}
		if err := outcomes[name]; errors.Is(err, ha.ErrAbsent) {
			warnings = append(warnings, who+" does not answer. It reads its key repositories when it starts, or on SIGHUP")
		} else if err != nil {
			failures = append(failures, who+" keeps the certificates that it had. "+err.Error())
		}
	}
	return failures, append(warnings, i.keyWarnings()...)
}

func (i *instance) keyWarnings() (warnings []string) {
	for _, credential := range []*pki.Credential{i.keys.replication.Credential(), i.keys.channels.Credential(), i.keys.web.Credential()} {
		if credential != nil {
			warnings = append(warnings, credential.Warnings()...)
		}
	}
	slices.Sort(warnings)
	return slices.Compact(warnings)
}

func (i *instance) warnOfKeys() {
	for _, warning := range i.keyWarnings() {
		i.logger.Warn("AMQ9661W: " + warning + ".")
	}
}

// keepKeys refreshes on a signal, and warns each day of certificates near their end.
func (i *instance) keepKeys(node *ha.Node, signals <-chan os.Signal) {
	daily := time.NewTicker(expiryCheck)
	defer daily.Stop()
	i.warnOfKeys()
	for {
		select {
		case <-signals:
			_ = i.refreshKeys() // It has logged the outcome.
		case <-daily.C:
			i.warnOfKeys()
		case <-node.Done():
			return
		}
	}
}
