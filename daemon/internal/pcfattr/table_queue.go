package pcfattr

import c "github.com/troika-mq/troika/internal/cmqc"

// monitoring describes the switches for monitoring, statistics and accounting.
func monitoring(name string, id int32) Attr {
	return Enum(name, id, "QMGR NONE OFF ON LOW MEDIUM HIGH", c.MQMON_Q_MGR, c.MQMON_NONE, c.MQMON_OFF, c.MQMON_ON,
		c.MQMON_LOW, c.MQMON_MEDIUM, c.MQMON_HIGH)
}

func control(name string, id int32) Attr {
	return Enum(name, id, "QMGR STARTONLY MANUAL", c.MQSVC_CONTROL_Q_MGR, c.MQSVC_CONTROL_Q_MGR_START,
		c.MQSVC_CONTROL_MANUAL)
}

func expiryCap() Attr {
	return Enum("CAPEXPRY", c.MQIA_CAP_EXPIRY, "NOLIMIT ASPARENT", c.MQCEX_NOLIMIT, c.MQCEX_AS_PARENT)
}

// inheritedByQueues are the attributes that a queue can leave to the queue manager.
func inheritedByQueues() []Attr {
	return []Attr{
		monitoring("ACCTQ", c.MQIA_ACCOUNTING_Q), monitoring("STATQ", c.MQIA_STATISTICS_Q),
		monitoring("MONQ", c.MQIA_MONITORING_Q),
		Enum("CLWLUSEQ", c.MQIA_CLWL_USEQ, "QMGR ANY LOCAL", c.MQCLWL_USEQ_AS_Q_MGR, c.MQCLWL_USEQ_ANY, c.MQCLWL_USEQ_LOCAL),
		Enum("IMGRCOVQ", c.MQIA_MEDIA_IMAGE_RECOVER_Q, "QMGR YES NO", c.MQIMGRCOV_AS_Q_MGR, c.MQIMGRCOV_YES, c.MQIMGRCOV_NO),
		Enum("OTELTRAC", c.MQIA_OTEL_TRACE, "QMGR OFF ON NONE", c.MQOTEL_TRACE_QMGR, c.MQOTEL_TRACE_OFF, c.MQOTEL_TRACE_ON,
			c.MQOTEL_TRACE_NONE),
		Enum("OTELPCTL", c.MQIA_OTEL_PROPAGATION_CONTROL, "QMGR MANUAL AUTO", c.MQOTEL_PCTL_QMGR, c.MQOTEL_PCTL_MANUAL,
			c.MQOTEL_PCTL_AUTO),
	}
}

func queue() []Attr {
	return append([]Attr{
		Name("QUEUE", c.MQCA_Q_NAME), Text("DESCR", c.MQCA_Q_DESC, 64),
		Enum("TYPE", c.MQIA_Q_TYPE, "QLOCAL QMODEL QALIAS QREMOTE QCLUSTER ALL", c.MQQT_LOCAL, c.MQQT_MODEL, c.MQQT_ALIAS,
			c.MQQT_REMOTE, c.MQQT_CLUSTER, c.MQQT_ALL),
		expiryCap(), Text("CLCHNAME", c.MQCA_CLUS_CHL_NAME, 20),
		Enum("MAXFSIZE", c.MQIA_MAX_Q_FILE_SIZE, "DEFAULT", c.MQQFS_DEFAULT), Name("STREAMQ", c.MQCA_STREAM_QUEUE_NAME),
		Enum("STRMQOS", c.MQIA_STREAM_QUEUE_QOS, "BESTEF MUSTDUP", c.MQST_BEST_EFFORT, c.MQST_MUST_DUP),
		day("CLUSDATE", c.MQCA_CLUSTER_DATE), clock("CLUSTIME", c.MQCA_CLUSTER_TIME),
		Name("CLUSQMGR", c.MQCA_CLUSTER_Q_MGR_NAME), Name("QMID", c.MQCA_Q_MGR_IDENTIFIER),
		Enum("CLUSQT", c.MQIA_CLUSTER_Q_TYPE, "QLOCAL QALIAS QREMOTE QMGR", c.MQCQT_LOCAL_Q, c.MQCQT_ALIAS_Q,
			c.MQCQT_REMOTE_Q, c.MQCQT_Q_MGR_ALIAS),
	}, inheritedByQueues()...)
}

func process() []Attr {
	return []Attr{Name("PROCESS", c.MQCA_PROCESS_NAME), Text("DESCR", c.MQCA_PROCESS_DESC, 64)}
}

func namelist() []Attr {
	return []Attr{Name("NAMELIST", c.MQCA_NAMELIST_NAME), Text("DESCR", c.MQCA_NAMELIST_DESC, 64)}
}

func service() []Attr {
	return []Attr{
		Name("SERVICE", c.MQCA_SERVICE_NAME), Text("DESCR", c.MQCA_SERVICE_DESC, 64),
		control("CONTROL", c.MQIA_SERVICE_CONTROL),
		Enum("SERVTYPE", c.MQIA_SERVICE_TYPE, "COMMAND SERVER", c.MQSVC_TYPE_COMMAND, c.MQSVC_TYPE_SERVER),
		Text("STARTCMD", c.MQCA_SERVICE_START_COMMAND, 255), Text("STARTARG", c.MQCA_SERVICE_START_ARGS, 255),
		Text("STOPCMD", c.MQCA_SERVICE_STOP_COMMAND, 255), Text("STOPARG", c.MQCA_SERVICE_STOP_ARGS, 255),
		Text("STDOUT", c.MQCA_STDOUT_DESTINATION, 255), Text("STDERR", c.MQCA_STDERR_DESTINATION, 255),
	}
}
