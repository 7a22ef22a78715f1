package control

// The tasks behind troika status and troika diag.
const (
	// Overview writes an overview.Work as JSON. A replica asks the active instance for it.
	Overview Task = "overview"
	// Definitions writes the instance's objects as MQSC, without anything that might be secret.
	Definitions Task = "definitions"
	// Stacks writes where the instance's goroutines are, without their arguments.
	Stacks Task = "stacks"
)
