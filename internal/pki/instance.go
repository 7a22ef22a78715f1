package pki

import (
	"crypto/x509"
	"fmt"
	"net/url"
	"slices"
	"strings"
)

// instanceURI names an instance among a certificate's alternative names.
func instanceURI(queueManager, instance string) *url.URL {
	name := url.QueryEscape(queueManager) + ":" + url.QueryEscape(instance)
	return &url.URL{Scheme: "urn", Opaque: "troika:instance:" + name}
}

// namesInstance goes by the alternative names if any of them names an instance, and otherwise by the
// subject. Both are needed, because some authorities drop alternative names and others dictate subjects.
func namesInstance(c *x509.Certificate, queueManager, instance string) bool {
	if named := Instances(c); len(named) > 0 {
		return slices.Contains(named, instanceURI(queueManager, instance).String())
	}
	return c.Subject.CommonName == instance && slices.Contains(c.Subject.OrganizationalUnit, queueManager)
}

// Instances returns the alternative names by which a certificate is bound to instances.
func Instances(c *x509.Certificate) (names []string) {
	const prefix = "urn:troika:instance:"
	for _, uri := range c.URIs {
		if name := uri.String(); strings.HasPrefix(name, prefix) {
			names = append(names, name)
		}
	}
	return names
}

// VerifyInstance checks that a chain is that of one instance of a queue manager. An instance both
// dials and answers, so its certificate must be good for both.
func (c *Credential) VerifyInstance(chain []*x509.Certificate, queueManager, instance string) error {
	for _, role := range []Role{Server, Client} {
		if err := c.Verify(chain, role); err != nil {
			return err
		}
	}
	if !namesInstance(chain[0], queueManager, instance) {
		return fmt.Errorf("%s is not that of instance %.48q of queue manager %.48q: "+
			"give each instance its own, from troika-tls issue --qmgr --instance",
			describe(chain[0]), instance, queueManager)
	}
	return nil
}
