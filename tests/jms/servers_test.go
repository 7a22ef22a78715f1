//go:build jms && jmslab

package jms

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/troika-mq/troika/client"
	"github.com/troika-mq/troika/tests/rig"
	"github.com/troika-mq/troika/tests/rig/wait"
	"github.com/troika-mq/troika/tools/localgroup"
)

var serverFailovers = flag.Int("server-failovers", 6, "how often the active instance is killed under a server")

const (
	serverOptions = "-Xmx512m -XX:TieredStopAtLevel=1 -XX:+UseSerialGC"
	appPassword   = "all-for-one-1625"
)

// manual returns the XML of the adapter's page, for a queue manager of the test's.
func manual(connName string) (liberty string, wildFly *strings.Replacer) {
	page := strings.NewReplacer("athos(1414),porthos(1414),aramis(1414)", connName, "/usr/share/java", dist("java")).
		Replace(string(must(os.ReadFile("../../docs/develop/jms-adapter.md"))))
	blocks := regexp.MustCompile("(?s)```xml\n(.*?)```").FindAllStringSubmatch(page, -1)
	return blocks[0][1],
		strings.NewReplacer("<!-- MANUAL -->", blocks[1][1], "<!-- MDB -->", blocks[2][1], "<!-- API -->", blocks[3][1])
}

func (s *service) write(name, text string) {
	check(s.t, os.MkdirAll(filepath.Dir(s.path(name)), 0o700))
	check(s.t, os.WriteFile(s.path(name), []byte(text), 0o600))
}

func read(path string) string { return string(must(os.ReadFile(path))) }

// packBeans makes deployments/payments.jar of some sources, and of what else is in classes/.
func (s *service) packBeans(sources ...string) {
	compile(s.path("classes"), labClassPath("servers"), sources...)
	check(s.t, os.MkdirAll(s.path("deployments"), 0o700))
	run(s.t, "jar", "-cf", s.path("deployments/payments.jar"), "-C", s.path("classes"), ".")
}

func (s *service) startServer(env []string, line ...string) {
	s.start(append(env, "SERVICE_DIR="+s.dir, "APP_PASSWORD="+appPassword), line...)
}

func (s *service) startLiberty(configuration string) {
	s.write("servers/defaultServer/server.xml", configuration)
	s.startServer([]string{"WLP_USER_DIR=" + s.dir, "JVM_ARGS=" + serverOptions}, dist("jms-lab/wlp/bin/server"), "run")
}

func (s *service) startWildFly(connName string) {
	home := must(filepath.Glob(dist("jms-lab/wildfly-*")))[0]
	_, settings := manual(connName)
	s.write("configuration/standalone.xml", settings.Replace(read("servers/standalone.xml")))
	s.write("configuration/logging.properties", read(home+"/standalone/configuration/logging.properties"))
	s.write("deployments/troika-ra.rar", read(dist("java/troika-ra.rar")))
	s.startServer([]string{"JBOSS_MODULEPATH=" + home + "/modules:" + s.path("modules"), "JBOSS_BASE_DIR=" + s.dir,
		"JAVA_OPTS=" + serverOptions + " -DRecoveryEnvironmentBean.periodicRecoveryPeriod=3" +
			" -DRecoveryEnvironmentBean.recoveryBackoffPeriod=1"}, home+"/bin/standalone.sh")
}

func TestAnXABeanInLiberty(t *testing.T) {
	bookInServer(t, func(s *service, connName string) {
		adapter, _ := manual(connName)
		s.startLiberty(strings.Replace(read("servers/server.xml"), "<!-- MANUAL -->", adapter, 1))
	})
}

func TestAnXABeanInWildFly(t *testing.T) { bookInServer(t, (*service).startWildFly) }

