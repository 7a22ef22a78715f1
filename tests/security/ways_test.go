package security

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/Azure/go-amqp"

	"github.com/troika-mq/troika/client"
	"github.com/troika-mq/troika/internal/topic"
	"github.com/troika-mq/troika/tests/rig"
)

// A login is a user and a password. Without a user, nothing is sent.
type login struct{ user, password string }

func right(user string) login { return login{user, passwordOf(user)} }

// The ways in, and those of them that have a channel.
var (
	everyWay   = []string{"channel", "socket", "AMQP", "REST", "console"}
	channelled = []string{"channel", "AMQP"}
	remote     = []string{"channel", "AMQP", "REST", "console"}
)

// read comes in by one way, and opens a queue to read it.
func (s *site) read(way string, as login, queue string) error {
	switch way {
	case "AMQP":
		return s.readByAMQP(as, queue)
	case "REST":
		_, err := s.request("GET", "/ibmmq/rest/v2/messaging/qmgr/QM1/queue/"+queue+"/message", "", func(r *http.Request) {
			if as.user != "" {
				r.SetBasicAuth(as.user, as.password)
			}
		})
		return err
	case "console":
		body, _ := json.Marshal(map[string]string{"username": as.user, "password": as.password})
		cookies, err := s.request("POST", "/ibmmq/rest/v2/login", string(body), func(*http.Request) {})
		if err == nil || as.user == "" {
			_, err = s.request("GET", "/console/api/messages?queue="+queue, "", func(r *http.Request) {
				for _, cookie := range cookies {
					r.AddCookie(cookie)
				}
			})
		}
		return err
	}
	options := client.Options{ConnName: s.ConnName(), Channel: "APP", PlainPassword: true}
	if way == "socket" {
		options = client.Options{Local: true, DataPath: s.Active().Dir}
	}
	options.User, options.Password = as.user, as.password
	conn, err := client.Connect(s.ctx, "QM1", options)
	if err != nil {
		return err
	}
	defer conn.Close()
	return s.open(conn, queue, client.OpenOptions{Browse: true})
}

func (s *site) dialAMQP(as login) (*amqp.Session, error) {
	options := &amqp.ConnOptions{SASLType: amqp.SASLTypeAnonymous()}
	if as.user != "" {
		options.SASLType = amqp.SASLTypePlain(as.user, as.password)
	}
	conn, err := amqp.Dial(s.ctx, "amqp://"+s.Active().AMQPAddress(), options)
	if err != nil {
		return nil, err
	}
	s.Cleanup(func() { _ = conn.Close() })
	return conn.NewSession(s.ctx, nil)
}

func (s *site) readByAMQP(as login, queue string) error {
	session, err := s.dialAMQP(as)
	if err == nil {
		defer session.Close(context.WithoutCancel(s.ctx))
		_, err = session.NewReceiver(s.ctx, queue, nil)
	}
	return err
}

func (s *site) request(method, path, body string, prepare func(*http.Request)) ([]*http.Cookie, error) {
	r, err := http.NewRequestWithContext(s.ctx, method, s.Active().WebURL()+path, strings.NewReader(body))
	s.ok(err)
	r.Header.Set("Content-Type", "application/json")
	prepare(r)
	response, err := (&http.Transport{DisableKeepAlives: true}).RoundTrip(r) // through no proxy
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if text, _ := io.ReadAll(response.Body); response.StatusCode >= 300 {
		return nil, fmt.Errorf("%s: %s", response.Status, text)
	}
	return response.Cookies(), nil
}

// waysSite opens every way in. Its users are yet to be made.
func waysSite(t *testing.T, options rig.Options) *site {
	options.Web, options.AMQP = true, true
	s := newSite(t, options)
	host, _, _ := net.SplitHostPort(s.Active().AMQPAddress())
	s.MQSC(quickRefusals + `DEFINE QLOCAL(APP.IN) DEFPSIST(YES) MAXDEPTH(100000)
DEFINE QLOCAL(PAYROLL)
DEFINE CHANNEL(APP) CHLTYPE(SVRCONN)
SET AUTHREC OBJTYPE(QMGR) GROUP('apps') AUTHADD(CONNECT)
SET AUTHREC OBJTYPE(QUEUE) PROFILE('APP.**') GROUP('apps') AUTHADD(PUT,GET,BROWSE,INQ)
SET AUTHREC OBJTYPE(QUEUE) PROFILE('AMQ*.**') GROUP('apps') AUTHADD(PUT,GET,BROWSE)
SET AUTHREC OBJTYPE(QUEUE) PROFILE(SYSTEM.DEFAULT.MODEL.QUEUE) GROUP('apps') AUTHADD(PUT,GET)
DEFINE CHANNEL(` + rig.AMQPChannel + `) CHLTYPE(AMQP) LOCLADDR('` + host + `')
START CHANNEL(` + rig.AMQPChannel + `)`)
	return s
}

