package clientcmd

import (
	"context"
	"fmt"
	"os"
	"runtime"
	"strconv"
	"strings"

	"github.com/troika-mq/troika/cmd/internal/cli"
	"github.com/troika-mq/troika/internal/config"
	"github.com/troika-mq/troika/internal/layout"
	"github.com/troika-mq/troika/internal/version"
)

var dspmqver = cli.Command{
	Name:      "dspmqver",
	Usage:     "[-b] [-f FIELDS] [-p COMPONENTS]",
	Summary:   "Show the version and where Troika is installed.",
	UsageCode: 36,
	Help: `FIELDS is the sum of: 1 name, 2 version, 4 level, 8 build type, 16 platform, 32 mode,
64 operating system, 128 installation path, 256 installation description, 512 installation name,
1024 command level, 2048 primary, 4096 data path, 8192 licence. COMPONENTS is the sum of: 1 Troika,
64 TLS, 256 AMQP. IBM's other numbers show nothing.`,
	Run: runDspmqver,
}

func runDspmqver(_ context.Context, call *cli.Call) error {
	bare := call.Flags.Bool("b", false, "leave out the labels")
	fields := call.Flags.Uint("f", 0, "show only these `FIELDS`")
	wanted := call.Flags.Uint("p", 1, "show these `COMPONENTS`")
	call.Flags.Bool("a", false, "show all fields, as without -f")
	call.Flags.Bool("v", false, "likewise")
	call.Flags.Bool("i", false, "show all installations; a host has one")
	if _, err := call.Parse(0, 0); err != nil {
		return err
	}
	shown := 0
	for _, component := range components() {
		if *wanted&component.bit == 0 {
			continue
		}
		shown++
		if shown > 1 && !*bare {
			call.Printf("\n")
		}
		printVersionFields(call, component.fields, *fields, *bare)
	}
	if shown == 0 {
		fmt.Fprintf(call.Stderr, "Troika has none of the components in -p %d.\n", *wanted)
	}
	return nil
}

const licence = "Apache-2.0"

// A component and a versionField each have the bit by which dspmqver's flags choose them.
type component struct {
	bit    uint
	fields []versionField
}

type versionField struct {
	bit          uint
	label, value string
}

func components() []component {
	return []component{
		{1, productFields()},
		{64, []versionField{{1, "Name", "Go crypto/tls"}, {2, "Version", strings.TrimPrefix(runtime.Version(), "go")}}},
		{256, []versionField{{1, "Name", version.Product + " AMQP 1.0 service"}, {2, "Version", version.Number},
			{4, "Level", version.Level()}}},
	}
}

func productFields() []versionField {
	return []versionField{
		{1, "Name", version.Product},
		{2, "Version", version.Number},
		{4, "Level", version.Level()},
		{8, "BuildType", "Production (" + runtime.Version() + ")"},
		{16, "Platform", version.Product + " for " + runtime.GOOS + " (" + runtime.GOARCH + ")"},
		{32, "Mode", strconv.Itoa(strconv.IntSize) + "-bit"},
		{64, "O/S", operatingSystem()},
		{512, "InstName", config.InstallationName},
		{256, "InstDesc", ""},
		{2048, "Primary", "Yes"},
		{128, "InstPath", layout.InstallationPath()},
		{4096, "DataPath", string(layout.FromEnvironment())},
		{1024, "MaxCmdLevel", strconv.Itoa(version.CommandLevel)},
		{8192, "LicenseType", licence},
	}
}

func printVersionFields(call *cli.Call, fields []versionField, wanted uint, bare bool) {
	for _, field := range fields {
		switch {
		case wanted != 0 && wanted&field.bit == 0:
		case bare:
			call.Printf("%s\n", field.value)
		default:
			call.Printf("%-13s%s\n", field.label+":", field.value)
		}
	}
}

func operatingSystem() string {
	release, err := os.ReadFile("/proc/sys/kernel/osrelease")
	if err != nil {
		return runtime.GOOS
	}
	return "Linux " + strings.TrimSpace(string(release))
}
