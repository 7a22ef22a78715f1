package daemon

import (
	"github.com/troika-mq/troika/daemon/internal/mca"
	"github.com/troika-mq/troika/daemon/internal/qmgr"
)

// newChannels returns a tenure's channels between queue managers, and what ends both.
func (i *instance) newChannels(qm *qmgr.QueueManager) (channels *mca.Channels, end func()) {
	channels = mca.New(qm, mca.Config{
		Logger: i.logger, Credential: i.channelCredential, SecureOnly: i.settings.SecureOnly,
		Held: func() bool { return i.restoration().Held },
	})
	i.channels.Store(channels)
	return channels, func() {
		qm.Stop()
		channels.Close()
		i.channels.Store(nil)
	}
}

// answerPartner serves another queue manager's call, unless its tenure is over.
func (i *instance) answerPartner(qm *qmgr.QueueManager, call mca.Call) {
	if channels := i.channels.Load(); channels.Serves(qm) {
		channels.Answer(call)
	}
}