// A rule is one part of the policy, and a client that it concerns.
type rule struct {
	name string
	// set holds commands that ACTION(REMOVE) undoes.
	set   []string
	as    login
	queue string
	// The rule refuses the client on these ways, and says so, in the log or to the client. On the others it is admitted.
	refusedOn []string
	says      string
}

// enforces runs each rule against each way in.
func (s *site) enforces(rules ...rule) {
	s.Helper()
	for _, r := range rules {
		for _, command := range r.set {
			s.MQSC(command)
		}
		for _, way := range everyWay {
			before := len(s.errorLog())
			switch err, refused := s.read(way, r.as, r.queue), slices.Contains(r.refusedOn, way); {
			case refused != (err != nil):
				s.Errorf("%s, by %s: refused should be %v, and the outcome is %v", r.name, way, refused, err)
			case refused:
				rig.Eventually(s.T, fmt.Sprintf("%s, by %s: %q is said of %v", r.name, way, r.says, err), func() bool {
					said := s.errorLog()[before:] + err.Error()
					return slices.ContainsFunc(strings.Split(r.says, "|"),
						func(text string) bool { return strings.Contains(said, text) })
				})
			}
		}
		for _, command := range r.set {
			s.MQSC(command + " ACTION(REMOVE)")
		}
	}
}

// enforcesThePolicy needs the users app and peer in group apps, and idle in none.
func (s *site) enforcesThePolicy() {
	session, err := s.dialAMQP(right("app"))
	s.ok(err)
	sender, err := session.NewSender(s.ctx, "", &amqp.SenderOptions{DynamicAddress: true})
	s.ok(err)
	replies, err := s.connect(s.as("app", "APP")).Open(s.ctx, "SYSTEM.DEFAULT.MODEL.QUEUE",
		client.OpenOptions{Output: true})
	s.ok(err)
	s.MQSC("DEFINE QALIAS(APP.SIDE) TARGET(" + replies.Name() + ")")
	onChannels := func(rest string) []string {
		return []string{"SET CHLAUTH(APP) " + rest, "SET CHLAUTH(" + rig.AMQPChannel + ") " + rest}
	}
	app, peer := right("app"), right("peer")
	s.enforces(
		rule{"a user with authority", nil, app, "APP.IN", nil, ""},
		rule{"a wrong password", nil, login{"app", "wrong"}, "APP.IN", everyWay, "AMQ5534E"},
		rule{"an empty password", nil, login{"peer", ""}, "APP.IN", everyWay, "AMQ5534E"},
		rule{"an unknown user", nil, right("ghost"), "APP.IN", everyWay, "AMQ5534E"},
		rule{"no user", nil, login{}, "APP.IN", remote, "*MQADMIN|MQWB0104E"},
		rule{"no CONNECT", nil, right("idle"), "APP.IN", everyWay, "'idle' lacks CONNECT"},
		rule{"no authority", nil, app, "PAYROLL", everyWay, "on QUEUE 'PAYROLL'"},
		rule{"one's own temporary queue", nil, app, sender.Address(), nil, ""},
		rule{"another's AMQP temporary queue", nil, peer, sender.Address(), everyWay, "is a temporary queue of 'app'"},
		rule{"another's MQ temporary queue", nil, peer, replies.Name(), everyWay, "is a temporary queue of 'app'"},
		rule{"an alias of that", nil, peer, "APP.SIDE", everyWay, "is a temporary queue of 'app'"},
		rule{"BLOCKADDR", []string{"SET CHLAUTH('*') TYPE(BLOCKADDR) ADDRLIST('127.*')"}, app, "APP.IN", remote, "AMQ9775E"},
		rule{"BLOCKUSER", onChannels("TYPE(BLOCKUSER) USERLIST('app')"), app, "APP.IN", channelled, "AMQ9776E"},
		rule{"NOACCESS", onChannels("TYPE(USERMAP) CLNTUSER('app') USERSRC(NOACCESS)"), app, "APP.IN", channelled,
			"AMQ9777E"},
	)
	s.ok(s.put(s.connect(s.as("peer", "APP")), sender.Address(), &client.Message{}))
	s.MQSC("SET AUTHREC OBJTYPE(QUEUE) PROFILE(" + sender.Address() + ") PRINCIPAL('peer') AUTHADD(GET,BROWSE)")
	s.enforces(rule{"a temporary queue granted by name", nil, peer, sender.Address(), nil, ""})
}

