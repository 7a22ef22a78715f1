package config

import (
	"errors"
	"fmt"
	"net"
	"net/netip"
	"strconv"
	"strings"

	"github.com/troika-mq/troika/internal/typographic"
)

// DefaultPort is the port of a CONNAME that names none.
const DefaultPort = 1414

// maxConnNames bounds a CONNAME list.
const maxConnNames = 64

// ParseConnName turns a connection name list such as "a(1414), b, ::1(1415)" into host:port
// addresses, in order.
func ParseConnName(list string) ([]string, error) {
	if strings.Count(list, ",") >= maxConnNames {
		return nil, fmt.Errorf("the connection name lists more than %d hosts", maxConnNames)
	}
	var addresses []string
	for entry := range strings.SplitSeq(list, ",") {
		if strings.TrimSpace(entry) == "" {
			continue
		}
		address, err := ParseAddress(entry, DefaultPort)
		if err != nil {
			return nil, err
		}
		addresses = append(addresses, address)
	}
	if len(addresses) == 0 {
		return nil, errors.New("the connection name is empty: write it as host(port)")
	}
	return addresses, nil
}

// ParseAddress turns "host(port)" or "host" into host:port.
func ParseAddress(text string, defaultPort int) (string, error) {
	return parseAddress(text, defaultPort, false)
}

// FormatAddress turns host:port into "host(port)".
func FormatAddress(address string) string {
	host, port, err := net.SplitHostPort(address)
	if err != nil {
		return address
	}
	return host + "(" + port + ")"
}

// parseAddress also takes "(port)", meaning every interface, when anyHost is set.
func parseAddress(text string, port int, anyHost bool) (string, error) {
	text = strings.TrimSpace(text)
	host, rest, hasPort := strings.Cut(text, "(")
	if hasPort {
		digits, closed := strings.CutSuffix(rest, ")")
		n, err := strconv.ParseUint(strings.TrimSpace(digits), 10, 16)
		if !closed || err != nil || n == 0 {
			return "", fmt.Errorf("%.300q has no valid port: write host(port) with a port from 1 to 65535", text)
		}
		port = int(n)
	}
	host = strings.TrimSpace(host)
	if strings.HasPrefix(host, "[") && strings.HasSuffix(host, "]") {
		host = host[1 : len(host)-1]
	}
	if everywhere := anyHost && hasPort && host == ""; !everywhere && !validHost(host) {
		return "", fmt.Errorf("%.300q has no valid host: write host(port) with a host name or an IP address", text)
	}
	return net.JoinHostPort(host, strconv.Itoa(port)), nil
}

func validHost(host string) bool {
	if ip, err := netip.ParseAddr(host); err == nil {
		return ip.Zone() == "" || madeOf(ip.Zone(), "._-")
	}
	mistypedIP := strings.Trim(host, "0123456789.") == ""
	return !mistypedIP && len(host) <= 253 && madeOf(host, "._-")
}

// madeOf reports whether s holds only ASCII letters, digits and the given punctuation.
func madeOf(s, punctuation string) bool {
	return !strings.ContainsFunc(s, func(c rune) bool {
		alphanumeric := 'A' <= c && c <= 'Z' || 'a' <= c && c <= 'z' || '0' <= c && c <= '9'
		return !alphanumeric && !strings.ContainsRune(punctuation, c)
	})
}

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
