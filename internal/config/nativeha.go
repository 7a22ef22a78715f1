package config

import (
	"cmp"
	"fmt"
	"net"
	"net/netip"
	"strconv"
	"strings"
	"time"
)

const (
	// GroupSize is the number of instances in a Native HA group.
	GroupSize = 3

	defaultReplicationPort = 9414
	maxInstanceName        = 48
)

var (
	heartbeatInterval = bound{"HeartbeatInterval", 500, 60_000}
	heartbeatTimeout  = bound{"HeartbeatTimeout", 500, 120_000}
)

// NativeHA describes an instance's group.
type NativeHA struct {
	// Local is the member that this qm.ini belongs to, and NameAt is where it says so.
	Local   Member
	NameAt  Position
	Members []Member
	// LocalAddress is where to listen for peers as host:port, or empty for Local's address.
	LocalAddress string
	// HeartbeatTimeout is zero when the file leaves it to the product.
	HeartbeatTimeout time.Duration
	// TLS is nil for replication in plain text.
	TLS *TLS
	// NullCipher says that plain text was asked for. AllowPlainText lets an instance with TLS work with peers without.
	NullCipher, AllowPlainText bool
}

// A Member is one NativeHAInstance stanza. Its Position is that of its ReplicationAddress.
type Member struct {
	Position
	Name string
	// Address is host:port.
	Address string
}

// NewAddress parses another address for the member. Without a port, it keeps the present one.
func (m Member) NewAddress(text string) (string, error) { return ParseAddress(text, m.port()) }

func (m Member) port() int {
	_, digits, _ := net.SplitHostPort(m.Address) // ParseAddress has made it.
	port, _ := strconv.Atoi(digits)
	return port
}

// CheckInstanceName says why name cannot be the name of an instance, or returns nil.
func CheckInstanceName(name string) error {
	if name == "" || len(name) > maxInstanceName || !madeOf(name, "./-_%") {
		return fmt.Errorf("%.80q is not a valid instance name: use 1 to %d of A-Z a-z 0-9 . / - _ %%", name, maxInstanceName)
	}
	return nil
}

func (f *iniFile) nativeHA() (*NativeHA, error) {
	local, stanzas := f.merged(localStanza), f.all(memberStanza)
	name, named := local.get("Name")
	switch {
	case !named && len(stanzas) == 0:
		return nil, nil
	case !named:
		return nil, stanzas[0].Errorf(
			"nothing says which instance this is: create the queue manager with crtmqm -lr INSTANCE, "+
				"which writes the Name in %s, or remove the %s stanzas", localStanza, memberStanza)
	}
	group := &NativeHA{NameAt: name.Position}
	var names []string
	for _, s := range stanzas {
		member, err := readMember(s, group.Members)
		if err != nil {
			return nil, err
		}
		if member.Name == name.value {
			group.Local = member
		}
		group.Members, names = append(group.Members, member), append(names, member.Name)
	}
	if err := checkSize(stanzas, name); err != nil {
		return nil, err
	}
	if group.Local.Name == "" {
		return nil, name.Errorf(
			"instance %.80q is not among the %s stanzas (%s): one of them must have that Name, in the same case",
			name.value, memberStanza, strings.Join(names, ", "))
	}
	if err := group.readHeartbeat(local); err != nil {
		return nil, err
	}
	if err := group.readLocalAddress(local); err != nil {
		return nil, err
	}
	return group, group.readProtection(local)
}

func checkSize(stanzas []stanza, name setting) error {
	const remedy = "give each of the three, this one included, a " + memberStanza +
		" stanza with Name and ReplicationAddress"
	switch n := len(stanzas); {
	case n == 0:
		return name.Errorf("instance %.80q has no group, and Native HA needs three instances: %s", name.value, remedy)
	case n < GroupSize:
		return stanzas[n-1].Errorf("the group has only %d of the three instances that Native HA needs: %s", n, remedy)
	case n > GroupSize:
		return stanzas[GroupSize].Errorf(
			"the group has %d instances, and Native HA needs exactly three: remove the extra %s stanzas", n, memberStanza)
	}
	return nil
}

func readMember(s stanza, earlier []Member) (Member, error) {
	name, address, err := memberSettings(s)
	if err != nil {
		return Member{}, err
	}
	if err := CheckInstanceName(name.value); err != nil {
		return Member{}, name.Errorf("%v", err)
	}
	member := Member{Position: address.Position, Name: name.value}
	if member.Address, err = ParseAddress(address.value, defaultReplicationPort); err != nil {
		return Member{}, address.Errorf("ReplicationAddress %v", err)
	}
	for _, other := range earlier {
		if other.Name == member.Name {
			return Member{}, name.Errorf("instance %q is listed twice: give each instance one %s stanza and its own name",
				name.value, memberStanza)
		}
		if canonical(other.Address) == canonical(member.Address) {
			return Member{}, address.Errorf(
				"instances %q and %q (line %d) have the same ReplicationAddress %s: give each its own host or port",
				member.Name, other.Name, other.Line, address.value)
		}
	}
	return member, nil
}

func memberSettings(s stanza) (name, address setting, err error) {
	name, hasName := s.get("Name")
	address, hasAddress := s.get("ReplicationAddress")
	for _, set := range s.settings {
		if strings.EqualFold(set.key, "Name") && set.value != name.value {
			return name, address, name.Errorf(
				"this stanza has a Name already (line %d): start each instance with its own \"%s:\" line", set.Line, memberStanza)
		}
	}
	switch {
	case !hasName:
		err = s.Errorf("this %s has no Name: add Name=INSTANCE", memberStanza)
	case !hasAddress:
		err = s.Errorf("instance %.80q has no ReplicationAddress: add ReplicationAddress=host(port)", name.value)
	}
	return name, address, err
}

// canonical gives the spellings of one address the same text, without asking a name server.
func canonical(address string) string {
	address = strings.ToLower(address)
	if port, ok := strings.CutPrefix(address, "localhost:"); ok {
		return "127.0.0.1:" + port
	}
	if ip, err := netip.ParseAddrPort(address); err == nil {
		return netip.AddrPortFrom(ip.Addr().Unmap(), ip.Port()).String()
	}
	return address
}

func (g *NativeHA) readHeartbeat(local stanza) error {
	var interval, timeout int64
	if err := cmp.Or(read(local, heartbeatInterval, &interval), read(local, heartbeatTimeout, &timeout)); err != nil {
		return err
	}
	if timeout != 0 && timeout < interval {
		set, _ := local.get(heartbeatTimeout.key)
		return set.Errorf("HeartbeatTimeout %d is shorter than HeartbeatInterval %d: make it at least as long",
			timeout, interval)
	}
	g.HeartbeatTimeout = time.Duration(cmp.Or(timeout, 2*interval)) * time.Millisecond
	return nil
}

func (g *NativeHA) readLocalAddress(local stanza) (err error) {
	set, _ := local.get("LocalAddress")
	if set.value == "" {
		return nil
	}
	if g.LocalAddress, err = parseAddress(set.value, g.Local.port(), true); err != nil {
		return set.Errorf("LocalAddress %v", err)
	}
	return nil
}