func storedWaysSite(t *testing.T, options rig.Options) *site {
	options.Single = true
	s := waysSite(t, options)
	s.addUser("app", "--group", "apps")
	s.addUser("peer", "--group", "apps")
	s.addUser("idle")
	return s
}

func TestOnePolicyServesEveryWayIn(t *testing.T) {
	s := storedWaysSite(t, rig.Options{})
	s.enforcesThePolicy()
	for _, channel := range []string{"APP) CHLTYPE(SVRCONN", rig.AMQPChannel + ") CHLTYPE(AMQP"} {
		s.run("ALTER CHANNEL("+channel+") SSLPEER('CN=app')", "runmqsc QM1", 10, "SSLPEER is refused")
	}
	s.run("", "doctor QM1", 0, "SVRCONN channel 'APP' refuses clients that assert a name", "PasswordProtection=optional")
	s.run("", "user remove QM1 app", 0)
	s.enforces(rule{"a removed user", nil, right("app"), "APP.IN", everyWay, "has no user 'app'"})
}

func TestOnlyItsOwnerReceivesFromATemporaryTopic(t *testing.T) {
	s := storedWaysSite(t, rig.Options{})
	s.MQSC("SET AUTHREC OBJTYPE(TOPIC) PROFILE(SYSTEM.BASE.TOPIC) GROUP('apps') AUTHADD(PUB,SUB)")
	own, err := s.dialAMQP(right("app"))
	s.ok(err)
	replies, err := own.NewReceiver(s.ctx, "",
		&amqp.ReceiverOptions{DynamicAddress: true, SourceCapabilities: []string{"temporary-topic"}})
	s.ok(err)
	name := strings.TrimPrefix(replies.Address(), "topic://")

	peer := s.connect(s.as("peer", "APP"))
	unmarked := "TEMP/" + strings.Repeat("A", 26) // as earlier releases named them
	key := strings.Repeat("K", 26)
	locked := topic.Locked(key) // as the JMS provider does
	_, err = peer.Subscribe(s.ctx, locked, client.SubscribeOptions{})
	s.refused(err, "is a temporary topic, and 'peer' did not make it")
	unlocked, err := s.connect(s.as("app", "APP")).Subscribe(s.ctx, locked+key, client.SubscribeOptions{})
	s.ok(err)
	for range 2 {
		_, err = s.connect(s.as("app", "APP")).Subscribe(s.ctx, unmarked, client.SubscribeOptions{})
		s.ok(err)
	}
	for _, asked := range []string{name, name + "/#", unmarked} {
		_, err = peer.Subscribe(s.ctx, asked, client.SubscribeOptions{})
		s.refused(err, "is a temporary topic, and 'peer' did not make it")
	}
	everything, err := peer.Subscribe(s.ctx, "TEMP/#", client.SubscribeOptions{})
	s.ok(err)
	other, err := s.dialAMQP(right("peer"))
	s.ok(err)
	for _, to := range []string{name, unmarked, locked, "TEMP/public"} {
		sender, err := other.NewSender(s.ctx, "topic://"+to, nil)
		s.ok(err)
		s.ok(sender.Send(s.ctx, amqp.NewMessage([]byte(to)), nil))
	}
	_, err = replies.Receive(s.ctx, nil)
	s.ok(err)
	_, err = unlocked.Get(s.ctx, client.GetOptions{})
	s.ok(err)
	_, err = everything.Get(s.ctx, client.GetOptions{})
	s.ok(err)
	if m, err := everything.Get(s.ctx, client.GetOptions{}); !errors.Is(err, client.ErrNoMessage) {
		t.Errorf("a wildcard has received a private publication: %+v, %v", m, err)
	}
}
