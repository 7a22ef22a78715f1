package rest

import (
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/troika-mq/troika/tests/rig"
)

func messages(s *site) {
	s.MQSC("DEFINE QLOCAL(Q) DEFPSIST(YES)\nDEFINE QLOCAL('A/B')")
	correlation, properties := strings.Repeat("ab", 24), `colour;"r,\"d";string,size;3;int`
	s.do("admin", "POST", message("Q"), "<script>é</script>", "Content-Type: text/html").is(201)
	id := s.do("admin", "POST", message("Q"), "\x00\xff", "Content-Type: application/octet-stream",
		"ibm-mq-md-correlationId: "+correlation,
		"ibm-mq-md-persistence: nonPersistent", "ibm-mq-md-expiry: 9000000", "ibm-mq-md-replyTo: R@QM2",
		"ibm-mq-usr: "+properties).
		is(201).header.Get("ibm-mq-md-messageId")
	s.do("admin", "GET", message("Q")+"list", "").is(200, `"format":"MQSTR"`,
		`{"correlationId":"`+correlation+`","format":"","messageId":"`+id+`"}`)
	s.do("admin", "GET", message("Q")+"?messageId="+id, "").is(200, "\x00\xff")
	s.do("admin", "DELETE", message("Q")+"?correlationId="+correlation, "").is(200, "\x00\xff").has("Content-Type",
		"application/octet-stream").
		has("ibm-mq-md-messageId", id).has("ibm-mq-md-persistence", "nonPersistent").has("ibm-mq-md-replyTo",
		"R@QM2").has("ibm-mq-usr", properties)
	s.do("admin", "DELETE", message("Q"), "").is(200, "<script>é</script>").has("Content-Type",
		"text/plain;charset=utf-8").
		has("X-Content-Type-Options", "nosniff").has("ibm-mq-md-persistence",
		"persistent").has("ibm-mq-md-expiry", "unlimited")
	s.do("admin", "DELETE", message("Q"), "").is(204)
	s.do("admin", "GET", message("Q")+"list", "").is(200, `{"messages":[]}`)

	v3 := strings.Replace(message("A%2FB"), "v2", "v3", 1)
	id = s.do("admin", "POST", v3, "", "ibm-mq-md-correlationId: order-7", "ibm-mq-md-priority: 8").is(201).header.Get(
		"ibm-mq-md-messageId")
	s.do("admin", "DELETE", v3+"?correlationId=order-7", "").is(200).has("ibm-mq-md-correlationId", "order-7").
		has("ibm-mq-md-priority", "8").has("ibm-mq-md-messageId", "ID:"+strings.TrimPrefix(id, "ID:"))
}

func deliveryDelay(s *site) {
	s.MQSC("DEFINE QLOCAL(LATER)")
	s.do("admin", "POST", message("LATER"), "in an hour", "troika-delivery-delay: 3600000").is(201)
	s.do("admin", "POST", message("LATER"), "soon", "troika-delivery-delay: 20").is(201)
	s.do("admin", "POST", message("LATER"), "x", "troika-delivery-delay: -1").is(400, "troika-delivery-delay")
	s.do("admin", "POST", message("LATER"), "x", "troika-delivery-delay: 200", "ibm-mq-md-expiry: 100").is(400, "expire")
	s.do("admin", "DELETE", message("LATER")+"?wait=30000", "").is(200, "soon")
	s.do("admin", "DELETE", message("LATER"), "").is(204)
}

func ownCorrelationIDs(s *site) {
	s.MQSC("DEFINE QLOCAL(REPLIES)")
	path := strings.Replace(message("REPLIES"), "v2", "v3", 1)
	long := strings.Repeat("invoice-", 10)
	ids := []string{long + "1", long + "2", "d'Artagnan & co", "0f8fad5b-d9cb-469f-a165-70867728950e", "café"}
	for _, id := range ids {
		s.do("admin", "POST", path, "for "+id, "ibm-mq-md-correlationId: "+id).is(201)
	}
	s.do("admin", "GET", path+"list?correlationId="+ids[1], "").is(200, `"correlationId":"`+ids[1])
	s.do("admin", "DELETE", path+"?correlationId="+long, "").is(204)
	for _, id := range slices.Backward(ids) {
		s.do("admin", "DELETE", path+"?correlationId="+url.QueryEscape(id), "").is(200, "for "+id).has(
			"ibm-mq-md-correlationId", id)
	}
	s.do("admin", "POST", path, "x", "ibm-mq-md-correlationId: "+strings.Repeat("x", 1025)).is(400, "1024")
}

