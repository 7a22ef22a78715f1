package catalog

// programGroups describes the programs that a queue manager can start, and namelists.
func programGroups() []group {
	return []group{
		{of(Process), []Attr{
			number("APPLTYPE", 0, nines, "UNIX").or("UNIX DEF CICS DOS IMS MVS NOTESAGENT NSK OS2 OS400 VMS WINDOWS WINDOWSNT WLM").works(),
			text("APPLICID", 256).works(), text("ENVRDATA", 128).works(), text("USERDATA", 128).works(),
		}},
		{of(Service), []Attr{
			choice("CONTROL", "MANUAL QMGR STARTONLY").works(), choice("SERVTYPE", "COMMAND SERVER").works(),
			text("STARTCMD", 255).works(), text("STARTARG", 255).works(), text("STOPCMD", 255).works(), text("STOPARG", 255).works(),
			text("STDOUT", 255).works(), text("STDERR", 255).works(),
		}},
		{of(Namelist), []Attr{objectName("NAMES").list(256).works(), number("NAMCOUNT", 0, 256, "0").readOnly()}},
	}
}
