package config

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
)

// A Severity says what a Finding means for its file.
type Severity string

// The severities. Only Faulty means that the file is wrong.
const (
	Faulty   Severity = "error"
	Refused  Severity = "refused"
	NoEffect Severity = "no effect"
	Remark   Severity = "note"
)

// A Finding is one thing that a check says about a file.
type Finding struct {
	Position
	Severity Severity
	Message  string
	// Unmet marks a Refused setting that does not keep an instance from starting.
	Unmet bool
}

// Findingf returns a Finding at p.
func (p Position) Findingf(severity Severity, format string, args ...any) Finding {
	return Finding{Position: p, Severity: severity, Message: fmt.Sprintf(format, args...)}
}

// Fault returns an error as a Finding, at p unless the error has a place of its own.
func (p Position) Fault(err error) Finding {
	if located := new(Error); errors.As(err, &located) {
		return located.Findingf(Faulty, "%s", located.Message)
	}
	return p.Findingf(Faulty, "%v", err)
}

// The stanzas that only mqs.ini has, and those that only mqclient.ini has.
const (
	hostStanzas = "AllQueueManagers DefaultQueueManager QueueManager LogDefaults ApiExitCommon " +
		"ApiExitTemplate ExitProperties"
	clientStanzas = "ClientExitPath Application ApplicationDefaults MessageBuffer PreConnect JMQI"
	clientKeys    = "ChannelDefinitionDirectory ChannelDefinitionFile DefRecon ReconDelay MQReconnectTimeout " +
		"ServerConnectionParms"
)

// CheckIni checks a qm.ini, a fragment of one, an mqs.ini or an mqclient.ini, and says which it took
// the file for. It reads no other file.
func CheckIni(path string, data []byte) (kind string, findings []Finding) {
	f, err := parseIni(path, data)
	switch name := strings.ToLower(filepath.Base(path)); {
	case err != nil:
		return "ini", []Finding{Position{Path: path}.Fault(err)}
	case f.has(hostStanzas, ""):
		return "mqs.ini", f.checkHost()
	case strings.Contains(name, "mqclient") || f.has(clientStanzas, clientKeys):
		_, findings = f.client()
		return "mqclient.ini", findings
	}
	findings = f.classify()
	for _, err := range f.faults() {
		if err != nil {
			findings = append(findings, Position{Path: path}.Fault(err))
		}
	}
	findings = append(findings, f.openings()...)
	slices.SortStableFunc(findings, func(a, b Finding) int { return cmp.Compare(a.Line, b.Line) })
	return "qm.ini", findings
}

// has reports whether the file has one of the listed stanzas or keys.
func (f *iniFile) has(stanzas, keys string) bool {
	return slices.ContainsFunc(f.stanzas, func(s stanza) bool {
		return listed(stanzas, s.name) ||
			slices.ContainsFunc(s.settings, func(set setting) bool { return listed(keys, set.key) })
	})
}

func (f *iniFile) checkHost() (findings []Finding) {
	for _, s := range f.stanzas {
		switch {
		case !listed("QueueManager DefaultQueueManager", s.name):
			findings = append(findings,
				s.Findingf(NoEffect, "%s has no effect: Troika takes only the list of queue managers from mqs.ini", s.name))
		case s.value("Name") == "":
			findings = append(findings, s.Findingf(Faulty, "this %s has no Name: add Name=QMGR", s.name))
		}
	}
	return findings
}

// faults returns what is wrong with the values that the file has. It may be a fragment, so what it
// lacks is no fault, and neither is a value that an insert supplies.
func (f *iniFile) faults() []error {
	whole := true
	for i := range f.stanzas {
		s := &f.stanzas[i]
		before := len(s.settings)
		s.settings = slices.DeleteFunc(s.settings, func(set setting) bool { return insertPattern.MatchString(set.value) })
		if len(s.settings) < before && listed(localStanza+" "+memberStanza, s.name) {
			s.name, whole = "", false
		}
	}
	qm := QueueManager{Log: DefaultLog}
	local, members := f.merged(localStanza), f.all(memberStanza)
	if kind := f.merged(logStanza).value("LogType"); strings.EqualFold(kind, "REPLICATED") || len(members) > 0 {
		qm.NativeHA = new(NativeHA)
	}
	faults := []error{qm.readLog(f.merged(logStanza)), qm.readListener(f.merged(listenerStanza)),
		read(f.merged(errorLogStanza), errorLogSize, &qm.ErrorLogSize), qm.AutoConfig.read(f),
		qm.readMemory(f.merged(memoryStanza))}
	if web := f.merged(webStanza); web.value("Address") != "" {
		faults = append(faults, qm.readWeb(web))
	}
	if floating := f.merged(floatingStanza); floating.value("Address") != "" {
		faults = append(faults, qm.readFloatingIP(floating))
	}
	if name := local.value("Name"); whole && name != "" && len(members) >= GroupSize {
		_, err := f.nativeHA()
		return append(faults, err)
	}
	var earlier []Member
	for _, s := range members {
		member, err := readMember(s, earlier)
		faults = append(faults, err)
		if err == nil {
			earlier = append(earlier, member)
		}
	}
	if len(members) > GroupSize {
		faults = append(faults, checkSize(members, setting{}))
	}
	return append(faults, new(NativeHA).readHeartbeat(local))
}
