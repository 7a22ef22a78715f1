package clientcmd

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/troika-mq/troika/cmd/internal/cli"
	"github.com/troika-mq/troika/internal/config"
	"github.com/troika-mq/troika/internal/layout"
	"github.com/troika-mq/troika/internal/version"
)

var dspmqinst = cli.Command{
	Name:      "dspmqinst",
	Usage:     "[-n NAME] [-p PATH]",
	Summary:   "Show the host's one installation.",
	UsageCode: 36,
	Help:      "The exit code is 44 if no installation has that name or path, and 59 if only one of the two fits.",
	Run:       runDspmqinst,
}

func runDspmqinst(_ context.Context, call *cli.Call) error {
	const noEntry, mismatch = 44, 59
	own := layout.InstallationPath()
	name := call.Flags.String("n", "", "only if it has this `NAME`")
	path := call.Flags.String("p", "", "only if it is in this `PATH`")
	if _, err := call.Parse(0, 0); err != nil {
		return err
	}
	nameFits, pathFits := strings.EqualFold(*name, config.InstallationName), filepath.Clean(*path) == own
	if *name != "" && !nameFits || *path != "" && !pathFits {
		code := noEntry
		if nameFits || pathFits {
			code = mismatch
		}
		return cli.Exit(code,
			fmt.Errorf("dspmqinst: there is no such installation: the only one is %s, in %s", config.InstallationName, own))
	}
	for _, field := range [][2]string{
		{"InstName", config.InstallationName}, {"InstDesc", ""}, {"Identifier", "1"}, {"InstPath", own},
		{"Version", version.Number}, {"Primary", "Yes"}, {"State", "Available"}, {"LicenseType", licence},
	} {
		call.Printf("%-15s%s\n", field[0]+":", field[1])
	}
	return nil
}
