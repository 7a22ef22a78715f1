package control

// The tasks that ask all instances of a group. The first two write Formats as JSON, and Doctor a
// Diagnosis.
const (
	ShowFormat  Task = "format"
	RaiseFormat Task = "raise-format"
	Doctor      Task = "doctor"
)

// Reload has an instance read its key repositories again.
const Reload Task = "reload"

// Formats says which format level a queue manager has, and which its instances could have.
type Formats struct {
	Level     uint64   `json:"level"`
	Instances []Format `json:"instances"`
}

// A Format is one instance's part of Formats. One that has not answered has only Instance and Fault.
type Format struct {
	Instance string `json:"instance"`
	Version  string `json:"version,omitempty"`
	// Level is what it has applied, and Highest what its release reads.
	Level   uint64 `json:"level,omitempty"`
	Highest uint64 `json:"highest,omitempty"`
	Fault   string `json:"fault,omitempty"`
}

// A Diagnosis is the outcome of troika doctor.
type Diagnosis struct {
	// Hosts has a line of measurements for each instance that was examined.
	Hosts    []string  `json:"hosts"`
	Findings []Finding `json:"findings"`
}

// A Finding is one thing that is wrong, or worth knowing.
type Finding struct {
	// Advice marks a finding with which the group works as it should.
	Advice   bool   `json:"advice"`
	Instance string `json:"instance,omitempty"`
	Host     string `json:"host"`
	Setting  string `json:"setting"`
	Problem  string `json:"problem"`
	Remedy   string `json:"remedy"`
}
