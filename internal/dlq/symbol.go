package dlq

import (
	"sync"

	"github.com/troika-mq/troika/internal/mq"
)

// symbols returns the names that stand for numbers in a pattern. Tables that were written for IBM MQ
// name reasons and kinds of application that Troika never gives, so those are here too.
var symbols = sync.OnceValue(func() map[string]int {
	names := map[string]int{
		"MQMT_REQUEST": 1, "MQMT_REPLY": 2, "MQMT_REPORT": 4, "MQMT_DATAGRAM": 8,

		"MQPER_NOT_PERSISTENT": 0, "MQPER_PERSISTENT": 1,

		"MQAT_NO_CONTEXT": 0, "MQAT_CICS": 1, "MQAT_MVS": 2, "MQAT_OS390": 2, "MQAT_ZOS": 2, "MQAT_IMS": 3,
		"MQAT_OS2": 4, "MQAT_DOS": 5, "MQAT_AIX": 6, "MQAT_UNIX": 6, "MQAT_DEFAULT": 6, "MQAT_QMGR": 7,
		"MQAT_OS400": 8, "MQAT_WINDOWS": 9, "MQAT_WINDOWS_NT": 11, "MQAT_BROKER": 26, "MQAT_JAVA": 28,

		"MQFB_NONE": 0, "MQFB_QUIT": 256, "MQFB_EXPIRATION": 258, "MQFB_COA": 259, "MQFB_COD": 260,
		"MQFB_APPL_CANNOT_BE_STARTED": 265, "MQFB_TM_ERROR": 266, "MQFB_APPL_TYPE_ERROR": 267,
		"MQFB_STOPPED_BY_MSG_EXIT": 268, "MQFB_XMIT_Q_MSG_ERROR": 271, "MQFB_PAN": 275, "MQFB_NAN": 276,

		"MQRC_NONE": 0, "MQRC_XMIT_Q_TYPE_ERROR": 2091, "MQRC_XMIT_Q_USAGE_ERROR": 2092,
		"MQRC_REMOTE_Q_NAME_ERROR": 2184, "MQRC_CLUSTER_RESOLUTION_ERROR": 2189, "MQRC_UNKNOWN_XMIT_Q": 2196,
		"MQRC_UNKNOWN_DEF_XMIT_Q": 2197, "MQRC_CLUSTER_PUT_INHIBITED": 2268,
	}
	for reason := mq.Reason(2000); reason < 3000; reason++ {
		names[reason.String()] = int(reason)
	}
	return names
})