func longProperties(s *site) {
	s.MQSC("DEFINE QLOCAL(LONG)\nDEFINE SUB(LONG) TOPICSTR('long') DEST(LONG)")
	const short = `key;00ff;bytes,none;;null`
	long := `signature;"` + strings.Repeat("s", 9000) + `";string`
	for _, properties := range []string{short, short + "," + long, short + "," + long} {
		s.do("admin", "POST", "/v3/messaging/qmgr/QM1/topic/long/message", "x", "ibm-mq-usr: "+properties).is(201)
	}
	get := message("LONG")
	s.do("admin", "DELETE", get, "").is(200).has("ibm-mq-usr", short).has("troika-properties", `mqps.Top;"long";string`)
	s.do("admin", "DELETE", get, "").is(406, "properties=all")
	s.do("admin", "DELETE", get+"?properties=few", "").is(400)
	s.do("admin", "GET", get, "").is(200).has("ibm-mq-usr", short).has("troika-properties-omitted", "1").
		has("ibm-mq-md-backoutCount", "0")
	lines := s.do("admin", "DELETE", get+"?properties=all", "").is(200).header.Values("ibm-mq-usr")
	if got := strings.Join(lines, ","); got != short+","+long {
		s.t.Errorf("the properties are %.80q", got)
	}
	s.do("admin", "DELETE", get+"?properties=some", "").is(200).has("troika-properties-omitted", "1")
	s.do("admin", "DELETE", get, "").is(204)
}

func badMessages(s *site) {
	s.MQSC("DEFINE QLOCAL(SMALL) MAXDEPTH(1) MAXMSGL(200)")
	small := message("SMALL")
	for _, header := range []string{"correlationId: 12", "persistence: maybe", "expiry: 0", "priority: 10",
		"replyTo: a b"} {
		s.do("admin", "POST", small, "x", "ibm-mq-md-"+header).is(400)
	}
	s.do("admin", "POST", small, "x", "ibm-mq-usr: size;many;int").is(400)
	s.do("admin", "POST", small, "\xff").is(415)
	s.do("admin", "POST", small, strings.Repeat("x", 201)).is(413, `"reasonCode":2030`)
	s.do("admin", "POST", message("NONE"), "x").is(404, `"reasonCode":2085`)
	s.do("admin", "POST", message("SYSTEM.DEFAULT.MODEL.QUEUE"), "x").is(400)
	s.do("admin", "POST", small, "only").is(201)
	s.do("admin", "POST", small, "x").is(503, `"reasonCode":2053`)
	for _, query := range []string{"correlationID=1", "correlationId=", "messageId=zz", "wait=-1", "wait=1&wait=2",
		"correlationId=%zz"} {
		s.do("admin", "DELETE", small+"?"+query, "").is(400)
	}
	s.do("admin", "DELETE", small, "").is(200, "only")
}

func publishing(s *site) {
	topic := func(name string) string { return "/v3/messaging/qmgr/QM1/topic/" + name + "/message" }
	s.MQSC("DEFINE QLOCAL(FRUIT)\nDEFINE SUB(FRUIT) TOPICSTR('price/fruit/#') DEST(FRUIT)\nDEFINE TOPIC(PRICE) " +
		"TOPICSTR('price')")
	s.do("admin", "POST", topic("price/fruit/apple"), "3", "ibm-mq-md-persistence: persistent",
		"ibm-mq-usr: ripe;true;boolean").is(201)
	s.do("admin", "POST", topic("price/fish"), "nobody listens").is(201)
	s.do("admin", "POST", topic("price%2Ffruit%2F%2Fp%C3%AAche"), "4").is(201)
	s.do("admin", "DELETE", message("FRUIT"), "").is(200, "3").has("ibm-mq-md-persistence", "persistent").has("ibm-mq-usr",
		"ripe;true;boolean")
	s.do("admin", "DELETE", message("FRUIT"), "").is(200, "4")
	s.do("admin", "DELETE", message("FRUIT"), "").is(204)

	s.MQSC("DEFINE SUB(GAP) TOPICSTR('a//b') DEST(FRUIT)")
	s.do("admin", "POST", topic("a//b"), "an empty level").is(201)
	s.do("admin", "DELETE", message("FRUIT"), "").is(200, "an empty level")

	s.do("admin", "POST", topic("%FF"), "x").is(400)
	s.do("admin", "POST", "/v3/messaging/qmgr/QM1/topic/price", "x").is(404)
	s.do("admin", "GET", topic("price"), "").is(405)
	s.addUser("grocer")
	s.MQSC("SET AUTHREC OBJTYPE(QMGR) PRINCIPAL('grocer') AUTHADD(CONNECT)\nSET AUTHREC PROFILE(PRICE) OBJTYPE(TOPIC) " +
		"PRINCIPAL('grocer') AUTHADD(PUB)")
	s.do("grocer", "POST", topic("price/fish"), "5").is(201)
	s.do("grocer", "POST", topic("wages"), "6").is(403, `"reasonCode":2035`)
}

