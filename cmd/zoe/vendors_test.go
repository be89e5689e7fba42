package main_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"zoe/work"
)

// Events of Claude Code, for a stand-in to print.
const (
	claudeDone     = `echo '{"type":"result","subtype":"success","is_error":false,"result":"Handled a 429 usage limit.","total_cost_usd":0.75}'`
	claudeBadLogin = `echo '{"type":"result","subtype":"success","is_error":true,"api_error_status":401,"result":"Invalid API key","total_cost_usd":0}'; exit 1`
)

func claudeLimited(until string) string {
	return `echo '{"type":"rate_limit_event","rate_limit_info":{"status":"rejected","resetsAt":'` + until + `'}}'
		echo '{"type":"result","subtype":"success","is_error":true,"api_error_status":429,"result":"Limit reached","total_cost_usd":0}'; exit 1`
}

// claude puts a script of that name on PATH. $FIRST is set on its first run.
func (s *shop) claude(shell string) {
	s.t.Helper()
	script := fmt.Sprintf("#!/bin/sh\ncat >/dev/null\nmkdir %[1]s/ran 2>/dev/null && FIRST=1\necho claude $ZOE_TASK_ID >>%[1]s/runs\n%s\n", s.Shared, shell)
	if err := os.WriteFile(filepath.Join(s.Bin, "claude"), []byte(script), 0o755); err != nil {
		s.t.Fatal(err)
	}
}

func TestAUsageLimitIsWaitedOutAcrossARestart(t *testing.T) {
	s := newShop(t, "", "T1 Write one")
	s.claude(`if [ "$FIRST" ]; then until=$(($(date +%s) + 3)); echo $until >` + s.Shared + `/until; ` + claudeLimited("$until") + `; fi
		[ $(date +%s) -ge $(cat ` + s.Shared + `/until) ] && ` + writesItsFile + "; " + claudeDone)
	args := []string{"build", "--claude", "--max-retries", "0", "--max-iterations", "1"}
	build := s.Start(args...)
	build.WaitForOutput("has reached its usage limit until")
	build.Kill()
	s.Expect(0, args...)
	s.wantRuns("T1", 2)
}

func TestAUsageLimitSwitchesAgent(t *testing.T) {
	s := newShop(t, "", numberedTasks(2)...)
	s.claude(claudeLimited(fmt.Sprint(time.Now().Add(time.Hour).Unix())))
	s.Setenv("ZOE_AGENT", "claude")
	s.wantText(s.Expect(0, "build", "--max-retries", "0").Stdout, "Another agent takes over", "claude is at its limit")
	if runs := strings.Join(s.Runs(), ", "); runs != "claude T1, standin T1, standin T2" {
		t.Errorf("ran %s", runs)
	}
}

func TestABadLoginStopsAtOnceAndSpendsNoRetry(t *testing.T) {
	s := newShop(t, "", numberedTasks(2)...)
	s.claude(`if [ "$FIRST" ]; then ` + claudeBadLogin + `; fi;` + writesItsFile + "; " + claudeDone)
	s.wantText(s.Expect(1, "build", "--claude").Stdout, "/login")
	if b := s.status(); len(s.Runs()) != 1 || b.Tasks[0].Tries.Failed != 0 || b.Iterations != 0 {
		t.Errorf("after %q the build is %+v", s.Runs(), b)
	}
	s.Expect(0, "build", "--claude")
}

func TestCostIsCountedOnceAndCapped(t *testing.T) {
	s := newShop(t, "", numberedTasks(3)...)
	s.claude(writesItsFile + "; " + claudeDone)
	s.wantText(s.Expect(1, "build", "--claude", "--max-cost", "1").Stdout, "budget of $1.00")
	s.wantLanded("T1", "T2")
	s.Expect(0, "build", "--claude", "--max-cost", "5")
	if usage := s.status().Usage; usage != (work.Usage{USD: 2.25}) {
		t.Errorf("got %+v, want three runs of $0.75", usage)
	}
}

func TestAnOutageIsNamedAndSpendsNoRetry(t *testing.T) {
	s := newShop(t, "", "T1 Write one")
	s.claude(`echo '{"type":"result","is_error":true,"result":"API Error: Connection dropped (ECONNRESET)"}'; exit 1`)
	s.Setenv("ZOE_AGENT", "claude")
	s.wantText(s.Expect(0, "build", "--max-retries", "0").Stdout, "ECONNRESET", "Another agent takes over")
}

func TestASplitGoesToAnotherAgentAtAUsageLimit(t *testing.T) {
	s := newShop(t, "", "T1 Do everything")
	s.claude(`[ "$FIRST" ] && exit 1; ` + claudeLimited(fmt.Sprint(time.Now().Add(time.Hour).Unix())))
	s.Setenv("ZOE_AGENT", "claude")
	s.Expect(1, "build", "--max-retries", "0")
	s.Expect(0, "split")
	s.Expect(0, "wait")
	s.wantLanded("T1.1", "T1.2", "T1")
}
