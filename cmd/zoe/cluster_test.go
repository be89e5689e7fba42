//go:build real

package main_test

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"zoe/internal/pgtest"
	"zoe/internal/zoetest"
	"zoe/work"
)

// cluster is a shop whose commands use PostgreSQL.
type cluster struct {
	*shop
	database *pgtest.Server
}

func newCluster(t *testing.T, agent string, tasks ...string) cluster {
	t.Helper()
	c := cluster{newShop(t, agent, tasks...), pgtest.Start(t)}
	c.Setenv("ZOE_DATABASE_URL", c.database.Database())
	c.Configure("limits: {worker_timeout: 10s}")
	return c
}

// on starts a command on a machine with a data directory of its own.
func (c cluster) on(machine string, args ...string) *zoetest.Process {
	c.Setenv("ZOE_HOME", filepath.Join(c.Root, machine))
	defer c.Setenv("ZOE_HOME", c.Data)
	return c.Start(args...)
}

func (c cluster) count(state work.State) int {
	return len(slices.DeleteFunc(statuses(c.t, c.Zoe), func(b buildStatus) bool { return b.State != state }))
}

func TestRealClusterLandsEveryTaskOnce(t *testing.T) {
	const builds = 30
	c := newCluster(t, `until [ -e $SHARED/$ZOE_TASK_ID ]; do sleep 0.5; done; echo "$ZOE_TASK_ID" >>"$ZOE_TASK_ID.txt"`, numberedTasks(4)...)
	c.Configure("limits: {max_agents: 30}")
	var workers []*zoetest.Process
	for n := range 3 {
		workers = append(workers, c.on(fmt.Sprint("worker", n), "worker", "--capacity", "10"))
	}
	for n := range builds {
		c.Expect(0, "build", "--detach", "--branch", fmt.Sprint("zoe/b", n))
	}
	c.Release("T1")
	c.WaitForRun("T2", builds)

	// Both faults strike while tasks are landing.
	c.Release("T2")
	c.WaitForRun("T3", 3)
	workers[0].Kill()
	workers[1].Signal(syscall.SIGSTOP)
	c.on("spare", "worker", "--capacity", "20")
	c.Release("T3")
	c.WaitForRun("T4", builds)
	workers[1].Signal(syscall.SIGCONT)

	c.Release("T4")
	c.WaitFor("a first finished build", func() bool { return c.count(work.Finished) > 0 })
	c.database.Stop()
	c.database.Resume()
	c.WaitFor("every build to finish", func() bool { return c.count(work.Finished) == builds })

	takeovers := 0
	for _, branch := range c.repo.Branches() {
		if landed := strings.Join(landedOn(c.repo, branch), " "); landed != "T1 T2 T3 T4" {
			t.Errorf("%s landed %s", branch, landed)
		}
		if stat := c.repo.Git("diff", "--shortstat", "main", branch); !strings.Contains(stat, "5 files changed, 8 insertions(+), 4 deletions(-)") {
			t.Errorf("%s has%s", branch, stat)
		}
		takeovers += strings.Count(strings.Join(c.repo.Subjects(branch), "\n"), "another worker")
	}
	if takeovers < 20 {
		t.Errorf("%d builds were taken over, want at least the 20 of two workers", takeovers)
	}
}

// The frozen worker has passed every database check, and is stopped inside its push.
func TestRealAFrozenWorkerCannotPush(t *testing.T) {
	c := newCluster(t, `echo "try $TRY" >"$ZOE_TASK_ID.txt"; [ $ZOE_TASK_ID.$TRY != T2.2 ] || await second`, numberedTasks(2)...)
	c.Setenv("GIT_SSH_VARIANT", "simple")
	c.Setenv("GIT_SSH_COMMAND", fmt.Sprintf(`f() { cd %s; case $2 in *receive-pack*)
		if [ -e prompts/T2.1 ] && mkdir pushing 2>/dev/null; then until [ -e thaw ]; do sleep 0.02; done; sh -c "git ${2#git-}"; touch pushed; exit; fi;; esac; sh -c "git ${2#git-}"; }; f`, c.Shared))
	frozen := c.on("frozen", "worker")
	c.Expect(0, "build", "--detach", "--repo", "loopback:"+c.repo.Path)
	c.waitForFile("pushing")
	frozen.Signal(syscall.SIGSTOP)
	c.on("other", "worker")
	c.WaitForRun("T2", 2)
	c.Release("thaw")
	frozen.Signal(syscall.SIGCONT)
	c.waitForFile("pushed")
	c.wantLanded("T1")
	c.Release("second")
	c.Expect(0, "wait")
	c.wantLanded("T1", "T2")
	c.wantText(c.repo.Show(c.repo.Branch(), "T2.txt"), "try 2")
}

