package localgroup

import (
	"fmt"
	"net"
	"testing"
)

func TestAReservedPortIsGivenOutOnce(t *testing.T) {
	port, err := ReservePort()
	if err != nil {
		t.Fatal(err)
	}
	defer port.Release()
	if claimPort(port.Number) != nil {
		t.Fatal("the port was claimed twice")
	}
	listener, err := net.Listen("tcp", fmt.Sprintf("127.0.0.1:%d", port.Number))
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	if free(port.Number) {
		t.Fatal("a port in use counts as free")
	}
}
