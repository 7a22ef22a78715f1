package doctor

import (
	"maps"
	"slices"

	"github.com/troika-mq/troika/internal/pki"
)

// checkKeys reads the files as the next start or refresh would.
func (s *Survey) checkKeys(subject Subject) {
	var warned []string
	for _, setting := range slices.Sorted(maps.Keys(subject.Repositories)) {
		credential, err := pki.Load(subject.Repositories[setting])
		if err != nil {
			s.fault(setting, "the key repository cannot be used: "+err.Error(),
				"put a repository with this instance's certificate and key at that path, readable by the owner of the data root")
			continue
		}
		for _, warning := range credential.Warnings() {
			if !slices.Contains(warned, warning) {
				warned = append(warned, warning)
				s.fault(setting, warning, "do that, and then reload the unit or run REFRESH SECURITY TYPE(SSL)")
			}
		}
	}
}
