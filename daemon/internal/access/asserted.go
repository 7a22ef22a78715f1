package access

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/troika-mq/troika/internal/mqsc"
)

// believeNames, on a mapping rule, asks only administrators for a password, and so believes the name of anyone else.
const believeNames = "CHCKCLNT(REQDADM)"

// usesAssertedName reports whether a client without a password runs under the name that it asserts. r is the
// mapping rule that applies, if any.
func usesAssertedName(mcaUser string, r *rule) bool {
	return mcaUser == "" && (r == nil || r.Text("USERSRC") != "MAP")
}

// needsProof reports whether the asserted name would give a client its identity or choose its rule, and no
// administrator has said that such names are to be believed.
func (p *policy) needsProof(mcaUser string, r *rule) bool {
	switch {
	case p.connAuth.remote < ofAdministrators:
		return false
	case r == nil:
		return mcaUser == ""
	}
	return r.GoesByName(mcaUser) && demands[r.Text("CHCKCLNT")] != ofAdministrators
}

// unprovenName refuses a client that would gain by a name which it has not proved. Under ADOPTCTX(NO), a password
// proves its own user's name, and an administrator's password proves any.
func (p *policy) unprovenName(partner *Partner, login string, r *rule) *Refusal {
	proven := login != "" && (p.connAuth.adopts || login == partner.User || p.isAdministrator(login))
	if proven || !p.needsProof(partner.MCAUser, r) {
		return nil
	}
	refusal := &Refusal{Message: msgNoPassword, Cause: fmt.Sprintf("the client says that it is %s, and has not given "+
		"that user's password; give it one, or a certificate with an SSLPEERMAP rule, since this command believes anyone "+
		"who says so", mqsc.Quote(cmp.Or(partner.User, administrators)))}
	switch {
	case !p.checksRules:
		refusal.Remedy = fmt.Sprintf("ALTER AUTHINFO(%s) AUTHTYPE(%s) CHCKCLNT(OPTIONAL), then REFRESH SECURITY "+
			"TYPE(CONNAUTH)", mqsc.Quote(p.connAuth.name), p.connAuth.kind)
	case r == nil || r.kind == addressMap:
		refusal.Remedy = fmt.Sprintf("SET CHLAUTH(%s) %s ADDRESS('%s') USERSRC(CHANNEL) %s ACTION(REPLACE)",
			mqsc.Quote(partner.Channel), matchUser(partner.User), partner.Address.Unmap().WithZone(""), believeNames)
	default:
		refusal.Remedy = mqsc.Restate(r.Object, believeNames)
	}
	return refusal
}

// matchUser returns the narrowest part of SET CHLAUTH that matches a user.
func matchUser(user string) string {
	if user == "" || strings.ContainsAny(user, "*\n") {
		return "TYPE(ADDRESSMAP)"
	}
	return fmt.Sprintf("TYPE(USERMAP) CLNTUSER(%s)", mqsc.Quote(user))
}
