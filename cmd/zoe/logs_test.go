package main_test

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"zoe/store"
	"zoe/work"
)

func TestLogsFollowARunThatIsStoredBeforeItStarts(t *testing.T) {
	s := newShop(t, `echo "looking at $ZOE_TASK_ID"; [ $ZOE_TASK_ID = T1 ] || await go; `+writesItsFile, numberedTasks(2)...)
	s.Start("build")
	s.WaitForRun("T2", 1)
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	st, err := store.Open(t.Context(), s.Data, "")
	must(err)
	defer st.Close()
	late := work.Attempt{ID: "late", Build: s.status().ID, Task: "T9", Agent: "standin", Dir: filepath.Join(s.Root, "late"), Started: time.Now()}
	must(st.Write(t.Context(), func(tx *store.Tx) error {
		_, err := tx.PutAttempt(t.Context(), late)
		return err
	}))
	logs := s.Start("logs", "-f")
	logs.WaitForOutput("== T9 standin ==")

	// It starts: the first task's log takes its place.
	runs, err := st.Attempts(t.Context(), late.Build)
	must(err)
	first := runs[slices.IndexFunc(runs, func(a work.Attempt) bool { return a.Agent != "" })]
	must(os.Rename(first.Dir, late.Dir))
	logs.WaitForOutput("T9| looking at T1")
}
