package io.github.troikamq.jms;

/** The constants that applications take from IBM's WMQConstants, under the same names. */
public final class TroikaConstants {
    // Keys of a connection factory's properties.
    public static final String WMQ_HOST_NAME = "XMSC_WMQ_HOST_NAME";
    public static final String WMQ_PORT = "XMSC_WMQ_PORT";
    public static final String WMQ_CONNECTION_NAME_LIST = "XMSC_WMQ_CONNECTION_NAME_LIST";
    public static final String WMQ_CCDTURL = "XMSC_WMQ_CCDTURL";
    public static final String WMQ_CHANNEL = "XMSC_WMQ_CHANNEL";
    public static final String WMQ_QUEUE_MANAGER = "XMSC_WMQ_QUEUE_MANAGER";
    public static final String WMQ_CONNECTION_MODE = "XMSC_WMQ_CONNECTION_MODE";
    public static final String WMQ_APPLICATIONNAME = "XMSC_WMQ_APPNAME";
    public static final String USERID = "XMSC_USERID";
    public static final String PASSWORD = "XMSC_PASSWORD";
    public static final String CLIENT_ID = "XMSC_CLIENT_ID";
    public static final String WMQ_CLIENT_RECONNECT_OPTIONS = "XMSC_WMQ_CLIENT_RECONNECT_OPTIONS";
    public static final String WMQ_CLIENT_RECONNECT_TIMEOUT = "XMSC_WMQ_CLIENT_RECONNECT_TIMEOUT";
    public static final String WMQ_SSL_CIPHER_SUITE = "XMSC_WMQ_SSL_CIPHER_SUITE";
    public static final String WMQ_SSL_PEER_NAME = "XMSC_WMQ_SSL_PEER_NAME";
    public static final String WMQ_TEMPORARY_MODEL = "XMSC_WMQ_TEMPORARY_MODEL";
    public static final String WMQ_TEMP_Q_PREFIX = "XMSC_WMQ_TEMP_Q_PREFIX";
    public static final String WMQ_BALANCING_APPLICATION_TYPE = "XMSC_WMQ_BALANCING_APPLICATION_TYPE";
    public static final String WMQ_BALANCING_OPTIONS = "XMSC_WMQ_BALANCING_OPTIONS";
    public static final String WMQ_BALANCING_TIMEOUT = "XMSC_WMQ_BALANCING_TIMEOUT";
    public static final String WMQ_QMGR_CCSID = "XMSC_WMQ_QMGR_CCSID";
    public static final String WMQ_TARGET_CLIENT_MATCHING = "XMSC_WMQ_TARGET_CLIENT_MATCHING";
    public static final String USER_AUTHENTICATION_MQCSP = "XMSC_USER_AUTHENTICATION_MQCSP";
    public static final String WMQ_SSL_SOCKET_FACTORY = "XMSC_WMQ_SSL_SOCKET_FACTORY";

    // Keys of a destination's options.
    public static final String WMQ_TARGET_CLIENT = "targetClient";
    public static final String WMQ_PERSISTENCE = "persistence";
    public static final String WMQ_PRIORITY = "priority";
    public static final String WMQ_EXPIRY = "expiry";
    public static final String WMQ_CCSID = "CCSID";
    public static final String WMQ_ENCODING = "encoding";
    public static final String WMQ_MESSAGE_BODY = "messageBody";
    public static final String WMQ_MQMD_READ_ENABLED = "mdReadEnabled";
    public static final String WMQ_MQMD_WRITE_ENABLED = "mdWriteEnabled";
    public static final String WMQ_MQMD_MESSAGE_CONTEXT = "mdMessageContext";
    public static final String WMQ_PUT_ASYNC_ALLOWED = "putAsyncAllowed";
    public static final String WMQ_READ_AHEAD_ALLOWED = "readAheadAllowed";
    public static final String FAIL_IF_QUIESCE = "failIfQuiesce";

