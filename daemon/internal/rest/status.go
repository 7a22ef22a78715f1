package rest

import (
	"net/http"
	"os"
	"strings"

	"github.com/troika-mq/troika/internal/config"
	"github.com/troika-mq/troika/internal/control"
	"github.com/troika-mq/troika/internal/version"
)

func (a *API) installation(w http.ResponseWriter, r *Request) error {
	if name := r.PathValue("installation"); name != "" && name != config.InstallationName {
		return refuse(http.StatusNotFound, idNoResource, "Ask for "+config.InstallationName+".",
			"There is no installation %.40q.",
			name)
	}
	entry := object{"name": config.InstallationName, "platform": "unix", "version": version.Number}
	if r.URL.Query().Has("attributes") {
		host, _ := os.Hostname() // blank if unknown
		entry["extended"] = object{"description": "Troika", "hostName": host, "operatingSystem": "Linux"}
	}
	WriteJSON(w, http.StatusOK, object{"installation": []object{entry}})
	return nil
}

func (a *API) queueManager(w http.ResponseWriter, r *Request) error {
	status, query := a.config.Status(), r.URL.Query()
	entry := object{"name": a.config.Name, "state": camelCase(string(status.State))}
	if query.Has("attributes") {
		permit := map[bool]string{true: "permitted", false: "notPermitted"}[status.StandbyPermitted]
		entry["extended"] = object{"installationName": config.InstallationName, "permitStandby": permit}
	}
	if query.Has("status") && r.Tenure != nil {
		entry["status"] = object{"connectionCount": r.QM.Connections(), "channelInitiatorState": "running"}
	}
	if len(status.Members) > 0 && (query.Has("ha") || query.Has("status")) {
		entry["ha"] = describeGroup(status)
	}
	WriteJSON(w, http.StatusOK, object{"qmgr": []object{entry}})
	return nil
}

func describeGroup(status control.Status) object {
	var instances []object
	for _, m := range status.Members {
		instances = append(instances,
			object{"name": m.Name, "role": camelCase(m.Role), "inSync": m.InSync, "backlogBytes": m.BacklogBytes})
	}
	return object{"type": "native", "instance": status.Instance, "active": status.Active, "quorum": status.Quorum,
		"instances": instances}
}

// camelCase turns "Running as standby" into "runningAsStandby".
func camelCase(phrase string) string {
	words := strings.Fields(strings.ToLower(strings.ReplaceAll(phrase, "-", "")))
	for i := 1; i < len(words); i++ {
		words[i] = strings.ToUpper(words[i][:1]) + words[i][1:]
	}
	return strings.Join(words, "")
}
