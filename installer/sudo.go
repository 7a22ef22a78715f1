package installer

import (
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"slices"
	"strconv"
	"syscall"

	"github.com/troika-mq/troika/internal/layout"
)

const (
	account = "mqm"
	sudo    = "/usr/bin/sudo"
)

// RunAsMQM starts this command again as the user mqm, in place of this process, when a member of group
// mqm acts on mqm's /var/mqm. The packages' sudo rule allows that, so no program is set-user-id. In
// every other case it returns, and the command goes on with the user's own rights.
func RunAsMQM(root layout.Root) {
	if root != layout.DefaultRoot || !isOwnersDeputy(root) {
		return
	}
	program, err := os.Executable()
	if err != nil {
		return
	}
	// The program answers to the name that it is called by, and sudo passes on that of the link.
	if link := filepath.Join(filepath.Dir(program), filepath.Base(os.Args[0])); present(link) {
		program = link
	}
	asMQM := append([]string{"--non-interactive", "--user", account, "--", program}, os.Args[1:]...)
	if exec.Command(sudo, append([]string{"--list"}, asMQM...)...).Run() == nil {
		_ = syscall.Exec(sudo, append([]string{"sudo"}, asMQM...), os.Environ()) // The command reports what it may not do.
	}
}

// isOwnersDeputy reports that mqm owns root, and that this process is in mqm's group and is neither
// mqm's nor root's.
func isOwnersDeputy(root layout.Root) bool {
	info, err := os.Stat(string(root))
	if err != nil {
		return false
	}
	stat := info.Sys().(*syscall.Stat_t)
	if uid := os.Geteuid(); uid == 0 || uid == int(stat.Uid) {
		return false
	}
	owner, err := user.Lookup(account)
	groups, _ := os.Getgroups() // Then only the primary group counts.
	return err == nil && owner.Uid == strconv.Itoa(int(stat.Uid)) &&
		slices.Contains(append(groups, os.Getegid()), int(stat.Gid))
}
