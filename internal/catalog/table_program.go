package catalog

import (
	"github.com/troika-mq/troika/internal/argv"
	"github.com/troika-mq/troika/internal/mq"
)

// programGroups describes the programs that a queue manager can start, and namelists.
func programGroups() []group {
	return []group{
		{of(Process), []Attr{
			number("APPLTYPE", 0, nines, "UNIX").works().
				or("UNIX DEF CICS DOS IMS MVS NOTESAGENT NSK OS2 OS400 VMS WINDOWS WINDOWSNT WLM").
				mqi(mq.SelectApplType, 6, 6, 1, 5, 3, 2, 22, 13, 4, 8, 12, 9, 11, 23),
			text("APPLICID", 256).mqi(mq.SelectApplID).checked(checkTriggeredProgram),
			text("ENVRDATA", 128).mqi(mq.SelectEnvData).checked(argv.Check),
			text("USERDATA", 128).mqi(mq.SelectUserData).works(),
		}},
		{of(Service), []Attr{
			choice("CONTROL", "MANUAL QMGR STARTONLY").works(), choice("SERVTYPE", "COMMAND SERVER").works(),
			text("STARTCMD", 255).works(), text("STARTARG", 255).checked(argv.Check),
			text("STOPCMD", 255).works(), text("STOPARG", 255).checked(argv.Check),
			text("STDOUT", 255).works(), text("STDERR", 255).works(),
		}},
		{of(Namelist), []Attr{objectName("NAMES").mqi(mq.SelectNames).list(256).works(),
			number("NAMCOUNT", 0, 256, "0").mqi(mq.SelectNameCount).readOnly()}},
	}
}

func checkTriggeredProgram(text string) error {
	text, _ = argv.CutBackground(text)
	if err := argv.Check(text); err != nil {
		return err
	}
	args, _ := argv.Split(text) // It has been checked.
	if argv.AwaitsScript(args) {
		return argv.ErrAwaitsScript
	}
	return nil
}
