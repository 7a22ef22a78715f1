package access

import (
	"errors"
	"fmt"
	"time"

	"github.com/troika-mq/troika/daemon/internal/access/ldap"
	"github.com/troika-mq/troika/internal/catalog"
	"github.com/troika-mq/troika/internal/mqsc"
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
	ldap          *ldap.Settings // nil for IDPWOS
	// unusable is set if CONNAUTH names nothing that can be checked. No remote client is then admitted.
	unusable error
}

// noConnAuth is CONNAUTH(' '). Its other settings count where a channel's rule asks for a password.
var noConnAuth = connAuth{adopts: true, failDelay: time.Second}

// CheckConnAuth says why CONNAUTH cannot name an AUTHINFO object, which is nil if there is none.
func CheckConnAuth(name string, authInfo *catalog.Object) error {
	return newConnAuth(name, authInfo).unusable
}

func newConnAuth(name string, authInfo *catalog.Object) connAuth {
	if name == "" {
		return noConnAuth
	}
	directory, err := readDirectory(authInfo)
	if err != nil {
		return connAuth{name: name, local: ifGiven, adopts: true, failDelay: time.Second,
			unusable: fmt.Errorf("CONNAUTH cannot use AUTHINFO(%s): %w", name, err)}
	}
	return connAuth{
		name: name, kind: authInfo.Type(), ldap: directory,
		remote: demands[authInfo.Text("CHCKCLNT")], local: demands[authInfo.Text("CHCKLOCL")],
		adopts: authInfo.Bool("ADOPTCTX"), failDelay: time.Duration(authInfo.Int("FAILDLAY")) * time.Second,
	}
}

// readDirectory returns nil for the users of "troika user".
func readDirectory(authInfo *catalog.Object) (*ldap.Settings, error) {
	switch {
	case authInfo == nil:
		return nil, errors.New("it is not defined")
	case authInfo.Type() == catalog.IDPWLDAP:
		return ldap.ReadSettings(authInfo)
	case authInfo.Type() != catalog.IDPWOS:
		return nil, fmt.Errorf("its type is %s, and not IDPWOS or IDPWLDAP", authInfo.Type())
	case authInfo.Text("AUTHENMD") == "PAM":
		return nil, errors.New(mqsc.NoPAM)
	}
	return nil, nil
}
