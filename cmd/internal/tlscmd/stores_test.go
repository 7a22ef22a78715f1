//go:build openssl

package tlscmd

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/troika-mq/troika/internal/pki"
)

// inWorkshop moves to a directory that has an authority, ca, and a certificate from it, app.
func inWorkshop(t *testing.T) (shell func(line string)) {
	t.Chdir(t.TempDir())
	t.Setenv("MQKEYRPWD", "sesame")
	shell = func(line string) {
		t.Helper()
		words := strings.Fields(line)
		if output, err := exec.Command(words[0], words[1:]...).CombinedOutput(); err != nil {
			t.Fatalf("%s: %v\n%s", line, err, output)
		}
	}
	const request = "openssl req -x509 -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256 -days 400 "
	shell(request + "-subj /CN=Root -keyout ca.key -out ca.crt")
	shell(request +
		"-subj /CN=app -keyout app.key -out app.crt -CA ca.crt -CAkey ca.key -addext basicConstraints=CA:FALSE")
	return shell
}

func TestFilesFromOpenSSL(t *testing.T) {
	shell := inWorkshop(t)
	const export = "openssl pkcs12 -export -passout pass:sesame "
	for _, flags := range []string{
		"", "-legacy", "-nomac", "-keypbe NONE -certpbe NONE", "-macalg sha512 -keypbe AES-128-CBC -certpbe DES-EDE3-CBC",
		"-legacy -keypbe PBE-SHA1-2DES -certpbe PBE-SHA1-RC2-128 -nomaciter", "-LMK -CSP provider -keyex",
	} {
		shell(export + "-in app.crt -inkey app.key -certfile ca.crt -name mine -out app.p12 " + flags)
		run(t, "show app.p12", "", 0, "personal    CN=app\n    label     mine")
		run(t, "show app.p12", "", 0, "trusted     CN=Root")
	}
	shell(export + "-nokeys -in ca.crt -out trust.p12")
	run(t, "show trust.p12", "", 0, "trusted     CN=Root")

	shell("openssl pkcs12 -in app.p12 -passin pass:sesame -passout pass:sesame -out encrypted.txt")
	shell("openssl ec -in app.key -aes256 -passout pass:sesame -out traditional.key")
	shell("openssl pkcs8 -topk8 -in app.key -passout pass:sesame -outform DER -out key.der")
	shell("openssl crl2pkcs7 -nocrl -certfile app.crt -certfile ca.crt -out text.p7b")
	shell("openssl crl2pkcs7 -nocrl -certfile ca.crt -certfile app.crt -outform DER -out binary.p7b")
	shell("openssl cms -sign -stream -nodetach -binary -in key.der -signer app.crt -inkey app.key -certfile ca.crt " +
		"-outform DER -out streamed.p7b")
	shell("openssl x509 -in ca.crt -addtrust serverAuth -out trusted.crt")
	for i, files := range []string{
		"encrypted.txt", "traditional.key text.p7b", "key.der binary.p7b", "app.key streamed.p7b",
		"app.key app.crt trusted.crt",
	} {
		stem := strings.Repeat("r", i+1)
		run(t, "import "+stem+" "+files, "", 0, "personal    CN=app")
		run(t, "show "+stem, "", 0, "trusted     CN=Root")
	}
	t.Setenv("MQKEYRPWD", "other")
	for _, file := range []string{"encrypted.txt", "traditional.key", "key.der", "trust.p12"} {
		run(t, "import wrong "+file, "", 1, "the password is missing or wrong")
	}
}

func TestFilesFromKeytool(t *testing.T) {
	shell := inWorkshop(t)
	const store = " -keystore key.p12 -storepass sesame"
	shell("keytool -genkeypair -keyalg EC -alias one -dname CN=one -validity 400" + store)
	shell("keytool -genkeypair -keyalg RSA -alias two -dname CN=two -validity 400" + store)
	shell("keytool -importcert -noprompt -alias peer -file app.crt" + store)
	shell("keytool -importkeystore -srckeystore key.p12 -srcstorepass sesame -destkeystore key.jks -deststoretype jks " +
		"-deststorepass sesame")
	shell("keytool -genseckey -keyalg AES -keysize 128 -alias secret" + store)
	for _, file := range []string{"key.p12", "key.jks"} {
		stem := "from" + file[len("key."):]
		run(t, "import "+stem+" "+file, "", 0, "trusted     CN=app")
		for _, r := range []*pki.Repository{must(pki.Open(file, "sesame")), must(pki.Open(stem, ""))} {
			for _, label := range []string{"one", "two"} {
				if name := must(r.Find(label, "")).Certificate.Subject.CommonName; name != label {
					t.Errorf("%s has %s under the label %s", r.Path, name, label)
				}
			}
		}
	}
	t.Setenv("MQKEYRPWD", "other")
	run(t, "show key.jks", "", 1, "the password is missing or wrong")
}
