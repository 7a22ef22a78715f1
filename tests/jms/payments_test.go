//go:build jms && jmslab

package jms

import (
	"flag"
	"path/filepath"
	"testing"

	"github.com/troika-mq/troika/tests/rig"
)

var (
	activeKills  = flag.Int("active-kills", 100, "how often the active instance is killed under the payments service")
	serviceKills = flag.Int("service-kills", 20, "how often the payments service is killed")
)

func TestPaymentsAreBookedOnce(t *testing.T) {
	for _, manager := range []string{"narayana", "atomikos"} {
		t.Run(manager, func(t *testing.T) { bookPayments(t, manager) })
	}
}

func bookPayments(t *testing.T, manager string) {
	g := rig.Start(t, rig.Options{Ini: tolerant})
	g.MQSC(paymentQueues)
	s := newService(t)
	classPath := s.path("classes") + ":" + dist("java/troika-jms.jar") + ":" +
		dist("java/troika-jms-spring-boot-starter.jar") + ":" + labClassPath(manager)
	compile(s.path("classes"), classPath, "-Xlint:-classfile", "payments/Books.java", "payments/Service.java")
	s.createBooks(classPath)
	line := javaWith(classPath, "payments.Service",
		"--spring.config.location="+must(filepath.Abs("payments/application.properties")),
		"--troika.jms.connection-name-list="+g.ConnName(), "--troika.jms.channel="+rig.Channel,
		"--spring.datasource.xa.properties.databaseName="+s.path("books"),
		"--narayana.log-dir="+s.path("log"), "--spring.jta.atomikos.properties.log-base-dir="+s.path("log"))
	s.start(nil, line...)
	p := startPaying(t, g)

	// The kills of the service are spread evenly among those of the active instance.
	failovers, restarts, stranded := 0, 0, 0
	for failovers < *activeKills || restarts < *serviceKills {
		if failovers < *activeKills && failovers**serviceKills < (restarts+1)**activeKills {
			p.failOver()
			failovers++
			continue
		}
		p.awaitWork()
		s.kill()
		stranded += inDoubt(t, g)
		s.start(nil, line...)
		restarts++
		t.Logf("%d kills of the active, %d of the service, which have left %d branches in doubt",
			failovers, restarts, stranded)
	}
	p.audit()
	if restarts >= 10 && stranded == 0 {
		t.Error("no kill has left a branch in doubt, so recovery has not been tested")
	}
}
