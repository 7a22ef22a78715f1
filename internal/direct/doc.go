// Package direct reads and writes sockets without telling Go's scheduler of each system call.
//
// The scheduler takes any call for one that may block: it wakes its monitor thread, which then polls
// every 20 microseconds and hands the caller's processor to another thread. A socket's calls never
// block, and with small messages that work costs more than the calls do. Waiting, deadlines, errors
// and closing remain those of package net.
package direct
