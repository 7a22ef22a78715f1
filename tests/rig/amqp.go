package rig

import (
	"testing"

	"github.com/troika-mq/troika/tools/localgroup"
)

// AMQPChannel is the channel that StartAMQP starts.
const AMQPChannel = localgroup.AMQPChannel

// An AMQPGroup is a queue manager whose instances each have their own port for AMQPChannel.
type AMQPGroup struct {
	*Group
	// Addresses are those ports, as host:port, in the order of the instances.
	Addresses []string
}

// StartAMQP is Start with an AMQP channel. Each instance tells its clients of all the addresses.
func StartAMQP(t testing.TB, options Options) *AMQPGroup {
	t.Helper()
	g := CreateAMQP(t, options)
	g.Start()
	return g
}

// CreateAMQP is Create for an AMQPGroup.
func CreateAMQP(t testing.TB, options Options) *AMQPGroup {
	t.Helper()
	options.AMQP = true
	g := &AMQPGroup{Group: Create(t, options)}
	for _, instance := range g.Instances {
		g.Addresses = append(g.Addresses, instance.AMQPAddress())
	}
	return g
}

// Address returns the AMQP port of the active instance.
func (g *AMQPGroup) Address() string {
	g.t.Helper()
	return g.Active().AMQPAddress()
}
