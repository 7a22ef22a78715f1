package daemon

import (
	"github.com/troika-mq/troika/daemon/internal/admin"
	"github.com/troika-mq/troika/daemon/internal/metrics"
	"github.com/troika-mq/troika/daemon/internal/qmgr"
	"github.com/troika-mq/troika/daemon/internal/web"
	"github.com/troika-mq/troika/ha"
	"github.com/troika-mq/troika/installer"
	"github.com/troika-mq/troika/internal/pki"
)

// addMetrics gives the HTTP port its page for Prometheus, unless qm.ini turns that off.
func (i *instance) addMetrics(server *web.Server) {
	if i.metrics = nil; i.settings.Web.NoMetrics {
		return
	}
	i.metrics = metrics.New(metrics.Config{
		LastBackup: func() (int64, bool) { return installer.LastBackup(i.paths) },
		Name:       i.paths.Name, LogDir: i.paths.LogDir, Log: i.settings.Log, Status: i.status, Traffic: i.server.Traffic,
		Keys: map[string]*pki.Holder{"replication": &i.keys.replication, "channels": &i.keys.channels, "web": &i.keys.web},
	})
	server.Handle("GET /metrics", web.MaxBody, i.metrics)
}

// timed has the log tell the metrics of its latencies.
func (i *instance) timed(config ha.Config) ha.Config {
	if i.metrics != nil {
		config.Synced, config.Committed = i.metrics.Synced, i.metrics.Committed
	}
	return config
}

// measure has the metrics show a tenure, until the result is called.
func (i *instance) measure(qm *qmgr.QueueManager, executor *admin.Executor) (end func()) {
	if i.metrics == nil {
		return func() {}
	}
	return i.metrics.Activate(&metrics.Tenure{QM: qm, Executor: executor})
}
