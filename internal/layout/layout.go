// Package layout says where a host keeps its queue managers. A valid name never yields a path
// outside the data root, and no two names share a directory.
//
//	mqs.ini                          the host's queue managers
//	qmgrs/NAME/qm.ini                one instance's settings
//	qmgrs/NAME/errors/AMQERR01.LOG   its error log
//	log/NAME/                        its recovery log, which holds all messages and definitions
//	sockets/NAME/                    its Unix sockets and run state, open to every local user
//
// A multi-instance queue manager has its qm.ini and its log on shared storage instead.
package layout

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// RootVariable names the environment variable that replaces DefaultRoot.
const RootVariable = "MQ_OVERRIDE_DATA_PATH"

// DefaultRoot is the data root unless RootVariable says otherwise.
const DefaultRoot Root = "/var/mqm"

// MaxNameLength bounds the name of a queue manager.
const MaxNameLength = 48

// A Root is the directory below which a host keeps its queue managers.
type Root string

// FromEnvironment returns this process's data root as an absolute path.
func FromEnvironment() Root { return RootAt(os.Getenv(RootVariable)) }

// RootAt returns the data root that a value of RootVariable names, as an absolute path.
func RootAt(dir string) Root {
	if dir == "" {
		return DefaultRoot
	}
	if abs, err := filepath.Abs(dir); err == nil {
		dir = abs
	}
	return Root(dir)
}

// MQSIni is the file that lists the host's queue managers.
func (r Root) MQSIni() string { return filepath.Join(string(r), "mqs.ini") }

// QueueManager returns the paths of the named queue manager, whether or not it exists.
func (r Root) QueueManager(name string) (QueueManager, error) {
	if err := CheckName(name); err != nil {
		return QueueManager{}, err
	}
	dir := strings.NewReplacer(".", "!", "/", "&").Replace(name)
	return QueueManager{
		Root:      r,
		Name:      name,
		Directory: dir,
		DataDir:   filepath.Join(string(r), "qmgrs", dir),
		LogDir:    filepath.Join(string(r), "log", dir),
		RunDir:    filepath.Join(string(r), "sockets", dir),
	}, nil
}

// CheckName says why name cannot be the name of a queue manager, or returns nil.
func CheckName(name string) error {
	foreign := func(c rune) bool {
		alphanumeric := 'A' <= c && c <= 'Z' || 'a' <= c && c <= 'z' || '0' <= c && c <= '9'
		return !alphanumeric && !strings.ContainsRune("._/%", c)
	}
	if name == "" || len(name) > MaxNameLength || strings.ContainsFunc(name, foreign) {
		return fmt.Errorf("%.80q is not a valid queue manager name: use 1 to %d of A-Z a-z 0-9 . _ / %%",
			name, MaxNameLength)
	}
	return nil
}

// QueueManager holds the paths of one queue manager on this host.
type QueueManager struct {
	Root Root
	Name string
	// Directory is Name as a file name: "." becomes "!" and "/" becomes "&".
	Directory string
	DataDir   string
	LogDir    string
	RunDir    string
	// Shared says that DataDir and LogDir may lie anywhere, and that other hosts may use them.
	Shared bool
}

// Share returns the paths of a new queue manager whose data or log is to lie below another
// directory. An empty parent leaves its part below the data root.
func (q QueueManager) Share(dataParent, logParent string) QueueManager {
	q.Shared = true
	q.DataDir = filepath.Join(cmp.Or(dataParent, filepath.Dir(q.DataDir)), q.Directory)
	q.LogDir = filepath.Join(cmp.Or(logParent, filepath.Dir(q.LogDir)), q.Directory)
	return q
}

// HostDir holds the instance's lock and error logs. It is DataDir unless that is shared.
func (q QueueManager) HostDir() string { return filepath.Join(string(q.Root), "qmgrs", q.Directory) }

// Ini is the instance's qm.ini.
func (q QueueManager) Ini() string { return filepath.Join(q.DataDir, "qm.ini") }

// ErrorLog is the newest of the instance's error logs.
func (q QueueManager) ErrorLog() string { return filepath.Join(q.HostDir(), "errors", "AMQERR01.LOG") }

// LockFile is locked by the process that runs, creates or deletes the instance.
func (q QueueManager) LockFile() string { return filepath.Join(q.HostDir(), "instance.lock") }

// StateFile records whether the instance runs and, if not, how it ended.
func (q QueueManager) StateFile() string { return filepath.Join(q.RunDir, "state") }

// ClientSocket serves the channel protocol to local applications. Reach it with Dial.
func (q QueueManager) ClientSocket() string { return filepath.Join(q.RunDir, "client") }

// ControlSocket serves status and stop requests. Reach it with Dial.
func (q QueueManager) ControlSocket() string { return filepath.Join(q.RunDir, "control") }

// InstallationPath is the directory that holds this program's bin directory, or /opt/mqm where that
// leads to it, as it does for the packages.
func InstallationPath() string {
	program, err := os.Executable()
	if err != nil {
		return ""
	}
	if bin, err := filepath.EvalSymlinks("/opt/mqm/bin"); err == nil && bin == filepath.Dir(program) {
		return "/opt/mqm"
	}
	return strings.TrimSuffix(filepath.Dir(program), "/bin")
}
