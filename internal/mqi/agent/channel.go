package agent

import (
	"bytes"
	"cmp"
	"slices"
	"time"

	"github.com/troika-mq/troika/internal/ccdt"
	"github.com/troika-mq/troika/internal/cmqc"
	"github.com/troika-mq/troika/internal/config"
	"github.com/troika-mq/troika/internal/mq"
	"github.com/troika-mq/troika/internal/mqi"
	"github.com/troika-mq/troika/internal/pki"
)

var defaultReconnects = map[int32]config.DefRecon{
	cmqc.MQRCN_NO: config.ReconnectNo, cmqc.MQRCN_YES: config.ReconnectYes, cmqc.MQRCN_Q_MGR: config.ReconnectQMgr,
	cmqc.MQRCN_DISABLED: config.ReconnectDisabled,
}

// readCD takes the channel from an MQCD. One that names no channel leaves that to the environment.
func readCD(r *request, opts *mqi.Options) error {
	cd := load(r, partCD, cmqc.MQCD_CLIENT_CONN_DEFAULT)
	entry := ccdt.Channel{
		Name: cmqc.Text(cd.ChannelName[:]), Heartbeat: int(cd.HeartbeatInterval),
		Reconnect: defaultReconnects[cd.DefReconnect],
	}
	exits := cmqc.Text(cd.SecurityExit[:]) + cmqc.Text(cd.SendExit[:]) + cmqc.Text(cd.ReceiveExit[:])
	cipher := cmqc.Text(cd.SSLCipherSpec[:])
	switch {
	case exits != "" || cd.SendExitsDefined != 0 || cd.ReceiveExitsDefined != 0:
		return mq.Errorf(cmqc.MQRC_CD_ERROR, "the MQCD names an exit, and Troika runs none")
	case entry.Name == "" && cipher != "":
		return mq.Errorf(cmqc.MQRC_CD_ERROR, "the MQCD has an SSLCipherSpec and no ChannelName")
	case entry.Name == "":
		return nil
	case cd.TransportType != cmqc.MQXPT_TCP:
		return mq.Errorf(cmqc.MQRC_CD_ERROR, "the MQCD's TransportType is %d: use MQXPT_TCP", cd.TransportType)
	case cd.MaxMsgLength < 0 || cd.MaxMsgLength > mq.MaxMessageLength || entry.Heartbeat < 0 || entry.Reconnect == "",
		cd.SSLClientAuth != cmqc.MQSCA_REQUIRED && cd.SSLClientAuth != cmqc.MQSCA_OPTIONAL:
		return mq.Errorf(cmqc.MQRC_CD_ERROR,
			"the MQCD's MaxMsgLength, HeartbeatInterval, DefReconnect or SSLClientAuth is out of range")
	}
	var err error
	name := cmp.Or(cmqc.Text(cd.ConnectionName[:]), cmqc.Text(cd.ShortConnectionName[:]))
	if entry.Addresses, err = config.ParseConnName(name); err != nil {
		return mq.Errorf(mq.HostNotAvailable, "the MQCD's ConnectionName: %v", err)
	}
	if cipher != "" {
		if _, err := pki.ParseCipherSpec(cipher); err != nil {
			return mq.Errorf(cmqc.MQRC_UNSUPPORTED_CIPHER_SUITE, "the MQCD's SSLCipherSpec: %v", err)
		}
		entry.TLS = &ccdt.TLS{
			CipherSpec: cipher, Label: cmqc.Text(cd.CertificateLabel[:]), PeerName: cmqc.Text(r.part(partPeerName)),
		}
	}
	opts.Entry, opts.MaxMessage = &entry, int(cd.MaxMsgLength)
	return nil
}

