package agent

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/troika-mq/troika/internal/cmqc"
	"github.com/troika-mq/troika/internal/config"
	"github.com/troika-mq/troika/internal/pki"
	"github.com/troika-mq/troika/tests/rig/pkitest"
	"github.com/troika-mq/troika/tests/rig/relay"
)

func (p *program) cd() *cmqc.MQCD {
	channel, address, _ := strings.Cut(p.group.MQServer(), "/TCP/")
	cd := cmqc.MQCD_CLIENT_CONN_DEFAULT
	cmqc.SetText(cd.ChannelName[:], channel)
	cmqc.SetText(cd.ConnectionName[:], address)
	return &cd
}

func TestEachConnectHasItsOwnSettings(t *testing.T) {
	p := newProgram(t)
	channel, _, _ := strings.Cut(p.group.MQServer(), "/TCP/")
	p.ok(os.WriteFile(filepath.Join(p.dir, "table.json"), fmt.Appendf(nil, `{"channel": [{"name": %q,
		"type": "clientConnection", "clientConnection": {"queueManager": "QM1",
		"connection": [{"host": "127.0.0.1", "port": %d}]}}]}`, channel, p.group.Instances[0].Port), 0o600))
	p.ok(os.WriteFile(filepath.Join(p.dir, "own.ini"),
		[]byte("CHANNELS:\n ServerConnectionParms="+p.group.MQServer()+"\n"), 0o600))
	empty, local := p.env[1], "MQ_OVERRIDE_DATA_PATH="+p.group.Instances[0].Dir
	for _, c := range []struct {
		env     []string
		options int32
		url     string
		want    int32
	}{
		{env: p.env},
		{env: []string{empty}, want: cmqc.MQRC_Q_MGR_NAME_ERROR},
		{env: []string{empty, "MQCCDTURL=table.json"}},
		{env: []string{empty, "MQCHLLIB=.", "MQCHLTAB=table.json"}},
		{env: []string{empty}, url: "file://./table.json"},
		{env: []string{empty, "MQCLNTCF=own.ini"}},
		{env: []string{local}},
		{env: []string{local, "MQ_CONNECT_TYPE=CLIENT"}, want: cmqc.MQRC_Q_MGR_NAME_ERROR},
		{env: []string{local}, options: cmqc.MQCNO_CLIENT_BINDING, want: cmqc.MQRC_Q_MGR_NAME_ERROR},
		{env: p.env, options: cmqc.MQCNO_LOCAL_BINDING, want: cmqc.MQRC_Q_MGR_NAME_ERROR},
		{env: p.env, options: bindingOptions, want: cmqc.MQRC_OPTIONS_ERROR},
		{env: p.env, options: cmqc.MQCNO_SERIALIZE_CONN_TAG_Q_MGR, want: cmqc.MQRC_OPTIONS_ERROR},
	} {
		p.env = c.env
		parts := make([]any, partCCDTURL+1)
		parts[partEnvironment], parts[partName], parts[partCNO], parts[partCCDTURL] =
			p.environment(), "QM1", cnoWith(c.options), c.url
		if got := p.attach().do(anyReason, verbConnect, parts...).reason(); got != c.want {
			t.Errorf("%+v: got %d", c, got)
		}
	}
	if out := p.group.MQSC("DISPLAY CONN(*) APPLTAG"); !strings.Contains(out, "APPLTAG(payments)") {
		t.Errorf("the program's name is not shown:\n%s", out)
	}
}

