package version

import (
	"os"
	"path/filepath"
	"regexp"
	"testing"
)

func TestTheMavenArtifactsHaveThisRelease(t *testing.T) {
	modules, _ := filepath.Glob("../../jms/*/pom.xml")
	stated := regexp.MustCompile(`(?:troika-parent</artifactId>\s*<version>|troikamq., version )([\d.]*)`)
	for _, name := range append(modules, "../../jms/pom.xml", "../../docs/develop/jms.md") {
		text, err := os.ReadFile(name)
		if found := stated.FindSubmatch(text); err != nil || found == nil || string(found[1]) != Number {
			t.Errorf("%s does not give the version %s: %v", name, Number, err)
		}
	}
}
