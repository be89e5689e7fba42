package zoetest_test

import (
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"

	"zoe/internal/zoetest"
)

func TestStandInRecordsItsRunsAndRebootEndsDetachedOnes(t *testing.T) {
	t.Parallel()
	z := zoetest.New(t)
	z.Agent(zoetest.Agent{Build: `echo "try $TRY"; [ "$TRY" = 1 ] || await never`})
	z.Setenv("ZOE_TASK_ID", "T1")
	script := filepath.Join(z.Shared, "agents", "standin.sh")

	first := z.StartProgram("sh", script)
	first.Type("the prompt")
	first.CloseInput()
	if got := first.Wait(); got.Stdout != "try 1\n" || z.Prompt("T1", 1) != "the prompt\n" {
		t.Errorf("got %+v for the prompt %q", got, z.Prompt("T1", 1))
	}

	z.StartProgram("sh", "-c", `sh "$0" &`, script).Wait()
	z.WaitForRun("T1", 2)
	if len(z.Processes()) == 0 {
		t.Error("the detached run was not found")
	}
	z.Reboot()
	if alive := z.Processes(); len(alive) > 0 {
		t.Errorf("still alive: %v", alive)
	}
	if diff := cmp.Diff([]string{"standin T1", "standin T1"}, z.Runs()); diff != "" {
		t.Error(diff)
	}
}
