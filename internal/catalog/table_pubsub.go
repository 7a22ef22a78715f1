package catalog

// maxTopicString also bounds a selector and a subscription's name.
const maxTopicString = 10240

func pubSubGroups() []group {
	const delivery = "ASPARENT ALL ALLAVAIL ALLDUR"
	return []group{
		{of(Topic, Sub), allWork(text("TOPICSTR", maxTopicString).verbatim())},
		{of(Topic), allWork(
			choice("TYPE", "LOCAL"), choice("DURSUB", "ASPARENT YES NO"), choice("PUB", "ASPARENT "+onOff),
			choice("SUB", "ASPARENT "+onOff), choice("DEFPSIST", "ASPARENT YES NO"),
			number("DEFPRTY", 0, 9, "ASPARENT").or("ASPARENT"), choice("PMSGDLV", delivery), choice("NPMSGDLV", delivery),
			choice("WILDCARD", "PASSTHRU BLOCK"), objectName("MDURMDL"), objectName("MNDURMDL"),
			choice("USEDLQ", "ASPARENT YES NO"), number("CAPEXPRY", 1, nines, "ASPARENT").or("ASPARENT NOLIMIT"),
		)},
		{of(Topic), allKept(localTopics, choice("CLROUTE", "DIRECT TOPICHOST"), choice("PUBSCOPE", "ASPARENT QMGR ALL"),
			choice("SUBSCOPE", "ASPARENT QMGR ALL"), choice("PROXYSUB", "FIRSTUSE FORCE"),
		)},
		{of(Topic), []Attr{
			objectName("CLUSTER").
				refused("topics cannot be clustered, so subscribers on other queue managers would receive nothing"),
			choice("MCAST", "ASPARENT ENABLED DISABLED ONLY").refused(noMulticast, "ENABLED", "DISABLED"),
			objectName("COMMINFO").kept(noMulticast),
			choice("DEFPRESP", "ASPARENT SYNC ASYNC").kept("the application chooses whether to wait"), custom(),
		}},
		{of(Sub), allWork(
			objectName("TOPICOBJ"), objectName("DEST"), objectName("DESTQMGR"), choice("DESTCLAS", "PROVIDED MANAGED"),
			bytesInHex("DESTCORL", 24), bytesInHex("PUBACCT", 32), text("PUBAPPID", 32),
			text("SELECTOR", maxTopicString).verbatim(), text("USERDATA", maxTopicString),
			choice("PSPROP", "MSGPROP NONE COMPAT RFH2"), number("PUBPRTY", 0, 9, "ASPUB").or("ASPUB ASQDEF"),
			text("SUBUSER", 1024), choice("VARUSER", "ANY FIXED"), choice("DURABLE", yesNo).readOnly(),
			choice("SUBTYPE", "ADMIN API PROXY").readOnly(), shown("SUBID"), shown("SELTYPE"),
		)},
		{of(Sub), []Attr{
			choice("SUBSCOPE", "ALL QMGR").kept(localTopics),
			number("EXPIRY", 0, nines, "UNLIMITED").or("UNLIMITED").works(),
			choice("REQONLY", noYes).works(),
			number("SUBLEVEL", 0, 9, "1").refused("no subscription intercepts another's publications"),
			choice("WSCHEMA", "TOPIC CHAR").works(),
		}},
		{of(CommInfo), []Attr{
			choice("TYPE", "MULTICAST"), choice("BRIDGE", onOff), number("CCSID", 1, 65535, "ASPUB").or("ASPUB"),
			choice("COMMEV", offOn+" EXCEPTION"), choice("ENCODING", "ASPUB NORMAL REVERSED S390 TNS"),
			text("GRPADDR", 264).initially("239.0.0.0"), number("MCHBINT", 0, 999999, "2000"),
			choice("MCPROP", "ALL REPLY USER NONE COMPAT"), number("MONINT", 0, nines, "60"),
			number("MSGHIST", 0, nines, "100"), choice("NSUBHIST", "NONE ALL"), number("PORT", 1, 65535, "1414"),
		}},
	}
}