func TestRealControlAndLogsWorkAcrossMachines(t *testing.T) {
	c := newCluster(t, `echo "looking at the till"; [ $ZOE_TASK_ID = T1 ] || TRY=2;`+halfway, numberedTasks(2)...)
	c.Configure("limits: {build: {iterations: 1}}")
	c.on("worker", "worker")
	c.Expect(0, "build", "--detach")
	c.Start("logs", "-f").WaitForOutput("T1| looking at the till")
	c.Expect(0, "steer", "use the blue till")
	c.wantText(c.Expect(1, "wait").Stdout, "zoe raise")
	c.wantText(c.Prompt("T1", 2), "use the blue till")
	c.Expect(0, "raise")
	c.Expect(0, "wait")
	c.wantText(c.Expect(0, "diff", "T2").Stdout, "+T2")
}

func TestRealSIGTERMDrains(t *testing.T) {
	c := newCluster(t, `await go;`+writesItsFile, numberedTasks(2)...)
	c.Configure("limits: {worker_timeout: 10m}")
	c.Setenv("ZOE_HTTP_TOKEN", "a-made-up-token-for-metrics")
	c.wantText(c.Expect(2, "worker", "--http", "8421").Stderr, "host:port")
	leaving := c.on("leaving", "worker", "--capacity", "4", "--http", "127.0.0.1:0")
	c.Expect(0, "build", "--detach")
	c.WaitForRun("T1", 1)
	root, get := "http://"+listensOn(c.Zoe, leaving), visitor(t)
	c.wantText(get(root+"/readyz"), "200 OK")
	c.wantText(get(root+"/"), "404 Not Found")
	c.wantText(get(root+"/metrics"), "401 Unauthorized")
	c.wantText(get(root+"/metrics?token=a-made-up-token-for-metrics"), "zoe_worker_builds 1\n", "zoe_worker_capacity 4\n", "process_resident_memory_bytes")
	leaving.Signal(syscall.SIGTERM)
	c.WaitFor("the drain", func() bool { return strings.Contains(leaving.Stderr(), "draining") })
	c.wantText(get(root+"/readyz"), "503", "draining")
	c.wantText(get(root+"/healthz"), "200 OK")
	c.Release("go")
	if code := leaving.Wait().Code; code != 0 {
		t.Errorf("the worker exited with %d", code)
	}
	c.wantLanded("T1")
	c.on("next", "worker")
	c.Expect(0, "wait")
	c.wantLanded("T1", "T2")
	c.wantRuns("T1", 1)
}

func TestRealMigrateKeepsARunningBuild(t *testing.T) {
	s := newShop(t, halfway, "T1 Write one")
	build := s.Start("build")
	s.waitForFile("halfway")
	s.Setenv("ZOE_DATABASE_URL", pgtest.Start(t).Database())
	s.wantText(s.Expect(1, "migrate").Stderr, "stop it first")
	build.Kill()
	s.Expect(0, "migrate")
	s.wantText(s.Expect(1, "migrate").Stderr, "already holds data")
	s.Start("worker")
	s.Release("go")
	s.Expect(0, "wait")
	s.wantLanded("T1")
	s.wantRuns("T1", 1)
}

func TestRealTakeoverOfAMergedBuildRedoesNothing(t *testing.T) {
	s, hub := pullShop(t, climber)
	alwaysGreen(hub)
	c := cluster{s, pgtest.Start(t)}
	c.Setenv("ZOE_DATABASE_URL", c.database.Database())
	leaving := c.on("leaving", "worker")
	c.Expect(0, "build", "--pr", "--no-review")
	leaving.Signal(syscall.SIGTERM)
	leaving.Wait()
	branch := c.status().Branch
	hub.Merge(1)
	hub.Git("branch", "-D", branch)

	c.on("next", "worker")
	c.waitForState(work.Merged)
	c.wantRuns("T1", 1)
	if b := c.status(); b.Landed != 1 || hub.Head(branch) != "" {
		t.Errorf("the branch is at %q, and the build is %+v", hub.Head(branch), b)
	}
}
