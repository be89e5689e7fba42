//go:build real

package main_test

import (
	"path/filepath"
	"strings"
	"testing"

	"zoe/internal/pgtest"
	"zoe/internal/zoetest"
)

// Two services share PostgreSQL. The first is killed at Gate 1, and the other finishes the request.
func TestRealAStandbyServiceTakesOverTheChat(t *testing.T) {
	t.Parallel()
	database := pgtest.Start(t)
	for platform := range chatServers {
		url := database.Database()
		t.Run(string(platform), func(t *testing.T) {
			t.Parallel()
			r := newRooms(t, platform)[0]
			r.z.Agent(zoetest.Agent{})
			r.z.Setenv("ZOE_DATABASE_URL", url)
			r.serve()
			before, _ := r.Connections()
			r.z.Setenv("ZOE_HOME", filepath.Join(r.z.Root, "standby"))
			standby := r.z.Start("serve")
			r.z.WaitFor("the standby", func() bool { return strings.Contains(standby.Stderr(), "Zoe is running") })
			root, gate := r.toGate1()
			if strings.Contains(standby.Stderr(), "chat connection") {
				t.Error("both services connected")
			}

			r.service.Kill()
			r.WaitConnected(before)
			r.z.WaitFor("the takeover", func() bool { return strings.Contains(standby.Stderr(), "connected=true") })
			r.Click(r.ana, gate, "Approve")
			r.press(root, "Gate 2", "Approve and build")
			r.finished(root)
			r.wantBuilt()
			r.wantOnce(root, "Gate 1", "T1 landed", "T2 landed")
		})
	}
}
