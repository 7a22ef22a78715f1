package catalog

import "github.com/troika-mq/troika/internal/pki"

func (a Attr) checked(check func(string) error) Attr { a.check = check; return a.works() }

func checkCipherSpec(name string) error {
	_, err := pki.ParseCipherSpec(name)
	return err
}

func checkPeerName(pattern string) error { return pki.CheckPattern(pattern) }

// Flaw says why a working attribute cannot have a value, or returns nil.
func (a *Attr) Flaw(v Value) error {
	if a.check == nil || v.Text() == "" {
		return nil
	}
	return a.check(v.Text())
}
