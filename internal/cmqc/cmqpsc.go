package cmqc

// The constants of cmqpsc.h, for publish/subscribe commands that are sent as messages. Troika does not carry out such
// commands, so these are only the commonest, which programs need in order to compile.
const (
	MQPS_DELETE_PUBLICATION    = "DeletePub"
	MQPS_DEREGISTER_PUBLISHER  = "DeregPub"
	MQPS_DEREGISTER_SUBSCRIBER = "DeregSub"
	MQPS_PUBLISH               = "Publish"
	MQPS_REGISTER_PUBLISHER    = "RegPub"
	MQPS_REGISTER_SUBSCRIBER   = "RegSub"
	MQPS_REQUEST_UPDATE        = "ReqUpdate"

	MQPS_NO_REGISTRATION = "NoReg"

	MQPS_COMMAND              = "MQPSCommand"
	MQPS_COMPCODE             = "MQPSCompCode"
	MQPS_PUBLICATION_OPTIONS  = "MQPSPubOpts"
	MQPS_Q_MGR_NAME           = "MQPSQMgrName"
	MQPS_Q_NAME               = "MQPSQName"
	MQPS_REASON               = "MQPSReason"
	MQPS_REASON_TEXT          = "MQPSReasonText"
	MQPS_REGISTRATION_OPTIONS = "MQPSRegOpts"
	MQPS_STREAM_NAME          = "MQPSStreamName"
	MQPS_TOPIC                = "MQPSTopic"

	MQPS_COMMAND_B              = " " + MQPS_COMMAND + " "
	MQPS_COMPCODE_B             = " " + MQPS_COMPCODE + " "
	MQPS_PUBLICATION_OPTIONS_B  = " " + MQPS_PUBLICATION_OPTIONS + " "
	MQPS_Q_MGR_NAME_B           = " " + MQPS_Q_MGR_NAME + " "
	MQPS_Q_NAME_B               = " " + MQPS_Q_NAME + " "
	MQPS_REASON_B               = " " + MQPS_REASON + " "
	MQPS_REASON_TEXT_B          = " " + MQPS_REASON_TEXT + " "
	MQPS_REGISTRATION_OPTIONS_B = " " + MQPS_REGISTRATION_OPTIONS + " "
	MQPS_STREAM_NAME_B          = " " + MQPS_STREAM_NAME + " "
	MQPS_TOPIC_B                = " " + MQPS_TOPIC + " "
)
