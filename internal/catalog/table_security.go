package catalog

import "strings"

// authorities are the authorities that an AuthRec can hold, in the order in which they are shown.
const authorities = "ALTUSR BROWSE CHG CLR CONNECT CRT DLT DSP GET INQ PUT PASSALL PASSID SET SETALL SETID " +
	"CTRL CTRLX PUB SUB RESUME SYSTEM"

func securityGroups() []group {
	return []group{
		{of(IDPWOS, IDPWLDAP), []Attr{
			choice("ADOPTCTX", yesNo).works(), number("FAILDLAY", 0, 60, "1").works(),
			choice("CHCKLOCL", "OPTIONAL NONE REQUIRED REQDADM").works(),
		}},
		{of(IDPWOS), []Attr{
			choice("CHCKCLNT", "REQDADM NONE OPTIONAL REQUIRED").works(),
			choice("AUTHENMD", "OS PAM").kept("Troika has no PAM, so CONNAUTH cannot name an object that asks for it"),
		}},
		{of(IDPWLDAP), allWork(
			choice("CHCKCLNT", "REQUIRED NONE OPTIONAL REQDADM"), choice("AUTHORMD", "OS SEARCHGRP SEARCHUSR SRCHGRPSN"),
			text("BASEDNG", 1024), text("BASEDNU", 1024), text("CLASSGRP", 128), text("CLASSUSR", 128),
			text("FINDGRP", 128), text("GRPFIELD", 128), text("SHORTUSR", 128), text("USRFIELD", 128),
			choice("NESTGRP", noYes), choice("SECCOMM", "NO YES ANON"),
			text("CONNAME", 264), text("LDAPUSER", 1024), text("LDAPPWD", 256).secret(),
		)},
		{of(CRLLDAP), []Attr{text("CONNAME", 264), text("LDAPUSER", 1024), text("LDAPPWD", 256).secret()}},
		{of(OCSP), []Attr{text("OCSPURL", 256)}},
		{of(ChlAuth), []Attr{custom()}},
		{of(ChlAuth), allWork(
			shown("CHLAUTH"), choice("TYPE", "ADDRESSMAP BLOCKADDR BLOCKUSER QMGRMAP SSLPEERMAP USERMAP"),
			text("ADDRESS", 264), text("ADDRLIST", 264).list(256), text("USERLIST", 1024).list(100),
			text("CLNTUSER", 1024), text("QMNAME", 48), text("SSLPEER", 1024), text("SSLCERTI", 1024),
			choice("USERSRC", "MAP NOACCESS CHANNEL"), text("MCAUSER", 1024),
			choice("CHCKCLNT", "ASQMGR REQUIRED REQDADM"), choice("WARN", noYes),
		)},
		{of(AuthRec), allWork(
			text("PROFILE", 48),
			choice("OBJTYPE", "QUEUE AUTHINFO CHANNEL CLNTCONN COMMINFO LISTENER NAMELIST PROCESS QMGR RQMNAME SERVICE TOPIC"),
			text("ENTITY", 1024).readOnly(), choice("ENTTYPE", "GROUP PRINCIPAL").readOnly(),
			choice("AUTHLIST", "NONE "+authorities).list(len(strings.Fields(authorities))).readOnly(),
		)},
	}
}
