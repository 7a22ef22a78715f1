package rest

import (
	"testing"

	"github.com/troika-mq/troika/client"
	"github.com/troika-mq/troika/tests/rig"
)

func TestAGetSaysThatAMessageMayHaveBeenSeenBeforeACrash(t *testing.T) {
	s := start(t, rig.Options{Single: true})
	s.MQSC("DEFINE QLOCAL(Q) DEFPSIST(YES)")
	for _, body := range []string{"seen", "unseen"} {
		s.do("admin", "POST", message("Q"), body).is(201)
	}
	conn, err := client.Connect(t.Context(), s.Name, client.Options{ConnName: s.ConnName(), Channel: rig.Channel})
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	q, err := conn.Open(t.Context(), "Q", client.OpenOptions{Input: true})
	if err == nil {
		_, err = q.Get(t.Context(), client.GetOptions{Syncpoint: true})
	}
	if err != nil {
		t.Fatal(err)
	}
	active := s.Active()
	active.Kill()
	active.Start()
	s.Active()
	s.do("admin", "DELETE", message("Q"), "").is(200, "seen").has("ibm-mq-md-backoutCount", "1")
	s.do("admin", "DELETE", message("Q"), "").is(200, "unseen").has("ibm-mq-md-backoutCount", "0")
}
