package access

import "net"

// PeerProcess returns the id of a local client's process, or 0 if the kernel does not say.
func PeerProcess(conn *net.UnixConn) int {
	credentials, err := credentialsOf(conn)
	if err != nil {
		return 0
	}
	return int(credentials.Pid)
}
