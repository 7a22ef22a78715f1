package config

import (
	"fmt"
	"strings"
)

// Censor returns an ini file, line for line, with nothing that might be a secret: no comment, no
// line that cannot be read, and no value of a password, a variable or an unknown key. It also
// returns the passwords, for the caller to look for elsewhere.
func Censor(path string) (text string, secrets []string, err error) {
	data, err := readUpTo(path, maxFileSize)
	if err != nil {
		return "", nil, err
	}
	var out strings.Builder
	current := stanza{}
	for _, line := range splitLines(data) {
		parsed := iniFile{stanzas: []stanza{{name: current.name}}}
		switch err := parsed.parseLine(Position{}, line); {
		case err != nil:
			out.WriteString("# (a line that cannot be read is withheld)")
		case len(parsed.stanzas) > 1:
			current = parsed.stanzas[1]
			out.WriteString(current.name + ":")
		case len(parsed.stanzas[0].settings) > 0:
			s := parsed.stanzas[0].settings[0]
			r, known := ruleFor(current.name, s.key)
			secret := strings.Contains(strings.ToLower(s.key), "password")
			if secret {
				secrets = append(secrets, s.value)
			}
			if secret || !known || r.keys == anyKey {
				s.value = "(withheld)"
			}
			fmt.Fprintf(&out, "   %s=%s", s.key, s.value)
		}
		out.WriteByte('\n')
	}
	return out.String(), secrets, nil
}