func TestWhatAnMQCDAndItsKinAskForIsHonouredOrRefused(t *testing.T) {
	p := newProgram(t)
	p.env = []string{p.env[1], "TROIKA_MQI_LOG=mqi.log"}
	type structures struct {
		cd  cmqc.MQCD
		sco cmqc.MQSCO
		csp cmqc.MQCSP
		bno cmqc.MQBNO
	}
	connect := func(want int32, change func(*structures)) *connection {
		t.Helper()
		s, c := structures{*p.cd(), cmqc.MQSCO_DEFAULT, cmqc.MQCSP_DEFAULT, cmqc.MQBNO_DEFAULT}, p.attach()
		change(&s)
		c.do(want, verbConnect, p.environment(), "", cnoWith(0), &s.cd, nil, &s.sco, nil, &s.csp, nil, nil, nil, &s.bno)
		return c
	}
	connect(cmqc.MQRC_CD_ERROR, func(s *structures) { s.cd.SecurityExit[0] = 'x' })
	connect(cmqc.MQRC_UNKNOWN_CHANNEL_NAME, func(s *structures) { s.cd.ChannelName[0] = 'x' })
	connect(cmqc.MQRC_KEY_REPOSITORY_ERROR, func(s *structures) { copy(s.cd.SSLCipherSpec[:], "ANY_TLS12") })
	connect(cmqc.MQRC_UNSUPPORTED_CIPHER_SUITE, func(s *structures) { copy(s.cd.SSLCipherSpec[:], "NULL_MD5") })
	connect(cmqc.MQRC_SSL_INITIALIZATION_ERROR, func(s *structures) { s.sco.FipsRequired = 1 })
	connect(cmqc.MQRC_AUTH_INFO_REC_COUNT_ERROR, func(s *structures) { s.sco.AuthInfoRecCount = 1 })
	connect(cmqc.MQRC_FUNCTION_NOT_SUPPORTED, func(s *structures) { s.csp.AuthenticationType = cmqc.MQCSP_AUTH_ID_TOKEN })
	connect(cmqc.MQRC_BNO_ERROR, func(s *structures) { s.bno.ApplType = 7 })
	connect(0, func(s *structures) { copy(s.sco.KeyRepository[:], "unused") })
	c := connect(0, func(s *structures) { s.cd.MaxMsgLength = 4 })
	c.do(cmqc.MQRC_DATA_LENGTH_ERROR, verbPut, c.open("Q"), textMD(), pmoWith(0), "12345")
	log, err := os.ReadFile(filepath.Join(p.dir, "mqi.log"))
	if p.ok(err); !bytes.Contains(log, []byte("MQCONN ended with 2277")) || !bytes.Contains(log, []byte("exit")) {
		t.Errorf("the log does not give the cause:\n%s", log)
	}
}

func TestTLSAndAPasswordComeFromTheProgramsStructures(t *testing.T) {
	p := newProgram(t)
	ca, instance := pkitest.New(t, "Ours"), p.group.Instances[0]
	server, app := ca.Issue(pki.QueueManagerTemplate("QM1", "", nil)), ca.Issue(pki.ClientTemplate("app"))
	server.Label, app.Label = "ibmwebspheremqqm1", "mine"
	ca.Write(filepath.Join(instance.Paths.DataDir, "ssl", "key"), server)
	ca.Write(filepath.Join(p.dir, "keys"), app)
	instance.Run("a long secret\n", "user", "add", "QM1", "app", "--group", "mqm")
	p.group.MQSC(`DEFINE CHANNEL(SAFE) CHLTYPE(SVRCONN) SSLCIPH(ANY_TLS13)
		ALTER QMGR CONNAUTH(SYSTEM.DEFAULT.AUTHINFO.IDPWOS)
		REFRESH SECURITY TYPE(CONNAUTH)
		REFRESH SECURITY TYPE(SSL)`)
	cd, sco, csp := p.cd(), cmqc.MQSCO_DEFAULT, cmqc.MQCSP_DEFAULT
	cmqc.SetText(cd.ChannelName[:], "SAFE")
	cmqc.SetText(cd.SSLCipherSpec[:], "ANY_TLS13")
	cmqc.SetText(sco.KeyRepository[:], "keys")
	cmqc.SetText(sco.CertificateLabel[:], "mine")
	csp.AuthenticationType = cmqc.MQCSP_AUTH_USER_ID_AND_PWD
	connect := func(want int32, peer, password string) {
		t.Helper()
		p.attach().do(want, verbConnect, p.environment(), "QM1", cnoWith(0), cd, peer, &sco, nil, &csp, "app", password)
	}
	connect(0, "CN=QM1", "a long secret")
	connect(cmqc.MQRC_SSL_PEER_NAME_MISMATCH, "CN=QM2", "a long secret")
	connect(cmqc.MQRC_NOT_AUTHORIZED, "", "a guess")
}

func TestMQDISCCommitsAndAVanishedProgramBacksOut(t *testing.T) {
	p := newProgram(t)
	c, other := p.connect(0), p.connect(0)
	c.put(c.open("Q"), cmqc.MQPMO_SYNCPOINT, "committed")
	c.do(0, verbDisconnect)
	c.do(cmqc.MQRC_HCONN_ERROR, verbCommit)

	c = p.connect(0)
	c.put(c.open("Q"), cmqc.MQPMO_SYNCPOINT, "backed out")
	c.start(verbGet, c.open("R"), textMD(), gmoWith(cmqc.MQGMO_WAIT), 100)
	c.socket.Close()
	p.awaitStatus("R", "IPPROCS(0)")
	other.holds(other.open("Q"), "committed")
}

