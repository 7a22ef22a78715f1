package svrconn

import (
	"github.com/troika-mq/troika/daemon/internal/access"
	"github.com/troika-mq/troika/daemon/internal/qmgr"
	"github.com/troika-mq/troika/internal/mq"
)

// identity describes the conversation's application to the queue manager.
func (v *conversation) identity(appType int32) qmgr.Identity {
	k := v.socket
	id := qmgr.Identity{Caller: v.caller, UserID: v.caller.User(), ApplName: v.appName, ApplType: appType, Session: v.session, Tag: v.tag}
	if k.unix != nil {
		id.ProcessID = access.PeerProcess(k.unix)
	} else {
		id.Channel, id.Address = k.channel.name, k.address
	}
	id.Opening = v.usage.Opening
	id.Stop = func() {
		k.server.dismiss(mq.ConnectionBroken, false, func(other *socket) bool { return other == k })
	}
	return id
}

// wasStopped reports whether a call has failed because STOP CONN closed its connection. The socket
// must then outlast the notice that is queued on it, or the client would reconnect.
func (k *socket) wasStopped(err error) bool {
	if mq.ReasonOf(err) != mq.HConnError {
		return false
	}
	k.server.mu.Lock()
	defer k.server.mu.Unlock()
	return k.dismissed
}
