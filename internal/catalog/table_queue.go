package catalog

func queueGroups() []group {
	all, holding := of(QLocal, QModel, QAlias, QRemote), of(QLocal, QModel)
	return []group{
		{all, []Attr{
			choice("PUT", onOff).works(),
			choice("DEFPSIST", noYes).works(),
			number("DEFPRTY", 0, 9, "0").works(),
			choice("DEFPRESP", "SYNC ASYNC").kept("the application chooses whether a put waits for its answer"),
			number("CAPEXPRY", 1, nines, "NOLIMIT").or("NOLIMIT").works(),
			text("CUSTOM", 128).kept("to limit expiry, set CAPEXPRY as an attribute of its own"),
		}},
		{all, allKept(noStatistics, choice("OTELTRAC", "QMGR OFF ON"), choice("OTELPCTL", "QMGR MANUAL AUTO"))},
		{of(QLocal, QModel, QAlias), []Attr{
			choice("GET", onOff).works(),
			choice("DEFREADA", "NO YES DISABLED").kept("the application chooses whether messages are sent ahead"),
			choice("PROPCTL", "COMPAT ALL FORCE NONE V6COMPAT").works(),
		}},
		{of(QLocal, QAlias, QRemote), append(allWork(
			objectName("CLUSTER"), objectName("CLUSNL"), choice("DEFBIND", "OPEN NOTFIXED GROUP"),
			number("CLWLPRTY", 0, 9, "0"), number("CLWLRANK", 0, 9, "0")),
			choice("SCOPE", "QMGR CELL").refused("Troika has no cell directory to route messages by"),
		)},
		{holding, []Attr{
			number("MAXDEPTH", 0, nines, "5000").works(),
			number("MAXMSGL", 0, maxMessageSize, "4194304").works(),
			choice("MSGDLVSQ", "PRIORITY FIFO").works(),
			objectName("BOQNAME").works(),
			number("BOTHRESH", 0, nines, "0").works(),
			flag("HARDENBO", "HARDENBO").kept("every backout is logged, but a failover or restart returns uncommitted gets without counting one"),
			text("CLCHNAME", 20).kept(oneClusterQueue),
			choice("DISTL", noYes),
			choice("IMGRCOVQ", "QMGR YES NO").kept(noImages),
			number("MAXFSIZE", 20, 267386880, "DEFAULT").or("DEFAULT").kept("a queue has no file of its own"),
			choice("NPMCLASS", "NORMAL HIGH").works(),
			number("RETINTVL", 0, nines, "999999999"),
			objectName("STREAMQ").refused("no copies of messages would reach that queue"),
			choice("STRMQOS", "BESTEF MUSTDUP"),
			choice("USAGE", "NORMAL XMITQ").works(),
		}},
		{holding, []Attr{
			flag("TRIGGER", "NOTRIGGER").works(), choice("TRIGTYPE", "FIRST EVERY DEPTH NONE").works(),
			number("TRIGDPTH", 1, nines, "1").works(), number("TRIGMPRI", 0, 9, "0").works(), text("TRIGDATA", 64).works(),
			objectName("INITQ").works(), objectName("PROCESS").works(),
		}},
		{holding, allKept(noEvents,
			number("QDEPTHHI", 0, 100, "80"), number("QDEPTHLO", 0, 100, "20"), choice("QDPHIEV", offOn),
			choice("QDPLOEV", offOn), choice("QDPMAXEV", onOff), choice("QSVCIEV", "NONE HIGH OK"),
			number("QSVCINT", 0, nines, "999999999"),
		)},
		{holding, allKept(noStatistics,
			choice("ACCTQ", "QMGR ON OFF"), choice("MONQ", asQMgrRate), choice("STATQ", "QMGR ON OFF"),
		)},
		{of(QLocal), []Attr{
			flag("SHARE", "SHARE").works(),
			choice("DEFSOPT", "SHARED EXCL").works(),
			choice("CLWLUSEQ", "QMGR ANY LOCAL").works(),
			choice("DEFTYPE", "PREDEFINED PERMDYN TEMPDYN").readOnly(),
			number("CURDEPTH", 0, nines, "0").readOnly(),
			number("IPPROCS", 0, nines, "0").readOnly(),
			number("OPPROCS", 0, nines, "0").readOnly(),
		}},
		{of(QModel), []Attr{
			flag("SHARE", "NOSHARE").works(), choice("DEFSOPT", "EXCL SHARED").works(), choice("DEFTYPE", "TEMPDYN PERMDYN").works(),
		}},
		{of(QAlias), []Attr{objectName("TARGET").works(), choice("TARGTYPE", "QUEUE TOPIC").works()}},
		{of(QRemote), allWork(text("RNAME", 48), objectName("RQMNAME"), objectName("XMITQ"))},
	}
}
