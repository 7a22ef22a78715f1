package control

// ListProcesses writes a JSON array of Process. It works while the instance is quiescing, when MQSC does not.
const ListProcesses Task = "list-processes"

// A Process is a program on the instance's host that is connected to it.
type Process struct {
	PID         int    `json:"pid"`
	Application string `json:"application"`
	User        string `json:"user"`
}
