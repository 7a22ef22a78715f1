package access

import (
	"cmp"
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strconv"
	"strings"
)

// An addressPattern has a span for each part of an address: four for IPv4 and eight for IPv6. With
// none it matches every address.
type addressPattern []span

type span struct{ low, high uint64 }

// A notation is how one version of IP writes its addresses.
type notation struct {
	separator   string
	parts, base int
	highest     uint64
}

var ipv4, ipv6 = notation{".", 4, 10, 0xFF}, notation{":", 8, 16, 0xFFFF}

// parseAddressPattern reads a pattern such as 192.0.2.*, 192.0.2.1-24 or 2001:DB8:*.
func parseAddressPattern(text string) (addressPattern, error) {
	if text = strings.TrimSpace(text); text == "" || text == "*" {
		return nil, nil
	}
	if address, err := netip.ParseAddr(text); err == nil {
		return patternOf(address), nil
	}
	n := ipv4
	if strings.Contains(text, ":") {
		n = ipv6
	}
	parts, err := n.split(text)
	pattern := make(addressPattern, len(parts))
	for i := 0; err == nil && i < len(parts); i++ {
		pattern[i], err = n.span(parts[i])
	}
	if err != nil {
		return nil, fmt.Errorf("%.80q is not an IP address pattern: %w. Write it as 192.0.2.*, 192.0.2.1-24 or 2001:DB8:*; "+
			"host names are not looked up", text, err)
	}
	return pattern, nil
}

// split fills in the parts that :: or a lone asterisk stands for.
func (n notation) split(text string) ([]string, error) {
	fields := func(text string) []string {
		if text == "" {
			return nil
		}
		return strings.Split(text, n.separator)
	}
	before, after, elided := strings.Cut(text, "::")
	parts := slices.Concat(fields(before), fields(after))
	missing := n.parts - len(parts)
	switch star := slices.Index(parts, "*"); {
	case missing == 0 && !elided:
		return parts, nil
	case missing > 0 && elided && strings.HasSuffix(text, "*"):
		return nil, errors.New("with :: it cannot end in an asterisk")
	case missing > 0 && elided:
		return slices.Insert(parts, len(fields(before)), slices.Repeat([]string{"0"}, missing)...), nil
	case missing > 0 && star >= 0 && !slices.Contains(parts[star+1:], "*"):
		return slices.Insert(parts, star, slices.Repeat([]string{"*"}, missing)...), nil
	case missing > 0 && strings.HasSuffix(text, n.separator+"*"):
		return append(parts, slices.Repeat([]string{"*"}, missing)...), nil
	}
	return nil, fmt.Errorf("it does not have %d parts", n.parts)
}

func (n notation) span(part string) (span, error) {
	if part == "*" {
		return span{0, n.highest}, nil
	}
	first, last, isRange := strings.Cut(part, "-")
	if !isRange {
		last = first
	}
	low, lowErr := strconv.ParseUint(first, n.base, 16)
	high, highErr := strconv.ParseUint(last, n.base, 16)
	if lowErr != nil || highErr != nil || low > high || high > n.highest {
		return span{}, fmt.Errorf("%.20q is not a number, a rising range or an asterisk", part)
	}
	return span{low, high}, nil
}

// patternOf returns the pattern that matches one address. An IPv4 client of an IPv6 socket counts
// as IPv4.
func patternOf(address netip.Addr) (pattern addressPattern) {
	address = address.Unmap()
	bytes := address.AsSlice()
	for i := 0; i < len(bytes); i++ {
		part := uint64(bytes[i])
		if address.Is6() {
			i++
			part = part<<8 | uint64(bytes[i])
		}
		pattern = append(pattern, span{part, part})
	}
	return pattern
}

func (p addressPattern) matches(address netip.Addr) bool {
	return len(p) == 0 || slices.EqualFunc(p, patternOf(address), func(want, have span) bool {
		return want.low <= have.low && have.high <= want.high
	})
}

// compare is positive if p is more specific than q: narrower in the first part in which they differ.
func (p addressPattern) compare(q addressPattern) int {
	return slices.CompareFunc(p, q, func(a, b span) int { return cmp.Compare(b.high-b.low, a.high-a.low) })
}
