package agent_test

import (
	"os"
	"testing"

	"zoe/engine/attempt"
)

func TestMain(m *testing.M) {
	if len(os.Args) > 1 && os.Args[1] == attempt.Subcommand {
		os.Exit(attempt.Main(os.Args[2:]))
	}
	os.Exit(m.Run())
}
