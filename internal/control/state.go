package control

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/troika-mq/troika/internal/layout"
)

// WriteState records an instance's state, name and process id for Inspect to read when nothing
// answers. The file has the form of a reply. If its state is not an ended one by then, the instance
// has crashed.
func WriteState(qm layout.QueueManager, status Status) error {
	brief := Status{State: status.State, Instance: status.Instance, PID: status.PID}
	data, err := json.Marshal(reply{Version: protocolVersion, Status: brief})
	if err != nil {
		return err
	}
	return layout.ReplaceFile(qm.StateFile(), append(data, '\n'), 0o644)
}

func readState(qm layout.QueueManager) (Status, error) {
	data, err := os.ReadFile(qm.StateFile())
	if errors.Is(err, fs.ErrNotExist) {
		return Status{State: EndedImmediately}, nil
	}
	if err != nil {
		return Status{}, err
	}
	var state reply
	if err := json.Unmarshal(data, &state); err != nil {
		return Status{}, err
	}
	if state.Version != protocolVersion {
		return Status{}, fmt.Errorf("%s has version %d, not %d", qm.StateFile(), state.Version, protocolVersion)
	}
	return state.Status, nil
}
