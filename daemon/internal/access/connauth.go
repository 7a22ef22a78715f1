package access

import (
	"fmt"
	"time"

	"github.com/troika-mq/troika/internal/catalog"
)

// A demand is a value of CHCKCLNT or CHCKLOCL, from the weakest up.
type demand int

const (
	ignored demand = iota
	ifGiven
	ofAdministrators
	ofEveryone
)

var demands = map[string]demand{"OPTIONAL": ifGiven, "REQDADM": ofAdministrators, "REQUIRED": ofEveryone}

// A connAuth is the AUTHINFO object that CONNAUTH names, as it was when it was taken up.
type connAuth struct {
	name          string
	kind          catalog.Type
	remote, local demand
	adopts        bool
	failDelay     time.Duration
	// unusable is set if CONNAUTH names nothing that can be checked. No remote client is then admitted.
	unusable error
}

// noConnAuth is CONNAUTH(' '). Its other settings count where a channel's rule asks for a password.
var noConnAuth = connAuth{adopts: true, failDelay: time.Second}

// CheckConnAuth says why CONNAUTH cannot name an AUTHINFO object, which is nil if there is none.
func CheckConnAuth(name string, authInfo *catalog.Object) error {
	switch {
	case authInfo == nil:
		return fmt.Errorf("CONNAUTH names AUTHINFO(%s), which is not defined", name)
	case authInfo.Type() != catalog.IDPWOS:
		return fmt.Errorf("CONNAUTH names AUTHINFO(%s) of type %s, and Troika uses no LDAP server: "+
			"name one of type IDPWOS, which means the users of \"troika user\"", name, authInfo.Type())
	}
	return nil
}

func newConnAuth(name string, authInfo *catalog.Object) connAuth {
	if name == "" {
		return noConnAuth
	}
	if err := CheckConnAuth(name, authInfo); err != nil {
		return connAuth{name: name, local: ifGiven, adopts: true, failDelay: time.Second, unusable: err}
	}
	return connAuth{
		name: name, kind: authInfo.Type(),
		remote: demands[authInfo.Text("CHCKCLNT")], local: demands[authInfo.Text("CHCKLOCL")],
		adopts: authInfo.Bool("ADOPTCTX"), failDelay: time.Duration(authInfo.Int("FAILDLAY")) * time.Second,
	}
}
