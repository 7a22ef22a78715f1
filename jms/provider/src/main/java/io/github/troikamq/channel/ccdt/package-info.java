/**
 * Reads JSON client channel definition tables, and puts their entries in the order in which a client tries them. It
 * accepts, refuses and orders as the Go package internal/ccdt does: both run the cases in
 * internal/ccdt/testdata/cases.json. Every complaint names its line.
 */
package io.github.troikamq.channel.ccdt;
