//go:build !real

package chattest

import "testing"

// CheckSpecs checks a server's requests against its platform's API description, but only under
// the build tag real: the descriptions are not part of the repository.
func CheckSpecs(testing.TB, Server) {}
