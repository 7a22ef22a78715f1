// Package tshark checks Troika's traffic against Wireshark's MQ dissector. Its test needs tshark and
// no privilege: run "make tshark".
package tshark
