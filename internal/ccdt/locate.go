package ccdt

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"

	"github.com/troika-mq/troika/internal/config"
	"github.com/troika-mq/troika/internal/layout"
)

const defaultFile = "AMQCLCHL.TAB"

// A Source is where a client's channels are defined. One of Server and Table is set, or neither if
// nothing defines any.
type Source struct {
	Server string // in the form of MQSERVER
	Table  string // a path or a URL
	From   string // the setting that says so
}

// Locate applies MQ's order of precedence to the environment and mqclient.ini.
func Locate(p config.Process, ini *config.Client, root layout.Root) Source {
	server, url := p.Setting("MQSERVER"), p.Setting("MQCCDTURL")
	dir, file := p.Setting("MQCHLLIB"), p.Setting("MQCHLTAB")
	table := join(cmp.Or(dir, ini.TableDir, string(root)), cmp.Or(file, ini.TableFile, defaultFile))
	switch {
	case server != "":
		return Source{Server: server, From: "MQSERVER"}
	case url != "":
		return Source{Table: url, From: "MQCCDTURL"}
	case dir != "" || file != "":
		return Source{Table: table, From: "MQCHLLIB and MQCHLTAB"}
	case ini.Server != "":
		return Source{Server: ini.Server, From: ini.Path}
	case ini.TableDir != "" || ini.TableFile != "":
		return Source{Table: table, From: ini.Path}
	}
	if _, err := os.Stat(p.Path(table)); err == nil {
		return Source{Table: table, From: "the default of MQCHLLIB and MQCHLTAB"}
	}
	return Source{}
}

// Resolve returns the location at which this process finds the table that p means.
func Resolve(p config.Process, location string) string {
	switch scheme := schemeOf(location); {
	case scheme == "":
		return p.Path(location)
	case scheme == "file" && p.Dir != "":
		return p.Path(pathOf(location))
	}
	return location
}

// join leaves the slashes of a URL as they are.
func join(dir, file string) string {
	if filepath.IsAbs(file) {
		return file
	}
	return strings.TrimSuffix(dir, "/") + "/" + file
}