func bookInServer(t *testing.T, start func(s *service, connName string)) {
	g := rig.Start(t, rig.Options{Ini: tolerant})
	g.Active().Run(appPassword+"\n", "user", "add", g.Name, "app")
	g.MQSC(paymentQueues + `DEFINE QLOCAL(POISON)
		ALTER QLOCAL(PAYMENTS) BOTHRESH(5) BOQNAME(POISON)
		SET AUTHREC OBJTYPE(QMGR) PRINCIPAL('app') AUTHADD(CONNECT,INQ)
		SET AUTHREC OBJTYPE(QUEUE) PROFILE('**') PRINCIPAL('app') AUTHADD(PUT,GET,INQ)`)
	s := newService(t)
	s.packBeans("payments/Books.java", "servers/Cashier.java")
	s.createBooks(s.path("classes") + ":" + labClassPath("servers"))
	s.write("modules/derby/main/module.xml", read("servers/module.xml"))
	for _, library := range filepath.SplitList(labClassPath("servers")) {
		if name, _, _ := strings.Cut(filepath.Base(library), "-"); strings.HasPrefix(name, "derby") {
			s.write("modules/derby/main/"+name+".jar", read(library))
		}
	}
	start(s, g.ConnName())

	// Its bookings and receipts are rolled back, or the audit would find them. The queue is otherwise empty, so the
	// transaction that moves it aside calls no bean.
	must(connect(t, g).Put1(t.Context(), "PAYMENTS", "", &client.Message{Format: "MQSTR", Body: []byte("poison")},
		client.PutOptions{}))
	_, err := open(t, connect(t, g), "POISON").Get(t.Context(), client.GetOptions{Wait: labPatience})
	check(t, err)
	g.MQSC("ALTER QLOCAL(PAYMENTS) BOTHRESH(0)")

	p := startPaying(t, g)
	for range *serverFailovers {
		p.failOver()
	}
	s.killInDoubt(p)
	start(s, g.ConnName())
	p.audit()
}

// killInDoubt kills the service at a moment when it has prepared branches.
func (s *service) killInDoubt(p *payer) {
	stranded := 0
	wait.Within(s.t, labPatience, "a branch is in doubt", func() bool {
		p.awaitWork()
		s.signal(syscall.SIGSTOP)
		if stranded = inDoubt(s.t, p.g); stranded == 0 {
			s.signal(syscall.SIGCONT)
		}
		return stranded > 0
	})
	s.kill()
	s.t.Logf("the server has been killed with %d branches in doubt", stranded)
}

func TestBalancedBeansInLibertyEvenOutAndOthersStay(t *testing.T) {
	u := rig.CreateUniform(t, rig.UniformOptions{Options: rig.Options{Single: true}, Members: 2,
		MQSC: "DEFINE QLOCAL(Q) DEFPSIST(YES) REPLACE\n"})
	u.Members[0].Start()
	table := tableOfMembers(t, u.Members...)
	configuration, _ := manual(u.Members[0].ConnName())
	configuration, _, _ = strings.Cut(configuration, "<jmsConnectionFactory")
	configuration += `<jmsQueue id="Q"><properties.troika baseQueueName="Q"/></jmsQueue>`
	beans := ""
	for i, app := range []string{"Movers", "Movers", "Movers", "Movers", "Stayers", "Stayers"} {
		beans += fmt.Sprintf(`<message-driven><ejb-name>B%d</ejb-name><ejb-class>payments.Sink</ejb-class>
			<messaging-type>jakarta.jms.MessageListener</messaging-type></message-driven>`, i)
		configuration += fmt.Sprintf(`<jmsActivationSpec id="payments/B%d"><properties.troika ccdtURL="%s"
			queueManager="*%s" applicationName="%s" dynamicallyBalanced="%t" maxPoolDepth="2"/></jmsActivationSpec>`,
			i, table, localgroup.ClusterName, app, app == "Movers")
	}
	beans = strings.ReplaceAll(beans, "</message-driven>", `<activation-config><activation-config-property>
		<activation-config-property-name>destination</activation-config-property-name>
		<activation-config-property-value>Q</activation-config-property-value>
		</activation-config-property></activation-config></message-driven>`)
	s := newService(t)
	s.write("classes/META-INF/ejb-jar.xml", `<ejb-jar xmlns="https://jakarta.ee/xml/ns/jakartaee" version="4.0">
		<enterprise-beans>`+beans+`</enterprise-beans></ejb-jar>`)
	s.packBeans("servers/Sink.java")
	s.startLiberty(`<server>` + configuration + `<ejbApplication location="` + s.path("deployments/payments.jar") +
		`"/></server>`)
	wait.Within(t, labPatience, "all the beans have started", func() bool {
		status, _ := u.Members[0].Display(t.Context(), "DISPLAY QSTATUS(Q) IPPROCS")
		return strings.Contains(status, "IPPROCS(12)")
	})
	u.Spread("Movers", 4, 0)

	u.Members[1].Start()
	u.Spread("Movers", 2, 2)
	u.Spread("Stayers", 2, 0)
	for _, member := range u.Members {
		must(open(t, connect(t, member), "Q").Put(t.Context(), &client.Message{}, client.PutOptions{}))
		rig.Eventually(t, "a bean has had the message on "+member.Name, func() bool {
			return strings.Contains(member.MQSC("DISPLAY QLOCAL(Q) CURDEPTH"), "CURDEPTH(0)")
		})
	}
	u.Members[0].MQSC(suspend)
	u.Spread("Movers", 0, 4)
	u.Spread("Stayers", 2, 0)
}
