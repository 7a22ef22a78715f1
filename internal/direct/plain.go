//go:build !linux || race

package direct

import "net"

// Conn returns conn. The race detector learns from package syscall that a read follows a write.
func Conn(conn net.Conn) net.Conn { return conn }
