package catalog

import "github.com/troika-mq/troika/internal/argv"

// programGroups describes the programs that a queue manager can start, and namelists.
func programGroups() []group {
	return []group{
		{of(Process), []Attr{
			number("APPLTYPE", 0, nines, "UNIX").or("UNIX DEF CICS DOS IMS MVS NOTESAGENT NSK OS2 OS400 VMS WINDOWS WINDOWSNT WLM").works(),
			text("APPLICID", 256).checked(checkTriggeredProgram), text("ENVRDATA", 128).checked(argv.Check),
			text("USERDATA", 128).works(),
		}},
		{of(Service), []Attr{
			choice("CONTROL", "MANUAL QMGR STARTONLY").works(), choice("SERVTYPE", "COMMAND SERVER").works(),
			text("STARTCMD", 255).works(), text("STARTARG", 255).checked(argv.Check),
			text("STOPCMD", 255).works(), text("STOPARG", 255).checked(argv.Check),
			text("STDOUT", 255).works(), text("STDERR", 255).works(),
		}},
		{of(Namelist), []Attr{objectName("NAMES").list(256).works(), number("NAMCOUNT", 0, 256, "0").readOnly()}},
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
