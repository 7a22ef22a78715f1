package mqi

import (
	"cmp"
	"crypto/rand"
	"errors"
	"os"
	"os/user"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/troika-mq/troika/internal/ccdt"
	"github.com/troika-mq/troika/internal/config"
	"github.com/troika-mq/troika/internal/layout"
	"github.com/troika-mq/troika/internal/mq"
	"github.com/troika-mq/troika/internal/wire"
)

const (
	defaultChannel          = "SYSTEM.DEF.SVRCONN"
	defaultReconnectTimeout = 30 * time.Minute
	defaultSilenceLimit     = 1200 * time.Millisecond
	leastSilenceLimit       = 500 * time.Millisecond
)

// A dialer holds what every link of one connection is made from.
type dialer struct {
	Options             // with the defaults filled in
	queueManager string // the name that it must have, if any
	directory    *directory
	ini          *config.Client
	heartbeat    uint32 // seconds that a table's entry asks for, or 0
	localDir     string // exists if the local queue manager does
	session      [16]byte
	keys         *keys // nil without a key repository
}

func newDialer(queueManager string, opts Options) (*dialer, error) {
	if queueManager == "*" {
		queueManager = ""
	}
	d := &dialer{Options: opts, queueManager: queueManager, directory: &directory{name: queueManager},
		ini: new(config.Client)}
	d.AppName = cmp.Or(d.AppName, d.Process.Setting("MQAPPLNAME"), d.Process.Program())
	d.AppName = strings.ToValidUTF8(d.AppName[:min(len(d.AppName), mq.ApplNameLength)], "")
	d.SilenceLimit = max(cmp.Or(d.SilenceLimit, defaultSilenceLimit), leastSilenceLimit)
	_, _ = rand.Read(d.session[:]) // it never fails
	switch {
	case len(ccdt.Group(queueManager)) > mq.NameLength || !plainText(queueManager):
		return nil, failure(mq.QMgrNameError, "the name is not one of up to 48 characters")
	case d.Reconnect > ReconnectOff || d.ReconnectTimeout < 0:
		return nil, failure(mq.OptionsError, "Reconnect or ReconnectTimeout is out of range")
	case d.Local && d.ConnName+d.CCDTURL != "":
		return nil, failure(mq.OptionsError, "set Local, or ConnName or CCDTURL, but not both")
	}
	findAddresses := d.resolve
	if d.Local {
		findAddresses = d.locate
	}
	if err := findAddresses(); err != nil {
		return nil, err
	}
	d.ReconnectTimeout = cmp.Or(d.ReconnectTimeout, d.ini.ReconnectTimeout, defaultReconnectTimeout)
	for _, step := range []func() error{d.openKeys, d.checkCredentials, d.applyBalancingDefaults} {
		if err := step(); err != nil {
			return nil, err
		}
	}
	return d, nil
}

var userName = sync.OnceValue(func() string {
	if u, err := user.Current(); err == nil {
		return u.Username
	}
	return strconv.Itoa(os.Getuid())
})

func (d *dialer) root() layout.Root { return cmp.Or(layout.Root(d.DataPath), d.Process.Root()) }

// locate finds the socket of a queue manager on this host.
func (d *dialer) locate() error {
	root := d.root()
	if d.queueManager == "" {
		name, err := config.DefaultQueueManager(root)
		if err != nil || name == "" {
			return &Error{Reason: mq.QMgrNameError, Detail: "there is no default queue manager, so name one", Err: err}
		}
		d.queueManager = name
	}
	paths, err := root.QueueManager(d.queueManager)
	if err != nil {
		return &Error{Reason: mq.QMgrNameError, Err: err}
	}
	d.directory.entry.Addresses, d.localDir = []string{paths.ClientSocket()}, paths.DataDir
	return nil
}

// ErrNoAddress is the error of a Connect for which neither the options nor any setting names a channel.
var ErrNoAddress = failure(mq.QMgrNameError,
	"no address is given; set MQSERVER to %s, or MQCCDTURL to a channel table", config.ServerForm)

// resolve finds where the channels of a remote queue manager are defined, in MQ's order of precedence.
func (d *dialer) resolve() (err error) {
	root := d.root()
	if d.ini, err = config.LoadClient(d.Process, root); err != nil {
		return &Error{Reason: mq.ClientConnError, Err: err}
	}
	d.queueManager = ccdt.Expected(d.queueManager)
	source, entry := ccdt.Locate(d.Process, d.ini, root), &d.directory.entry
	if d.CCDTURL != "" {
		source = ccdt.Source{Table: d.CCDTURL, From: "CCDTURL"}
	}
	switch {
	case d.Entry != nil:
		*entry = *d.Entry
	case d.ConnName != "":
		source.From, entry.Name = "ConnName", defaultChannel
		entry.Addresses, err = config.ParseConnName(d.ConnName)
	case source.Server != "":
		if entry.Name, entry.Addresses, err = config.ParseServer(source.Server); errors.Is(err, config.ErrServerForm) {
			return &Error{Reason: mq.QMgrNameError, Detail: source.From, Err: err}
		}
	case source.Table != "":
		d.directory.cache = ccdt.CacheOf(ccdt.Resolve(d.Process, source.Table))
		d.directory.from = "the table from " + source.From
	default:
		return ErrNoAddress
	}
	if err != nil {
		return &Error{Reason: mq.HostNotAvailable, Detail: source.From, Err: err}
	}
	if channel := cmp.Or(d.Channel, entry.Name); len(channel) > wire.ChannelNameLength || !plainText(channel) {
		return failure(mq.UnknownChannelName, "%.60q is not a channel name of up to 20 characters", channel)
	}
	return nil
}
