package client

import "github.com/troika-mq/troika/internal/mq"

// A Binding says how long a handle keeps to the instance of a cluster queue that was chosen for it.
type Binding uint8

// The bindings.
const (
	BindAsQueue  Binding = iota // as the queue's DEFBIND says
	BindOnOpen                  // one instance takes all the messages, also after a reconnection to the same queue manager
	BindNotFixed                // each message goes by itself, and leaves a member that cannot be reached
	BindOnGroup                 // one instance takes all the messages of a group
)

var bindOptions = [...]mq.OpenOptions{BindOnOpen: mq.OpenBindOnOpen, BindNotFixed: mq.OpenBindNotFixed, BindOnGroup: mq.OpenBindOnGroup}

// A boundTo is the member that a handle's messages go to, and the id of the queue manager that chose it.
type boundTo struct{ member, chooser string }

// on returns the member that the handle keeps on a new link. Another queue manager chooses anew.
func (b boundTo) on(l *link) string { return when(b.chooser == l.queueManagerID, b.member) }
