package access

import (
	"cmp"
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"github.com/troika-mq/troika/internal/catalog"
	"github.com/troika-mq/troika/internal/mqsc"
	"github.com/troika-mq/troika/internal/pki"
)

// The types of channel authentication record.
const (
	blockAddress = "BLOCKADDR"
	blockUser    = "BLOCKUSER"
	peerMap      = "SSLPEERMAP"
	userMap      = "USERMAP"
	qmgrMap      = "QMGRMAP"
	addressMap   = "ADDRESSMAP"
)

// mappingOrder ranks the mapping rules of one channel profile.
var mappingOrder = map[string]int{peerMap: 3, userMap: 2, qmgrMap: 2, addressMap: 1}

// anyAdministrator stands in a USERLIST for every administrator.
const anyAdministrator = "*MQADMIN"

// A rule is a channel authentication record with its patterns read.
type rule struct {
	*catalog.Object
	profile, kind   string
	address         addressPattern
	blocked         []addressPattern // one for each item of ADDRLIST
	subject, issuer pki.Pattern
	// unreadable is set if a pattern is not valid. The rule then keeps everyone off its channels.
	unreadable error
}

func newRule(record *catalog.Object) *rule {
	r := &rule{Object: record, profile: record.Text("CHLAUTH"), kind: record.Text("TYPE")}
	note := func(attr string, err error) {
		if err != nil {
			r.unreadable = errors.Join(r.unreadable, fmt.Errorf("%s: %w", attr, err))
		}
	}
	var err error
	r.address, err = parseAddressPattern(record.Text("ADDRESS"))
	note("ADDRESS", err)
	r.subject, err = pki.ParsePattern(record.Text("SSLPEER"))
	note("SSLPEER", err)
	r.issuer, err = pki.ParsePattern(record.Text("SSLCERTI"))
	note("SSLCERTI", err)
	for _, item := range record.List("ADDRLIST") {
		pattern, err := parseAddressPattern(item)
		note("ADDRLIST", err)
		r.blocked = append(r.blocked, pattern)
	}
	return r
}

// CheckRule says why a channel authentication record could not be enforced, or returns nil.
func CheckRule(record *catalog.Object) error {
	for _, user := range append(record.List("USERLIST"), record.Text("CLNTUSER")) {
		if strings.Contains(user, "*") && (user != anyAdministrator || record.Text("TYPE") != blockUser) {
			return fmt.Errorf("the user %.80q would match nobody: a user's name cannot be generic, apart from %s in USERLIST",
				user, anyAdministrator)
		}
	}
	return newRule(record).unreadable
}

func (r *rule) warns() bool { return r.Bool("WARN") }

func (r *rule) deniesAccess() bool { return r.Text("USERSRC") == "NOACCESS" || r.unreadable != nil }

// blockedItem returns the item of ADDRLIST that matches an address, or "".
func (r *rule) blockedItem(address netip.Addr) string {
	if i := slices.IndexFunc(r.blocked, func(p addressPattern) bool { return p.matches(address) }); i >= 0 {
		return r.List("ADDRLIST")[i]
	}
	return ""
}

// maps reports whether r is a mapping rule for a partner that rules know as user.
func (r *rule) maps(partner *Partner, user string) bool {
	switch {
	case mappingOrder[r.kind] == 0 || !matchesName(r.profile, partner.Channel):
		return false
	case r.unreadable != nil:
		return true
	case !r.address.matches(partner.Address):
		return false
	case r.kind == peerMap:
		return len(partner.Subject) > 0 && r.subject.Matches(partner.Subject) && r.issuer.Matches(partner.Issuer)
	case r.kind == userMap:
		return partner.QueueManager == "" && r.Text("CLNTUSER") == user
	case r.kind == qmgrMap:
		return partner.QueueManager != "" && matchesName(r.Text("QMNAME"), partner.QueueManager)
	}
	return true
}

// compareRules is positive if a takes precedence over b.
func compareRules(a, b *rule) int {
	return cmp.Or(
		compareNames(a.profile, b.profile),
		cmp.Compare(mappingOrder[a.kind], mappingOrder[b.kind]),
		a.subject.Compare(b.subject),
		a.issuer.Compare(b.issuer),
		compareNames(a.Text("QMNAME"), b.Text("QMNAME")),
		a.address.compare(b.address),
		cmp.Compare(rank(a.deniesAccess()), rank(b.deniesAccess())),
		strings.Compare(a.Name(), b.Name()))
}

// String names the rule as SET CHLAUTH does.
func (r *rule) String() string { return mqsc.RuleName(r.Object) }
