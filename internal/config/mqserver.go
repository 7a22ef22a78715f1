package config

import (
	"errors"
	"fmt"
	"strings"

	"github.com/troika-mq/troika/internal/typographic"
)

// ServerForm is how MQSERVER is written.
const ServerForm = "CHANNEL/TCP/host(port),host(port)"

// ErrServerForm marks a value that lacks one of the three parts.
var ErrServerForm = errors.New("not of the form " + ServerForm)

// ParseServer reads a value of MQSERVER. It reads from the right, because a channel's name may hold a slash.
func ParseServer(server string) (channel string, addresses []string, err error) {
	if err := typographic.Check(server); err != nil {
		return "", nil, err
	}
	parts := strings.Split(strings.Trim(strings.TrimSpace(server), `'"`), "/")
	if last := len(parts) - 1; last >= 2 && strings.EqualFold(strings.TrimSpace(parts[last-1]), "TCP") {
		channel = strings.TrimSpace(strings.Join(parts[:last-1], "/"))
		if channel != "" && strings.TrimSpace(parts[last]) != "" {
			addresses, err = ParseConnName(parts[last])
			return channel, addresses, err
		}
	}
	return "", nil, fmt.Errorf("%.200q is %w", server, ErrServerForm)
}
