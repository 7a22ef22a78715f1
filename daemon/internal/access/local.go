package access

import (
	"errors"
	"fmt"
	"net"
	"os/user"
	"slices"
	"strconv"

	"golang.org/x/sys/unix"
)

// administrators is the name of both the user and the group that administer queue managers.
const administrators = "mqm"

// A User is the owner of the process at the other end of a Unix socket.
type User struct {
	Name          string // the number, if the account has no name
	Groups        []string
	Administrator bool
}

// Peer identifies a local client by its peer credentials. Root, the owner of dataRoot, the user mqm
// and the members of group mqm are administrators.
func Peer(conn *net.UnixConn, dataRoot string) (User, error) {
	credentials, err := credentialsOf(conn)
	if err != nil {
		return User{}, fmt.Errorf("reading the peer's credentials: %w", err)
	}
	var root unix.Stat_t
	if err := unix.Stat(dataRoot, &root); err != nil {
		return User{}, fmt.Errorf("finding the owner of %s: %w", dataRoot, err)
	}
	a := lookUp(credentials.Uid, credentials.Gid)
	return User{Name: a.name, Groups: a.groups, Administrator: a.administers(root.Uid)}, nil
}

// privilegedNames returns the names that the host's administrators assert as clients.
func privilegedNames(dataRoot string) []string {
	names := []string{administrators, "root"}
	var root unix.Stat_t
	if unix.Stat(dataRoot, &root) != nil {
		return names
	}
	// Where the host's files lack an account, the environment may still name it.
	if me, err := user.Current(); err == nil && me.Uid == strconv.FormatUint(uint64(root.Uid), 10) {
		names = append(names, me.Username)
	}
	return append(names, lookUp(root.Uid, root.Gid).name)
}

func credentialsOf(conn *net.UnixConn) (credentials *unix.Ucred, err error) {
	raw, err := conn.SyscallConn()
	if err != nil {
		return nil, err
	}
	failed := raw.Control(func(fd uintptr) {
		credentials, err = unix.GetsockoptUcred(int(fd), unix.SOL_SOCKET, unix.SO_PEERCRED)
	})
	return credentials, errors.Join(failed, err)
}

// An account is what the host knows of a user.
type account struct {
	uid    uint32
	name   string
	groups []string // by name
}

func (a account) administers(rootOwner uint32) bool {
	return a.uid == 0 || a.uid == rootOwner || a.name == administrators || slices.Contains(a.groups, administrators)
}

// lookUp leaves out what the host's databases do not say, which can only lessen authority.
func lookUp(uid, gid uint32) account {
	a := account{uid: uid, name: strconv.FormatUint(uint64(uid), 10)}
	gids := []string{strconv.FormatUint(uint64(gid), 10)}
	if u, err := user.LookupId(a.name); err == nil {
		a.name = u.Username
		if more, err := u.GroupIds(); err == nil {
			gids = append(gids, more...)
		}
	}
	for _, id := range gids {
		if group, err := user.LookupGroupId(id); err == nil {
			a.groups = append(a.groups, group.Name)
		}
	}
	return a
}
