package direct

import (
	"bytes"
	"errors"
	"io"
	"math/rand/v2"
	"net"
	"os"
	"syscall"
	"testing"
	"time"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func pair(t *testing.T) (near, far net.Conn) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	defer listener.Close()
	near, err = net.Dial("tcp", listener.Addr().String())
	must(t, err)
	far, err = listener.Accept()
	must(t, err)
	t.Cleanup(func() { _, _ = near.Close(), far.Close() })
	return Conn(near), Conn(far)
}

func TestMoreThanTheSocketHoldsArrivesWhole(t *testing.T) {
	near, far := pair(t)
	data := make([]byte, 24<<20)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	written := make(chan error, 1)
	go func() {
		_, err := near.Write(data)
		written <- errors.Join(err, near.(interface{ CloseWrite() error }).CloseWrite())
	}()
	got, err := io.ReadAll(far)
	if must(t, errors.Join(err, <-written)); !bytes.Equal(got, data) {
		t.Errorf("%d bytes came of %d, or other ones", len(got), len(data))
	}
}

func TestErrorsAreThoseOfPackageNet(t *testing.T) {
	expect := func(err error, op string, cause error) {
		t.Helper()
		if failure, ok := errors.AsType[*net.OpError](err); !ok || failure.Op != op || !errors.Is(err, cause) {
			t.Errorf("got %v in place of a %s that fails with %v", err, op, cause)
		}
	}
	near, far := pair(t)
	must(t, near.SetDeadline(time.Now().Add(time.Millisecond)))
	_, err := near.Read(make([]byte, 1))
	expect(err, "read", os.ErrDeadlineExceeded)
	_, err = near.Write(make([]byte, 64<<20))
	expect(err, "write", os.ErrDeadlineExceeded)

	must(t, near.SetDeadline(time.Time{}))
	must(t, far.(interface{ SetLinger(int) error }).SetLinger(0))
	must(t, far.Close())
	_, err = near.Read(make([]byte, 1))
	expect(err, "read", syscall.ECONNRESET)
	_, err = near.Write([]byte{1})
	expect(err, "write", syscall.EPIPE)

	must(t, near.Close())
	_, err = near.Read(make([]byte, 1))
	expect(err, "read", net.ErrClosed)
}
