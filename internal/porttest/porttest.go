// Package porttest finds a port for a program that cannot be handed a listener.
package porttest

import (
	"net"
	"testing"
)

// Free returns a loopback port that was free a moment ago.
func Free(t testing.TB) int {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	return listener.Addr().(*net.TCPAddr).Port
}
