// Package conformance holds the tests that every chat adapter passes, each through its real client
// library against a loopback server.
package conformance