    // Values of both.
    public static final int WMQ_CM_BINDINGS = 0;
    public static final int WMQ_CM_CLIENT = 1;
    public static final int WMQ_CM_BINDINGS_THEN_CLIENT = 8;
    public static final int WMQ_CLIENT_RECONNECT_AS_DEF = 0;
    public static final int WMQ_CLIENT_RECONNECT = 0x0100_0000;
    public static final int WMQ_CLIENT_RECONNECT_DISABLED = 0x0200_0000;
    public static final int WMQ_CLIENT_RECONNECT_Q_MGR = 0x0400_0000;
    public static final int WMQ_BALANCING_APPLICATION_TYPE_SIMPLE = 0;
    public static final int WMQ_BALANCING_APPLICATION_TYPE_REQUEST_REPLY = 1;
    public static final int WMQ_BALANCING_OPTIONS_NONE = 0;
    public static final int WMQ_BALANCING_OPTIONS_IGNORE_TRANSACTIONS = 1;
    public static final int WMQ_BALANCING_TIMEOUT_IMMEDIATE = 0;
    public static final int WMQ_BALANCING_TIMEOUT_AS_DEFAULT = -1;
    public static final int WMQ_BALANCING_TIMEOUT_NEVER = -2;
    public static final int WMQ_CLIENT_JMS_COMPLIANT = 0;
    public static final int WMQ_CLIENT_NONJMS_MQ = 1;
    public static final int WMQ_TARGET_DEST_JMS = 0;
    public static final int WMQ_TARGET_DEST_MQ = 1;
    public static final String JMS_IBM_RETAIN = "JMS_IBM_Retain";
    public static final int RETAIN_PUBLICATION = 1;
    public static final int WMQ_PER_APP = -2;
    public static final int WMQ_PER_QDEF = -1;
    public static final int WMQ_PER_NON = 1;
    public static final int WMQ_PER_PER = 2;
    public static final int WMQ_PRI_APP = -2;
    public static final int WMQ_PRI_QDEF = -1;
    public static final int WMQ_EXP_APP = -2;
    public static final int WMQ_EXP_UNLIMITED = 0;
    public static final int WMQ_MESSAGE_BODY_JMS = 0;
    public static final int WMQ_MESSAGE_BODY_MQ = 1;
    public static final int WMQ_MESSAGE_BODY_UNSPECIFIED = 2;
    public static final int WMQ_MDCTX_DEFAULT = 0;
    public static final int WMQ_MDCTX_SET_IDENTITY_CONTEXT = 1;
    public static final int WMQ_MDCTX_SET_ALL_CONTEXT = 2;
    public static final int WMQ_PUT_ASYNC_ALLOWED_DISABLED = 0;
    public static final int WMQ_PUT_ASYNC_ALLOWED_ENABLED = 1;
    public static final int WMQ_READ_AHEAD_ALLOWED_DISABLED = 0;
    public static final int WMQ_READ_AHEAD_ALLOWED_ENABLED = 1;

