package agent

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/troika-mq/troika/internal/cmqc"
	"github.com/troika-mq/troika/internal/config"
	"github.com/troika-mq/troika/internal/direct"
	"github.com/troika-mq/troika/internal/mq"
	"github.com/troika-mq/troika/internal/mqi"
)

// The parts of a request to connect.
const (
	partEnvironment = iota
	partName
	partCNO
	partCD
	partPeerName
	partSCO
	partKeyPassword
	partCSP
	partUser
	partPassword
	partToken
	partBNO
	partCCDTURL
)

const (
	bindingOptions   = cmqc.MQCNO_LOCAL_BINDING | cmqc.MQCNO_CLIENT_BINDING
	reconnectOptions = cmqc.MQCNO_RECONNECT | cmqc.MQCNO_RECONNECT_Q_MGR | cmqc.MQCNO_RECONNECT_DISABLED
	sharingOptions   = cmqc.MQCNO_HANDLE_SHARE_NONE | cmqc.MQCNO_HANDLE_SHARE_BLOCK | cmqc.MQCNO_HANDLE_SHARE_NO_BLOCK
	// hintOptions change nothing that a program could notice.
	hintOptions = cmqc.MQCNO_FASTPATH_BINDING | cmqc.MQCNO_SHARED_BINDING | cmqc.MQCNO_ISOLATED_BINDING |
		cmqc.MQCNO_NO_CONV_SHARING | cmqc.MQCNO_ALL_CONVS_SHARE | cmqc.MQCNO_USE_CD_SELECTION |
		cmqc.MQCNO_ACCOUNTING_MQI_ENABLED | cmqc.MQCNO_ACCOUNTING_MQI_DISABLED | cmqc.MQCNO_ACCOUNTING_Q_ENABLED |
		cmqc.MQCNO_ACCOUNTING_Q_DISABLED | cmqc.MQCNO_ACTIVITY_TRACE_ENABLED | cmqc.MQCNO_ACTIVITY_TRACE_DISABLED
	connectOptions = bindingOptions | reconnectOptions | sharingOptions | hintOptions | cmqc.MQCNO_GENERATE_CONN_TAG
)

var reconnectModes = map[int32]mqi.ReconnectMode{
	cmqc.MQCNO_RECONNECT: mqi.ReconnectAny, cmqc.MQCNO_RECONNECT_Q_MGR: mqi.ReconnectSame,
	cmqc.MQCNO_RECONNECT_DISABLED: mqi.ReconnectOff,
}

// connect is MQCONN and MQCONNX.
func connect(s *session, c *call) error {
	if s.conn != nil { // the library asks whether to return this connection again
		c.warning = cmqc.MQRC_ALREADY_CONNECTED
		return s.conn.Err()
	}
	cno := load(&c.request, partCNO, cmqc.MQCNO_DEFAULT)
	opts := s.optionsFor(c.part(partEnvironment))
	if err := checkOptions("MQCNO", cno.Options, connectOptions); err != nil {
		return err
	}
	if several(cno.Options&bindingOptions) || several(cno.Options&reconnectOptions) ||
		several(cno.Options&sharingOptions) {
		return mq.Errorf(mq.OptionsError, "the options %#x of the MQCNO do not go together", cno.Options)
	}
	opts.Reconnect, opts.AppName = reconnectModes[cno.Options&reconnectOptions], cmqc.Text(cno.ApplName[:])
	opts.CCDTURL = string(c.part(partCCDTURL))
	for _, read := range []func(*request, *mqi.Options) error{readCD, readSCO, readCSP, readBNO} {
		if err := read(&c.request, &opts); err != nil {
			return err
		}
	}
	if err := s.connect(cmqc.Text(c.part(partName)), opts, cno.Options&bindingOptions); err != nil {
		return err
	}
	tag := s.conn.Tag()
	copy(cno.ConnectionId[copy(cno.ConnectionId[:], "AMQCTRKA"):], tag[:])
	if cno.Options&cmqc.MQCNO_GENERATE_CONN_TAG != 0 {
		cno.ConnTag = cmqc.MQBYTE128{}
		copy(cno.ConnTag[:], fmt.Sprintf("MQCT%X", tag))
	}
	store(c, partCNO, &cno)
	c.reply.addText(s.conn.QueueManager())
	return nil
}

// optionsFor returns what every connection starts from. The environment is strings that each end in a NUL: the working
// directory, the program's name, its process id, and then the variables.
func (s *session) optionsFor(environment []byte) mqi.Options {
	fields := append(strings.Split(string(environment), "\x00"), "", "", "")
	process := config.Process{Dir: fields[0], Name: cmp.Or(fields[1], "libmqm"), Variables: map[string]string{}}
	for _, variable := range slices.Backward(fields[3:]) { // as for getenv, the first of a name counts
		name, value, _ := strings.Cut(variable, "=")
		process.Variables[name] = value
	}
	s.log = failureLog(process.Path(process.Setting("TROIKA_MQI_LOG")))
	return mqi.Options{
		Process: process, KeysOnDemand: true, ReconnectFallback: mqi.ReconnectOff, OnEvent: s.events.note,
		WrapSocket: direct.Conn,
	}
}

// connect connects by the binding that is asked for. With none, it tries the local queue manager and then a channel.
func (s *session) connect(name string, opts mqi.Options, binding int32) (err error) {
	binding = cmp.Or(binding, impliedBinding(name, &opts))
	var localErr error
	if binding != cmqc.MQCNO_CLIENT_BINDING {
		local := opts
		local.Local, local.Entry, local.CCDTURL, local.MaxMessage = true, nil, "", 0
		s.conn, localErr = mqi.Connect(s.ctx, name, local)
		notHere := []mq.Reason{mq.QMgrNameError, mq.QMgrNotAvailable, mq.StandbyQMgr}
		if binding == cmqc.MQCNO_LOCAL_BINDING || !slices.Contains(notHere, mqi.ReasonOf(localErr)) {
			return localErr
		}
	}
	if s.conn, err = mqi.Connect(s.ctx, name, opts); errors.Is(err, mqi.ErrNoAddress) {
		return cmp.Or(localErr, err)
	}
	return err
}

// impliedBinding returns the binding that the rest of the call or MQ_CONNECT_TYPE asks for, or 0.
func impliedBinding(name string, opts *mqi.Options) int32 {
	switch kind := strings.ToUpper(opts.Process.Setting("MQ_CONNECT_TYPE")); {
	case kind == "CLIENT", opts.Entry != nil, opts.ConnName+opts.CCDTURL != "", strings.HasPrefix(name, "*"):
		return cmqc.MQCNO_CLIENT_BINDING
	case kind == "LOCAL", kind == "STANDARD", kind == "FASTPATH":
		return cmqc.MQCNO_LOCAL_BINDING
	}
	return 0
}

// disconnect is MQDISC, which commits.
func disconnect(s *session, c *call) error {
	s.stopConsumers()
	for _, k := range slices.Clone(s.callbacks.consumers) {
		s.deregister(k)
	}
	s.deregisterHandler()
	s.makeDueCalls()
	if s.conn == nil { // one of those callbacks has disconnected
		return nil
	}
	defer s.drop()
	err := s.async.settle(s)
	if err == nil && s.unit.used {
		err = s.commit()
	}
	if err == nil {
		err = s.conn.Err()
	}
	if err == nil {
		return nil
	}
	reason := s.reasonOf(err) // while there is a connection to ask
	if reason == mq.BackedOut {
		c.warning = reason
		return nil
	}
	return mq.Errorf(reason, "%v", err)
}
