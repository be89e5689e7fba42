package store_test

import (
	"database/sql"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"zoe/store"
)

func execSQLite(t *testing.T, home, statement string) {
	t.Helper()
	db := got(sql.Open("sqlite3", filepath.Join(home, store.FileName)))
	got(db.ExecContext(t.Context(), statement))
	ok(t, db.Close())
}

func TestNewerDatabaseIsRefusedUntouched(t *testing.T) {
	t.Parallel()
	home := t.TempDir()
	ok(t, openAt(t, home, "").Close())
	execSQLite(t, home, "INSERT INTO goose_db_version (version_id, is_applied) VALUES (9999, true)")
	before := got(os.ReadFile(filepath.Join(home, store.FileName)))
	if _, err := store.Open(t.Context(), home, ""); err == nil || !strings.Contains(err.Error(), "newer Zoe") {
		t.Errorf("got %v, want a refusal", err)
	}
	same(t, "the file", got(os.ReadFile(filepath.Join(home, store.FileName))), before)
}

func TestJobOfAKilledProcessRunsAgain(t *testing.T) {
	t.Parallel()
	home := t.TempDir()
	s := openAt(t, home, "")
	b, _ := claimedBuild(t, s, "")
	execSQLite(t, home, "UPDATE river_job SET state = 'running', attempt = 1")
	same(t, "advanced", firstJob(t, s), b.ID)
}

// The SQLite driver numbers $n by first appearance, whatever n is.
func TestPlaceholdersFirstAppearInOrder(t *testing.T) {
	t.Parallel()
	queries := 0
	for _, file := range got(filepath.Glob("internal/db/*.sql.go")) {
		for _, query := range regexp.MustCompile("(?s)`-- name: (\\w+).*?`").FindAllStringSubmatch(string(got(os.ReadFile(file))), -1) {
			queries++
			highest := 0
			for _, mark := range regexp.MustCompile(`\$(\d+)`).FindAllStringSubmatch(query[0], -1) {
				n := got(strconv.Atoi(mark[1]))
				if n > highest+1 {
					t.Errorf("%s uses $%d before $%d", query[1], n, highest+1)
				}
				highest = max(highest, n)
			}
		}
	}
	if queries == 0 {
		t.Error("found no queries")
	}
}
