package access

import (
	"errors"
	"fmt"
	"net"
	"os/user"
	"slices"
	"strconv"
	"unsafe"

	"golang.org/x/sys/unix"
)

// administrators is the name of both the user and the group that administer queue managers.
const administrators = "mqm"

// A User is the owner of the process at the other end of a Unix socket.
type User struct {
	Name string // the number, if the account has no name
	// Number is set if /etc/passwd lacks the account. Authority records can then name it by that too.
	Number        string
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
	groups, err := groupsOf(conn)
	if err != nil {
		return User{}, fmt.Errorf("reading the peer's groups: %w", err)
	}
	var root unix.Stat_t
	if err := unix.Stat(dataRoot, &root); err != nil {
		return User{}, fmt.Errorf("finding the owner of %s: %w", dataRoot, err)
	}
	a := lookUp(credentials.Uid, append(groups, credentials.Gid)...)
	return User{Name: a.name, Number: a.number, Groups: a.groups, Administrator: a.administers(root.Uid)}, nil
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

// groupsOf returns the supplementary groups that the peer's process had when it connected.
func groupsOf(conn *net.UnixConn) (groups []uint32, err error) {
	raw, err := conn.SyscallConn()
	if err != nil {
		return nil, err
	}
	const idSize = 4
	failed := raw.Control(func(fd uintptr) {
		// With too small a buffer, the kernel says what size is needed.
		size, errno := uint32(32*idSize), unix.ERANGE
		for errno == unix.ERANGE {
			groups = make([]uint32, size/idSize)
			_, _, errno = unix.Syscall6(unix.SYS_GETSOCKOPT, fd, unix.SOL_SOCKET, unix.SO_PEERGROUPS,
				uintptr(unsafe.Pointer(&groups[0])), uintptr(unsafe.Pointer(&size)), 0)
		}
		if groups = groups[:size/idSize]; errno != 0 {
			err = errno
		}
	})
	return groups, errors.Join(failed, err)
}

// An account is what the host knows of a user.
type account struct {
	uid    uint32
	name   string
	number string   // if /etc/passwd lacks it
	groups []string // by name, and by number too where /etc/group lacks one
}

func (a account) administers(rootOwner uint32) bool {
	return a.uid == 0 || a.uid == rootOwner || a.name == administrators || slices.Contains(a.groups, administrators)
}

// lookUp names a user and its process's groups, and adds the groups that /etc/group lists it in. It leaves out what
// the host's databases do not say, which can only lessen authority.
func lookUp(uid uint32, groups ...uint32) account {
	a := account{uid: uid, name: strconv.FormatUint(uint64(uid), 10)}
	var gids, unlisted []string
	for _, gid := range groups {
		gids = append(gids, strconv.FormatUint(uint64(gid), 10))
	}
	if u, err := user.LookupId(a.name); err == nil {
		a.name = u.Username
		if more, err := u.GroupIds(); err == nil {
			gids = append(gids, more...)
		}
	} else if names := hostNames.lookUp("passwd", a.name); len(names) == 1 {
		a.number, a.name = a.name, names[0]
	}
	for _, id := range slices.Compact(slices.Sorted(slices.Values(gids))) {
		if group, err := user.LookupGroupId(id); err == nil {
			a.groups = append(a.groups, group.Name)
		} else {
			unlisted = append(unlisted, id)
		}
	}
	a.groups = slices.Concat(a.groups, unlisted, hostNames.lookUp("group", unlisted...))
	return a
}
