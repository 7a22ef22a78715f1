package mqsc

import (
	"fmt"
	"strings"

	"github.com/troika-mq/troika/internal/argv"
	"github.com/troika-mq/troika/internal/catalog"
)

// IDNoShell is the warning for shell syntax in a PROCESS or a SERVICE.
const IDNoShell = "TRK8008W"

// The ways to have a shell. In both, it reads only what the administrator wrote.
const (
	processRemedy = `APPLICID('/bin/sh -c ''exec /opt/app/job "$0" >>/tmp/job.log 2>&1'''), where "$0" is the MQTMC2`
	serviceRemedy = `STARTCMD('/bin/sh') STARTARG('-c ''exec /opt/app/job >>/tmp/job.log 2>&1''')`
)

// ShellWarning returns what to tell the writer of an attribute of a PROCESS or a SERVICE if it was
// written for a shell, or "".
func ShellWarning(attr, text string) string {
	found, remedy := "", serviceRemedy
	switch attr {
	case "APPLICID", "ENVRDATA":
		text, _ = argv.CutBackground(text)
		found, remedy = argv.ShellSyntax(text), processRemedy
		if attr == "APPLICID" && found == "" {
			found = argv.Assignment(text)
		}
	case "STARTARG", "STOPARG":
		found = argv.ShellSyntax(text)
	case "STARTCMD", "STOPCMD", "STDOUT", "STDERR":
		if !strings.Contains(text, "'") { // These are paths, in which a quote is only a character.
			found = argv.ShellSyntax(text)
		}
	}
	if found == "" {
		return ""
	}
	return fmt.Sprintf("%s holds %s, but no shell reads it, so that is plain text. "+
		"Put it in a script, or name a shell: %s.", attr, found, remedy)
}

func shellWarnings(attr string, value catalog.Value) []Message {
	if text := ShellWarning(attr, value.Text()); text != "" {
		return []Message{{ID: IDNoShell, Text: text}}
	}
	return nil
}
