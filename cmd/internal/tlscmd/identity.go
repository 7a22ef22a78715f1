package tlscmd

import (
	"cmp"
	"crypto/x509"
	"strings"

	"github.com/troika-mq/troika/cmd/internal/cli"
	"github.com/troika-mq/troika/internal/config"
	"github.com/troika-mq/troika/internal/layout"
	"github.com/troika-mq/troika/internal/pki"
)

const identityUsage = "(--qmgr QMGR [--instance NAME] [--host HOSTS] | --client NAME) [--subject NAME] " +
	"[--label LABEL] [--rsa]"

// An identity is the flags that say whom a new certificate is for.
type identity struct {
	qmgr, instance, client, subject, label string
	hosts                                  []string
	rsa                                    *bool
}

func identityFlags(call *cli.Call) *identity {
	id := &identity{rsa: rsaFlag(call)}
	call.Flags.StringVar(&id.qmgr, "qmgr", "", "it is for the queue manager `QMGR`")
	call.Flags.StringVar(&id.instance, "instance", "", "and for its Native HA instance `NAME`")
	call.Flags.Func("host", "it names these `HOSTS`, separated by commas, for clients that check them",
		func(list string) error {
			id.hosts = append(id.hosts, splitHosts(list)...)
			return nil
		})
	call.Flags.StringVar(&id.client, "client", "", "it is for the client `NAME`")
	call.Flags.StringVar(&id.subject, "subject", "",
		"its distinguished `NAME`, by default CN=INSTANCE,OU=QMGR or CN=QMGR or CN=CLIENT")
	call.Flags.StringVar(&id.label, "label", "",
		"its `LABEL`, by default ibmwebspheremq and the queue manager's or client's name in lower case")
	return id
}

func splitHosts(list string) []string {
	return strings.FieldsFunc(list, func(c rune) bool { return c == ',' || c == ' ' })
}

// named reports whether any flag describes the certificate.
func (id *identity) named() bool {
	return id.qmgr+id.instance+id.client+id.subject != "" || len(id.hosts) > 0
}

// template returns what the flags describe, and fills in the label.
func (id *identity) template(call *cli.Call) (t *x509.Certificate, err error) {
	switch {
	case (id.qmgr == "") == (id.client == ""):
		return nil, call.Usagef("give either --qmgr or --client")
	case id.client != "" && (id.instance != "" || len(id.hosts) > 0):
		return nil, call.Usagef("--instance and --host go with --qmgr")
	case id.client != "":
		t = pki.ClientTemplate(id.client)
	default:
		t, err = pki.QueueManagerTemplate(id.qmgr, id.instance, id.hosts), id.checkNames()
	}
	id.label = cmp.Or(id.label, pki.DefaultLabel(id.qmgr+id.client))
	if err = cmp.Or(err, pki.CheckLabel(id.label)); err != nil {
		return nil, call.Usagef("%v", err)
	}
	for _, host := range t.DNSNames {
		if strings.Trim(strings.ToLower(host), "abcdefghijklmnopqrstuvwxyz0123456789.-_*") != "" {
			return nil, call.Usagef("%.80q is not a host's name or IP address: leave out any port", host)
		}
	}
	if id.subject != "" {
		name, err := pki.ParseName(id.subject)
		if err != nil {
			return nil, call.Usagef("--subject: %v", err)
		}
		t.Subject = name.PKIX()
	}
	return t, nil
}

func (id *identity) checkNames() error {
	if id.instance == "" {
		return layout.CheckName(id.qmgr)
	}
	return cmp.Or(layout.CheckName(id.qmgr), config.CheckInstanceName(id.instance))
}
