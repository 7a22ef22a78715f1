package tlscmd

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/troika-mq/troika/cmd/internal/cli"
	"github.com/troika-mq/troika/internal/layout"
	"github.com/troika-mq/troika/internal/pki"
)

const (
	private fs.FileMode = 0o600
	public  fs.FileMode = 0o644
)

// pemPath returns the file to write for a stem.
func pemPath(stem string) (string, error) {
	switch {
	case pki.Stem(stem) == "" || strings.HasSuffix(pki.Stem(stem), "/"):
		return "", fmt.Errorf("%q names no file: add a name, as in ssl/key", stem)
	case pki.Stem(stem) == stem:
		return stem + ".pem", nil
	case !strings.EqualFold(filepath.Ext(stem), ".pem"):
		return "", fmt.Errorf("%s cannot be written, as only PEM is: name %s", stem, pki.Stem(stem))
	}
	return stem, nil
}

// inDirectoryOf makes a file's directory if need be, and runs work while no other troika-tls writes there.
func inDirectoryOf(path string, work func() error) error {
	if err := makeDirectory(filepath.Dir(path)); err != nil {
		return err
	}
	dir, err := os.Open(filepath.Dir(path))
	if err != nil {
		return err
	}
	defer dir.Close()
	if err := syscall.Flock(int(dir.Fd()), syscall.LOCK_EX); err != nil {
		return fmt.Errorf("lock %s: %w", dir.Name(), err)
	}
	return work()
}

// makeDirectory makes one level only, so that a mistyped queue manager's name is an error.
func makeDirectory(dir string) error {
	switch err := os.Mkdir(dir, 0o700); {
	case errors.Is(err, fs.ErrExist):
		return nil
	case errors.Is(err, fs.ErrNotExist):
		return fmt.Errorf("there is no directory %s: check the path, or make it", filepath.Dir(dir))
	case err != nil:
		return err
	}
	return inheritOwner(dir, func(uid, gid int) error { return os.Lchown(dir, uid, gid) }, filepath.Dir(dir))
}

// inheritOwner gives a file that root has made to the owner of the first of models that exists, so that the queue
// manager can read it.
func inheritOwner(path string, chown func(uid, gid int) error, models ...string) error {
	for _, model := range models {
		if info, err := os.Stat(model); err == nil && os.Geteuid() == 0 {
			owner := info.Sys().(*syscall.Stat_t)
			if err := chown(int(owner.Uid), int(owner.Gid)); err != nil {
				return fmt.Errorf("%s cannot be given to the owner of %s: %w", path, model, err)
			}
			break
		}
	}
	return nil
}

func writeItems(path string, items []pki.Item, mode fs.FileMode) error {
	content, err := pki.Encode(items)
	if err != nil {
		return err
	}
	return writeFile(path, content, mode)
}

func writeFile(path string, content []byte, mode fs.FileMode) error {
	f, err := os.CreateTemp(filepath.Dir(path), "."+filepath.Base(path)+".*")
	if err != nil {
		return err
	}
	_, err = f.Write(content)
	if err = errors.Join(err, inheritOwner(path, f.Chown, path, filepath.Dir(path)), f.Chmod(mode), f.Sync(),
		f.Close()); err == nil {
		err = os.Rename(f.Name(), path)
	}
	if err != nil {
		return errors.Join(err, os.Remove(f.Name()))
	}
	return layout.SyncDir(filepath.Dir(path))
}

// change opens a PEM repository, or an empty one where there is none, and saves what alter makes of it.
func change(stem string, alter func(*pki.Repository) error) (path string, err error) {
	if path, err = pemPath(stem); err != nil {
		return "", err
	}
	return path, inDirectoryOf(path, func() error {
		r, err := openPEM(path)
		if err == nil {
			err = alter(r)
		}
		if err != nil {
			return err
		}
		mode := private
		if len(r.Personal) == 0 {
			mode = public
		}
		return writeItems(path, r.Items(), mode)
	})
}

func openPEM(path string) (*pki.Repository, error) {
	r, err := pki.Open(path, "")
	if errors.Is(err, fs.ErrNotExist) {
		return &pki.Repository{Path: path}, nil
	}
	if err != nil {
		return nil, err
	}
	for _, p := range r.Personal {
		if pki.OnlySigns(p.Certificate) {
			return nil, fmt.Errorf("%s is an authority, not a key repository: name another file", path)
		}
	}
	return r, nil
}

// refuseToHideRepository refuses to begin a PEM repository that would hide one of another kind.
func refuseToHideRepository(r *pki.Repository) error {
	if other, err := pki.Locate(pki.Stem(r.Path)); err == nil && other != r.Path && !strings.HasSuffix(other, ".kdb") &&
		len(r.Items()) == 0 {
		return fmt.Errorf("%s would hide %s: take that over first, with troika-tls import %s %[2]s",
			r.Path, other, pki.Stem(r.Path))
	}
	return nil
}

func sameFile(a, b string) bool {
	first, firstErr := os.Stat(a)
	second, secondErr := os.Stat(b)
	return firstErr == nil && secondErr == nil && os.SameFile(first, second)
}

const passwordHelp = "The password of an encrypted file comes from MQKEYRPWD, " +
	"or else the terminal or a line of standard input."

// withPassword opens a file, and asks for a password only if it needs one.
func withPassword[T any](call *cli.Call, file string, open func(password string) (T, error)) (T, error) {
	given := os.Getenv("MQKEYRPWD")
	content, err := open(given)
	if errors.Is(err, pki.ErrPassword) && given == "" {
		if typed, unread := call.ReadPassword("Password of " + file + ": "); unread == nil {
			content, err = open(typed)
		}
	}
	if errors.Is(err, pki.ErrPassword) {
		err = fmt.Errorf("%w: give it in MQKEYRPWD or on standard input", err)
	}
	return content, err
}