// readSCO takes the key repository from an MQSCO, and refuses the checks that would not be made.
func readSCO(r *request, opts *mqi.Options) error {
	sco := load(r, partSCO, cmqc.MQSCO_DEFAULT)
	suiteB := slices.ContainsFunc(sco.EncryptionPolicySuiteB[:], func(n int32) bool { return n > cmqc.MQ_SUITE_B_NONE })
	switch {
	case cmqc.Text(sco.CryptoHardware[:]) != "":
		return mq.Errorf(cmqc.MQRC_CRYPTO_HARDWARE_ERROR, "the MQSCO names cryptographic hardware, and Troika uses none")
	case sco.AuthInfoRecCount != 0:
		return mq.Errorf(cmqc.MQRC_AUTH_INFO_REC_COUNT_ERROR,
			"the MQSCO has MQAIR records, and the client asks nobody whether a certificate is revoked")
	case sco.FipsRequired != cmqc.MQSSL_FIPS_NO || suiteB:
		return mq.Errorf(mq.SSLInitializationError, "Troika does not limit TLS to FIPS 140 or to Suite B")
	case sco.CertificateValPolicy != cmqc.MQ_CERT_VAL_POLICY_ANY &&
		sco.CertificateValPolicy != cmqc.MQ_CERT_VAL_POLICY_RFC5280:
		return mq.Errorf(cmqc.MQRC_CERT_VAL_POLICY_ERROR, "the queue manager's certificate is always validated")
	}
	opts.KeyRepository = mqi.KeyRepository{
		Path: cmqc.Text(sco.KeyRepository[:]), Label: cmqc.Text(sco.CertificateLabel[:]),
		Password: string(r.part(partKeyPassword)),
	}
	return nil
}

// readCSP takes the user and the password from an MQCSP.
func readCSP(r *request, opts *mqi.Options) error {
	switch csp := load(r, partCSP, cmqc.MQCSP_DEFAULT); csp.AuthenticationType {
	case cmqc.MQCSP_AUTH_NONE:
	case cmqc.MQCSP_AUTH_USER_ID_AND_PWD:
		password, _, _ := bytes.Cut(r.part(partPassword), []byte{0})
		opts.User, opts.Password = cmqc.Text(r.part(partUser)), string(password)
	case cmqc.MQCSP_AUTH_ID_TOKEN:
		return mq.Errorf(mq.FunctionNotSupported, "Troika takes no tokens: give a user and a password")
	default:
		return mq.Errorf(cmqc.MQRC_CSP_ERROR, "%d is no AuthenticationType", csp.AuthenticationType)
	}
	return nil
}

// readBNO takes from an MQBNO how the connection may be moved.
func readBNO(r *request, opts *mqi.Options) error {
	if len(r.part(partBNO)) == 0 {
		return nil
	}
	bno, b := load(r, partBNO, cmqc.MQBNO_DEFAULT), &opts.Balancing
	b.Type = map[int32]mqi.BalanceType{
		cmqc.MQBNO_BALTYPE_SIMPLE: mqi.BalanceSimple, cmqc.MQBNO_BALTYPE_REQREP: mqi.BalanceRequestReply,
	}[bno.ApplType]
	b.Transactions = map[int32]mqi.TransactionRule{
		cmqc.MQBNO_OPTIONS_NONE: mqi.AwaitTransactions, cmqc.MQBNO_OPTIONS_IGNORE_TRANS: mqi.IgnoreTransactions,
	}[bno.Options]
	if b.Type == 0 || b.Transactions == 0 || bno.Timeout < cmqc.MQBNO_TIMEOUT_NEVER {
		return mq.Errorf(cmqc.MQRC_BNO_ERROR, "the MQBNO's ApplType, Timeout or Options is out of range")
	}
	switch bno.Timeout {
	case cmqc.MQBNO_TIMEOUT_AS_DEFAULT:
	case cmqc.MQBNO_TIMEOUT_IMMEDIATE:
		b.Timeout = mqi.MoveImmediately
	case cmqc.MQBNO_TIMEOUT_NEVER:
		b.Timeout = mqi.NeverInterrupt
	default:
		b.Timeout = time.Duration(bno.Timeout) * time.Second
	}
	return nil
}
