package config

import (
	"net"
	"strconv"
	"strings"
)

const (
	amqpStanza      = "AMQPChannel"
	defaultAMQPPort = 5672
)

// An AMQPChannel is what an instance sets for itself about a channel of CHLTYPE(AMQP).
type AMQPChannel struct {
	// Port is zero for the channel's PORT.
	Port int
	// FailoverServers are where clients reach the instances, as host:port.
	FailoverServers []string
}

func (qm *QueueManager) readAMQP(stanzas []stanza) error {
	for _, s := range stanzas {
		if qm.amqp == nil {
			qm.amqp = map[string]AMQPChannel{}
		}
		name := s.value("Name")
		channel := qm.amqp[name]
		if err := read(s, listenerPort, &channel.Port); err != nil {
			return err
		}
		if servers, _ := s.get("FailoverServers"); servers.value != "" {
			channel.FailoverServers = nil
			for server := range strings.SplitSeq(servers.value, ",") {
				address, err := ParseAddress(strings.TrimSpace(server), defaultAMQPPort)
				if err != nil {
					return servers.Errorf("FailoverServers %v", err)
				}
				channel.FailoverServers = append(channel.FailoverServers, address)
			}
		}
		qm.amqp[name] = channel
	}
	return nil
}

// AMQPChannel returns the stanza with this channel's Name, or else the one without a Name.
func (qm *QueueManager) AMQPChannel(name string) AMQPChannel {
	if channel, ok := qm.amqp[name]; ok {
		return channel
	}
	return qm.amqp[""]
}

// AMQPFailoverServers returns where a client that has reached this instance at host and port can reach
// the others, or nil if that is not known. Without FailoverServers it is known only if the instances
// share the port, and the client uses the host name that replication does.
func (qm *QueueManager) AMQPFailoverServers(channel string, port int, host string) (servers []string) {
	own := qm.AMQPChannel(channel)
	if own.FailoverServers != nil || own.Port != 0 || qm.NativeHA == nil {
		return own.FailoverServers
	}
	if local, _, _ := net.SplitHostPort(qm.NativeHA.Local.Address); !strings.EqualFold(local, host) {
		return nil
	}
	for _, member := range qm.NativeHA.Members {
		if other, _, _ := net.SplitHostPort(member.Address); !strings.EqualFold(other, host) {
			servers = append(servers, net.JoinHostPort(other, strconv.Itoa(port)))
		}
	}
	return servers
}
