package layout

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
)

// maxSocketPath is the longest path that fits a Unix socket address.
const maxSocketPath = 107

// Dial connects to the Unix socket at path, however long the path is.
func Dial(ctx context.Context, path string) (conn net.Conn, err error) {
	err = withShortPath(path, func(short string) error {
		conn, err = new(net.Dialer).DialContext(ctx, "unix", short)
		return err
	})
	return conn, err
}

// Listen opens a Unix socket at path that every local user can reach, however long the path is.
// It replaces a socket left behind there, so the caller must hold the instance's lock. Closing the
// listener leaves the file in place, where it refuses connections.
func Listen(path string) (*net.UnixListener, error) {
	if err := os.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var listener *net.UnixListener
	err := withShortPath(path, func(short string) (err error) {
		listener, err = net.ListenUnix("unix", &net.UnixAddr{Net: "unix", Name: short})
		return err
	})
	if err != nil {
		return nil, err
	}
	listener.SetUnlinkOnClose(false)
	if err := os.Chmod(path, 0o666); err != nil {
		return nil, errors.Join(err, listener.Close())
	}
	return listener, nil
}

// withShortPath calls use with a name for path that fits a socket address and is valid during the
// call.
func withShortPath(path string, use func(string) error) error {
	if len(path) <= maxSocketPath {
		return use(path)
	}
	dir, err := os.Open(filepath.Dir(path))
	if err != nil {
		return err
	}
	defer dir.Close()
	if err := use(fmt.Sprintf("/proc/self/fd/%d/%s", dir.Fd(), filepath.Base(path))); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}
