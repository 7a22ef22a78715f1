package installer

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"

	"github.com/troika-mq/troika/internal/config"
	"github.com/troika-mq/troika/internal/layout"
)

// MoveMember gives an instance of the group a new ReplicationAddress, as host:port, in this host's
// qm.ini. Every other line stays as it is, and a file that would not be valid is not written.
func MoveMember(qm layout.QueueManager, name, address string) error {
	return exclusively(qm.Root, func() error {
		settings, err := config.ReadQueueManager(qm.Ini())
		if err != nil {
			return err
		}
		var members []config.Member
		if settings.NativeHA != nil {
			members = settings.NativeHA.Members
		}
		for _, member := range members {
			switch {
			case member.Name != name:
			case member.Address == address:
				return nil
			case member.Path != qm.Ini():
				return member.Errorf("this AutoConfig file gives the address: change it to %s, and run this command again",
					config.FormatAddress(address))
			default:
				return rewriteIni(qm, member.Line, "   ReplicationAddress="+config.FormatAddress(address))
			}
		}
		return config.Position{Path: qm.Ini()}.Errorf("no NativeHAInstance stanza has the Name %.80q", name)
	})
}

func rewriteIni(qm layout.QueueManager, line int, text string) error {
	path, err := filepath.EvalSymlinks(qm.Ini())
	if err != nil {
		return err
	}
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	content, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	content = replaceLine(content, line, text)
	trial := qm.Ini() + ".trial"
	defer os.Remove(trial)
	if err := os.WriteFile(trial, content, 0o600); err != nil {
		return err
	}
	if _, err := config.ReadQueueManager(trial); err != nil {
		if fault := (*config.Error)(nil); errors.As(err, &fault) && fault.Path == trial {
			fault.Path = qm.Ini()
		}
		return err
	}
	return layout.ReplaceFile(path, content, info.Mode().Perm())
}

// replaceLine puts ASCII text in place of a line, counted from 1, in the file's own encoding and
// with its own line endings.
func replaceLine(content []byte, line int, text string) []byte {
	encode := encodingOf(content)
	cr, lf := encode("\r"), encode("\n")
	start, at := 0, 0
	for ; at < len(content); at += len(lf) {
		rest := content[at:]
		if !bytes.HasPrefix(rest, cr) && !bytes.HasPrefix(rest, lf) {
			continue
		}
		if line--; line == 0 {
			break
		}
		if bytes.HasPrefix(rest, encode("\r\n")) {
			at += len(cr)
		}
		start = at + len(lf)
	}
	return bytes.Join([][]byte{content[:start], encode(text), content[at:]}, nil)
}

// encodingOf returns what writes ASCII as an ini file does: in UTF-16 of either order, or in bytes.
func encodingOf(content []byte) func(string) []byte {
	var before, after []byte
	switch {
	case len(content) < 2 || len(content)%2 != 0:
	case bytes.HasPrefix(content, []byte{0xff, 0xfe}), content[0] != 0 && content[1] == 0:
		after = []byte{0}
	case bytes.HasPrefix(content, []byte{0xfe, 0xff}), content[0] == 0 && content[1] != 0:
		before = []byte{0}
	}
	return func(text string) (encoded []byte) {
		for _, c := range []byte(text) {
			encoded = append(append(append(encoded, before...), c), after...)
		}
		return encoded
	}
}