    // Names of messages' properties.
    public static final String JMS_IBM_CHARACTER_SET = "JMS_IBM_Character_Set";
    public static final String JMS_IBM_ENCODING = "JMS_IBM_Encoding";
    public static final String JMS_IBM_FEEDBACK = "JMS_IBM_Feedback";
    public static final String JMS_IBM_FORMAT = "JMS_IBM_Format";
    public static final String JMS_IBM_LAST_MSG_IN_GROUP = "JMS_IBM_Last_Msg_In_Group";
    public static final String JMS_IBM_MSGTYPE = "JMS_IBM_MsgType";
    public static final String JMS_IBM_PUTAPPLTYPE = "JMS_IBM_PutApplType";
    public static final String JMS_IBM_PUTDATE = "JMS_IBM_PutDate";
    public static final String JMS_IBM_PUTTIME = "JMS_IBM_PutTime";
    public static final String JMS_IBM_REPORT_COA = "JMS_IBM_Report_COA";
    public static final String JMS_IBM_REPORT_COD = "JMS_IBM_Report_COD";
    public static final String JMS_IBM_REPORT_DISCARD_MSG = "JMS_IBM_Report_Discard_Msg";
    public static final String JMS_IBM_REPORT_EXCEPTION = "JMS_IBM_Report_Exception";
    public static final String JMS_IBM_REPORT_EXPIRATION = "JMS_IBM_Report_Expiration";
    public static final String JMS_IBM_REPORT_NAN = "JMS_IBM_Report_NAN";
    public static final String JMS_IBM_REPORT_PAN = "JMS_IBM_Report_PAN";
    public static final String JMS_IBM_REPORT_PASS_CORREL_ID = "JMS_IBM_Report_Pass_Correl_ID";
    public static final String JMS_IBM_REPORT_PASS_MSG_ID = "JMS_IBM_Report_Pass_Msg_ID";
    public static final String JMS_IBM_MQMD_ACCOUNTINGTOKEN = "JMS_IBM_MQMD_AccountingToken";
    public static final String JMS_IBM_MQMD_APPLIDENTITYDATA = "JMS_IBM_MQMD_ApplIdentityData";
    public static final String JMS_IBM_MQMD_APPLORIGINDATA = "JMS_IBM_MQMD_ApplOriginData";
    public static final String JMS_IBM_MQMD_BACKOUTCOUNT = "JMS_IBM_MQMD_BackoutCount";
    public static final String JMS_IBM_MQMD_CODEDCHARSETID = "JMS_IBM_MQMD_CodedCharSetId";
    public static final String JMS_IBM_MQMD_CORRELID = "JMS_IBM_MQMD_CorrelId";
    public static final String JMS_IBM_MQMD_ENCODING = "JMS_IBM_MQMD_Encoding";
    public static final String JMS_IBM_MQMD_EXPIRY = "JMS_IBM_MQMD_Expiry";
    public static final String JMS_IBM_MQMD_FEEDBACK = "JMS_IBM_MQMD_Feedback";
    public static final String JMS_IBM_MQMD_FORMAT = "JMS_IBM_MQMD_Format";
    public static final String JMS_IBM_MQMD_GROUPID = "JMS_IBM_MQMD_GroupId";
    public static final String JMS_IBM_MQMD_MSGFLAGS = "JMS_IBM_MQMD_MsgFlags";
    public static final String JMS_IBM_MQMD_MSGID = "JMS_IBM_MQMD_MsgId";
    public static final String JMS_IBM_MQMD_MSGSEQNUMBER = "JMS_IBM_MQMD_MsgSeqNumber";
    public static final String JMS_IBM_MQMD_MSGTYPE = "JMS_IBM_MQMD_MsgType";
    public static final String JMS_IBM_MQMD_OFFSET = "JMS_IBM_MQMD_Offset";
    public static final String JMS_IBM_MQMD_ORIGINALLENGTH = "JMS_IBM_MQMD_OriginalLength";
    public static final String JMS_IBM_MQMD_PERSISTENCE = "JMS_IBM_MQMD_Persistence";
    public static final String JMS_IBM_MQMD_PRIORITY = "JMS_IBM_MQMD_Priority";
    public static final String JMS_IBM_MQMD_PUTAPPLNAME = "JMS_IBM_MQMD_PutApplName";
    public static final String JMS_IBM_MQMD_PUTAPPLTYPE = "JMS_IBM_MQMD_PutApplType";
    public static final String JMS_IBM_MQMD_PUTDATE = "JMS_IBM_MQMD_PutDate";
    public static final String JMS_IBM_MQMD_PUTTIME = "JMS_IBM_MQMD_PutTime";
    public static final String JMS_IBM_MQMD_REPLYTOQ = "JMS_IBM_MQMD_ReplyToQ";
    public static final String JMS_IBM_MQMD_REPLYTOQMGR = "JMS_IBM_MQMD_ReplyToQMgr";
    public static final String JMS_IBM_MQMD_REPORT = "JMS_IBM_MQMD_Report";
    public static final String JMS_IBM_MQMD_USERIDENTIFIER = "JMS_IBM_MQMD_UserIdentifier";
    public static final String JMSX_APPID = "JMSXAppID";
    public static final String JMSX_DELIVERY_COUNT = "JMSXDeliveryCount";
    public static final String JMSX_GROUPID = "JMSXGroupID";
    public static final String JMSX_GROUPSEQ = "JMSXGroupSeq";
    public static final String JMSX_USERID = "JMSXUserID";

    private TroikaConstants() {
    }
}
