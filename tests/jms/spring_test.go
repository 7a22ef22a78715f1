//go:build jms

package jms

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/troika-mq/troika/internal/version"
	"github.com/troika-mq/troika/tests/rig"
)

// The application has the properties of IBM's starter, and Spring's defaults. This installs the artifacts in
// the user's Maven repository.
func TestASpringBootApplicationNeedsOnlyTheStarter(t *testing.T) {
	dir := t.TempDir()
	list := filepath.Join(dir, "classpath")
	prepare("mvn", "-q", "-B", "-f", "../../jms", "-Dmaven.test.skip", "-pl", "spring-boot-starter", "-am", "install")
	prepare("mvn", "-q", "-B", "-f", "spring", "-Dtroika.version="+version.Number, "dependency:build-classpath",
		"-Dmdep.outputFile="+list)
	classPath := dir + ":" + string(must(os.ReadFile(list)))
	compile(dir, classPath, "-Xlint:-classfile", "spring/Shop.java")

	g := rig.Start(t, rig.Options{Single: true})
	g.MQSC("DEFINE QLOCAL(BACKOUT)\nDEFINE QLOCAL(ORDERS) BOTHRESH(3) BOQNAME(BACKOUT)")
	equal(t, "6 roubles, and oats set aside", run(t, javaWith(classPath, "shop.Shop",
		"--ibm.mq.queueManager="+g.Name, "--ibm.mq.channel="+rig.Channel, "--ibm.mq.connName="+g.ConnName(),
		"--spring.main.banner-mode=off", "--logging.level.root=off")...))
}
