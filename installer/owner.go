package installer

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/user"
	"strconv"
	"syscall"

	"github.com/troika-mq/troika/internal/layout"
)

// BecomeOwner has a process of root's go on as the owner of the data root, for good. Otherwise a
// "sudo crtmqm" would leave files that the owner's queue manager cannot open. For a member of group mqm
// it does what RunAsMQM does, so the command must have changed nothing yet.
func BecomeOwner(root layout.Root) error {
	RunAsMQM(root)
	info, err := os.Stat(string(root))
	if errors.Is(err, fs.ErrNotExist) || os.Geteuid() != 0 {
		return nil
	}
	if err != nil {
		return err
	}
	stat := info.Sys().(*syscall.Stat_t)
	uid, gid := int(stat.Uid), int(stat.Gid)
	if uid == 0 {
		return nil
	}
	if err := errors.Join(syscall.Setgroups(groupsOf(uid)), syscall.Setgid(gid), syscall.Setuid(uid)); err != nil {
		return fmt.Errorf("becoming user %d, who owns %s: %w", uid, root, err)
	}
	return nil
}

// groupsOf returns none for a user without an account, as in a container.
func groupsOf(uid int) []int {
	account, err := user.LookupId(strconv.Itoa(uid))
	if err != nil {
		return nil
	}
	ids, _ := account.GroupIds()
	var groups []int
	for _, id := range ids {
		if gid, err := strconv.Atoi(id); err == nil {
			groups = append(groups, gid)
		}
	}
	return groups
}