func (s *site) awaitStatus(queue, field string) {
	s.t.Helper()
	rig.Eventually(s.t, queue+" has "+field,
		func() bool { return strings.Contains(s.MQSC("DISPLAY QSTATUS("+queue+")"), field) })
}

func waiting(s *site) {
	s.MQSC("DEFINE QLOCAL(WAIT)")
	s.do("admin", "DELETE", message("WAIT")+"?wait=1", "").is(204)
	got := make(chan answer)
	go func() {
		a, _ := s.send("admin", "DELETE", message("WAIT")+"?wait=100000", "")
		got <- a
	}()
	s.awaitStatus("WAIT", "IPPROCS(1)")
	s.do("admin", "POST", message("WAIT"), "at last").is(201)
	(<-got).is(200, "at last")
}

// The message is larger than the sockets' buffers, so the server sees that it was not read.
func abandonedGet(s *site) {
	s.MQSC("ALTER QMGR MAXMSGL(104857600)\nDEFINE QLOCAL(LARGE) MAXMSGL(104857600)")
	defer s.MQSC("ALTER QMGR MAXMSGL(4194304)")
	body := strings.Repeat("x", 48<<20)
	s.do("admin", "POST", message("LARGE"), body).is(201)
	request, _ := http.NewRequestWithContext(s.t.Context(), "DELETE", s.base+message("LARGE"), nil)
	request.SetBasicAuth("admin", password)
	request.Header.Set(csrf, "")
	response, err := http.DefaultClient.Do(request)
	if err != nil || response.StatusCode != 200 {
		s.t.Fatal(response, err)
	}
	response.Body.Close()
	s.awaitStatus("LARGE", "IPPROCS(0)")
	if a := s.do("admin", "DELETE", message("LARGE"), ""); a.body != body {
		s.t.Fatalf("got status %d and %d bytes", a.status, len(a.body))
	}
}

// onActive repeats a request that did nothing, following each pointer to the active instance.
func (s *site) onActive(method, path, body string) (a answer) {
	s.t.Helper()
	rig.Eventually(s.t, "the active instance answers", func() bool {
		if a = s.do("admin", method, path, body); a.header.Get("Location") != "" {
			s.base = strings.TrimSuffix(a.header.Get("Location"), path)
		}
		return a.status != http.StatusServiceUnavailable
	})
	return a
}

func TestFailover(t *testing.T) {
	t.Parallel()
	// Nothing here waits for the timeout, and a long one keeps a slow machine from holding elections.
	s := start(t, rig.Options{Ini: "NativeHALocalInstance:\n   HeartbeatTimeout=10000\n"})
	s.MQSC("DEFINE QLOCAL(Q) DEFPSIST(YES)")
	instances := s.Settled()
	s.base = instances[1].WebURL() + "/ibmmq/rest"
	rig.Eventually(t, "a replica points to the active", func() bool {
		return s.do("admin", "POST", message("Q"), "refused").is(503).header.Get("Location") == instances[0].WebURL()+
			"/ibmmq/rest"+message("Q")
	})
	for n := range 4 {
		s.onActive("POST", message("Q"), fmt.Sprint("payment ", n)).is(201)
	}
	s.onActive("DELETE", message("Q"), "").is(200, "payment 0")
	instances[0].Kill()
	s.Active()
	s.base = instances[2].WebURL() + "/ibmmq/rest"
	for n := 1; n < 4; n++ {
		s.onActive("DELETE", message("Q"), "").is(200, fmt.Sprint("payment ", n))
	}
	s.onActive("DELETE", message("Q"), "").is(204)
	s.onActive("GET", "/v2/admin/qmgr?ha=*", "").is(200, `"type":"native"`)
}
