package ccdt

import (
	"encoding/json"
	"net"
	"strconv"
)

// The JSON form of an entry, as Marshal writes it.
type (
	entryJSON struct {
		Name       string         `json:"name"`
		Type       string         `json:"type"`
		Client     clientJSON     `json:"clientConnection"`
		Management managementJSON `json:"connectionManagement"`
		Security   *securityJSON  `json:"transmissionSecurity,omitempty"`
	}
	clientJSON struct {
		QueueManager string        `json:"queueManager"`
		Connection   []addressJSON `json:"connection"`
	}
	addressJSON struct {
		Host string `json:"host"`
		Port int    `json:"port"`
	}
	managementJSON struct {
		Weight    int    `json:"clientWeight"`
		Affinity  string `json:"affinity"`
		Reconnect string `json:"defaultReconnect,omitempty"`
		Heartbeat int    `json:"heartbeatInterval"`
	}
	securityJSON struct {
		CipherSpec string `json:"cipherSpecification"`
		Label      string `json:"certificateLabel,omitempty"`
		PeerName   string `json:"certificatePeerName,omitempty"`
	}
)

// Marshal returns entries as a JSON table.
func Marshal(channels []Channel) []byte {
	entries := make([]entryJSON, len(channels))
	for i, c := range channels {
		e := entryJSON{
			Name: c.Name, Type: "clientConnection", Client: clientJSON{QueueManager: c.QueueManager},
			Management: managementJSON{c.Weight, "preferred", reconnectWords[c.Reconnect], c.Heartbeat},
			Security:   (*securityJSON)(c.TLS),
		}
		if c.NoAffinity {
			e.Management.Affinity = "none"
		}
		for _, address := range c.Addresses {
			host, digits, _ := net.SplitHostPort(address) // It is host:port.
			port, _ := strconv.Atoi(digits)
			e.Client.Connection = append(e.Client.Connection, addressJSON{host, port})
		}
		entries[i] = e
	}
	data, _ := json.MarshalIndent(map[string]any{"channel": entries}, "", "  ") // Strings and numbers always marshal.
	return append(data, '\n')
}
