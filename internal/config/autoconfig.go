package config

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode"
)

// The extensions of the files that count in a directory.
const (
	IniExtension  = ".ini"
	MQSCExtension = ".mqsc"
)

const nameInsert = "QMNAME"

var configTimeout = bound{"ConfigTimeout", 0, 999_999}

// AutoConfig holds the files that an instance applies when it starts.
type AutoConfig struct {
	// Ini has been merged into the settings. It is nil without IniConfig.
	Ini *Source
	// Inserts are QMNAME, AUTOCL in a uniform cluster, and the Variables stanza, by upper-case name.
	Inserts map[string]string
	// Timeout is how long applications wait for the MQSC. Zero means until it is done.
	Timeout time.Duration

	mqsc setting
	dir  string
}

// ReadMQSC reads what MQSCConfig names, and returns nil without that key. A fault is an *Error.
func (a AutoConfig) ReadMQSC() (*Source, error) {
	if a.mqsc.value == "" {
		return nil, nil
	}
	return loadSource(a.mqsc, a.dir, MQSCExtension)
}

// ParseVariable reads crtmqm's NAME=VALUE.
func ParseVariable(text string) (Attribute, error) {
	name, value, found := strings.Cut(text, "=")
	switch {
	case !found:
		return Attribute{}, fmt.Errorf("%.80q is not NAME=VALUE", text)
	case strings.ContainsFunc(value, unicode.IsControl):
		return Attribute{}, fmt.Errorf("the value of %.80q holds a control character", name)
	}
	return Attribute{Name: name, Value: value}, checkVariable(name)
}

func checkVariable(name string) error {
	switch {
	case !variablePattern.MatchString(name):
		return fmt.Errorf("%.80q cannot name a variable: use a letter, then up to 47 of A-Z a-z 0-9 _", name)
	case strings.EqualFold(name, nameInsert):
		return fmt.Errorf("%s is always the queue manager's name: call the variable something else", name)
	}
	return nil
}

// inserts takes the queue manager's name from that of the directory that holds its qm.ini.
func (f *iniFile) inserts() map[string]string {
	inserts := map[string]string{}
	for _, set := range f.merged(variablesStanza).settings {
		inserts[strings.ToUpper(set.key)] = set.value
	}
	if name := f.merged(clusterStanza).value("ClusterName"); name != "" {
		inserts[clusterInsert] = name
	}
	inserts[nameInsert] = strings.NewReplacer("!", ".", "&", "/").Replace(filepath.Base(filepath.Dir(f.path)))
	return inserts
}

// include adds the stanzas that IniConfig names after the file's own, so that their keys count and
// nothing is taken away.
func (f *iniFile) include() (*Source, error) {
	set, _ := f.merged(autoStanza).get("IniConfig")
	if set.value == "" {
		return nil, nil
	}
	source, err := loadSource(set, filepath.Dir(f.path), IniExtension)
	if err != nil {
		return nil, err
	}
	for _, file := range source.Files {
		fragment, err := parseIni(file.Path, file.Content)
		if err != nil {
			return nil, err
		}
		f.add(fragment)
	}
	return source, nil
}

func (f *iniFile) add(fragment *iniFile) {
	earlier := len(f.stanzas)
	for _, s := range fragment.stanzas {
		inserts := f.inserts()
		for i := range s.settings {
			s.settings[i].value, _ = Expand(s.settings[i].value, inserts)
		}
		// An instance that an earlier file lists is the same instance, not a fourth.
		same := slices.IndexFunc(f.stanzas[:earlier], func(other stanza) bool {
			return strings.EqualFold(s.name, memberStanza) && strings.EqualFold(other.name, memberStanza) &&
				other.value("Name") == s.value("Name")
		})
		if same >= 0 {
			f.stanzas[same].settings = append(f.stanzas[same].settings, s.settings...)
		} else {
			f.stanzas = append(f.stanzas, s)
		}
	}
}

func (a *AutoConfig) read(f *iniFile) error {
	for _, set := range f.merged(variablesStanza).settings {
		if err := checkVariable(set.key); err != nil {
			return set.Errorf("%v", err)
		}
	}
	s := f.merged(autoStanza)
	a.mqsc, _ = s.get("MQSCConfig")
	a.Inserts, a.dir = f.inserts(), filepath.Dir(f.path)
	var seconds int
	err := read(s, configTimeout, &seconds)
	a.Timeout = time.Duration(seconds) * time.Second
	return err
}

const variableName = `[A-Za-z][A-Za-z0-9_]{0,47}`

var (
	insertPattern   = regexp.MustCompile(`\+` + variableName + `\+`)
	variablePattern = regexp.MustCompile(`^` + variableName + `$`)
)

// Expand replaces each insert such as +QMNAME+ whose name, in upper case, is in values. It leaves
// the others, and returns the first of them. A value is not searched for inserts.
func Expand(text string, values map[string]string) (expanded, unknown string) {
	expanded = insertPattern.ReplaceAllStringFunc(text, func(insert string) string {
		value, known := values[strings.ToUpper(strings.Trim(insert, "+"))]
		if known {
			return value
		}
		if unknown == "" {
			unknown = insert
		}
		return insert
	})
	return expanded, unknown
}