func TestReconnectionIsOffUnlessAskedFor(t *testing.T) {
	p := newProgram(t)
	plain, lasting := p.connect(0), p.connect(cmqc.MQCNO_RECONNECT)
	plainQ, q := plain.open("Q"), lasting.open("Q")
	lasting.do(0, verbCallback, cmqc.MQOP_REGISTER, cbdFor(cmqc.MQCBT_EVENT_HANDLER, 0), 0)
	lasting.put(q, 0, "before")
	lasting.put(q, cmqc.MQPMO_SYNCPOINT, "lost")
	plain.put(plainQ, cmqc.MQPMO_SYNCPOINT, "lost")
	p.group.Instances[0].Kill()
	plain.do(cmqc.MQRC_CONNECTION_BROKEN, verbCommit)
	plain.do(cmqc.MQRC_CONNECTION_BROKEN, verbPut, plainQ, textMD(), pmoWith(0), "")
	lasting.next()
	sts := structure[cmqc.MQSTS](lasting.do(0, verbStatus, cmqc.MQSTAT_TYPE_RECONNECTION, new(cmqc.MQSTS_DEFAULT)), 1)
	equal(t, sts.Reason, cmqc.MQRC_RECONNECTING)
	p.group.Instances[0].Start()
	for !slices.Contains(lasting.events, cmqc.MQRC_RECONNECTED) {
		lasting.next()
	}
	equal(t, lasting.events[0], cmqc.MQRC_RECONNECTING)
	lasting.do(cmqc.MQRC_BACKED_OUT, verbCommit)
	lasting.holds(q, "before")
}

// Each answer is lost once it has been sent, and the call must end as if it had not been.
func TestALostAnswerChangesNothingThatTheProgramSees(t *testing.T) {
	p := newProgram(t)
	direct := p.connect(0)
	directQ := direct.open("Q")
	y := relay.New(t, fmt.Sprint("127.0.0.1:", p.group.Instances[0].Port))
	channel, _, _ := strings.Cut(p.group.MQServer(), "/")
	p.env[0] = "MQSERVER=" + channel + "/TCP/" + config.FormatAddress(y.Address)
	losing := func(c *connection, depth string, want int32, v verb, parts ...any) *reply {
		t.Helper()
		y.Deafen()
		c.start(v, parts...)
		p.awaitStatus("Q", "CURDEPTH("+depth+")")
		y.Cut()
		return c.finish(want)
	}
	c := p.connect(cmqc.MQCNO_RECONNECT)
	q, h := c.open("Q"), c.newHandle()
	c.setText(h, "colour", "red")
	md, pmo := textMD(), pmoWith(cmqc.MQPMO_NEW_CORREL_ID)
	md.CodedCharSetId, pmo.OriginalMsgHandle = 819, h
	put := structure[cmqc.MQMD](losing(c, "1", 0, verbPut, q, md, pmo, "\xe9"), 1)
	r := losing(c, "0", 0, verbGet, q, textMD(), gmoWith(cmqc.MQGMO_CONVERT|cmqc.MQGMO_NO_PROPERTIES), 1000)
	got := structure[cmqc.MQMD](r, 1)
	equal(t, []any{r.text(4), got.MsgId, got.CorrelId}, []any{"é", put.MsgId, put.CorrelId})

	c = p.connect(0)
	losing(c, "1", cmqc.MQRC_CONNECTION_BROKEN, verbPut, c.open("Q"), textMD(), pmoWith(0), "once")
	direct.holds(directQ, "once")
}

func TestConnectingAgainSaysWhetherTheConnectionLives(t *testing.T) {
	p := newProgram(t)
	c := p.connect(0)
	equal(t, c.do(cmqc.MQRC_ALREADY_CONNECTED, verbConnect).completion(), cmqc.MQCC_WARNING)
	p.group.Instances[0].Kill()
	c.do(cmqc.MQRC_CONNECTION_BROKEN, verbOpen, everything, odFor("Q"))
	equal(t, c.do(cmqc.MQRC_CONNECTION_BROKEN, verbConnect).completion(), cmqc.MQCC_FAILED)
}

// The program may have given up, meanwhile, the authority with which it made the socket.
func TestASocketConnectsOnlyWithItsFirstRequest(t *testing.T) {
	p := newProgram(t)
	c := p.attach()
	c.newHandle()
	c.do(cmqc.MQRC_ENVIRONMENT_ERROR, verbConnect, p.environment(), "QM1", cnoWith(0))
	c.do(cmqc.MQRC_ENVIRONMENT_ERROR, verbXAOpen, p.environment(), "QM1", 1, 0)
}
