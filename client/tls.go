package client

// A KeyRepository is a PEM or PKCS#12 file with the authorities that a client trusts and, if the
// channel asks for one, its own certificate and key. It is read again for each new connection and
// reconnection, so a running program takes up renewed certificates.
type KeyRepository struct {
	// Path is the file, or its name without ".pem" or ".p12". The default is MQSSLKEYR.
	Path string
	// Password opens a PKCS#12 file. The default is MQKEYRPWD.
	Password string
	// Label chooses among several certificates. The default is MQCERTLABL.
	Label string
	// PeerName is a pattern, as for SSLPEER, that the queue manager's certificate must match. The
	// default is TROIKA_SSLPEER. As in MQ, the host's name is not checked.
	PeerName string
}
