// Package version names this release of Troika.
package version

import "runtime/debug"

// Product is the name in banners and messages.
const Product = "Troika"

// CommandLevel is the MQ command level whose syntax Troika reads.
const CommandLevel = 940

// Number is the release. A package build sets it with the linker's -X flag.
var Number = "0.1.1"

// Level identifies the source that the binary was built from.
func Level() string {
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, setting := range info.Settings {
			if setting.Key == "vcs.revision" {
				return setting.Value[:min(12, len(setting.Value))]
			}
		}
	}
	return "unknown"
}
