//go:build real

package main_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"zoe/internal/pgtest"
	"zoe/internal/zoetest"
	"zoe/work"
)

func TestRealDashboardShowsAnotherMachinesBuild(t *testing.T) {
	s, hub := pullShop(t, zoetest.Agent{
		Build:   `echo "looking at the till"; await more; echo "found the fault"; await build; ` + writesItsFile,
		Answers: map[string]string{"review": `echo "reading the diff"; await review; echo '{"findings":[]}'`},
	})
	alwaysGreen(hub)
	c := cluster{s, pgtest.Start(t)}
	c.Setenv("ZOE_DATABASE_URL", c.database.Database())
	s.repo.Commit("Make the check wait", zoetest.Files{"check.sh": "[ ! -e T1.txt ] || { touch " + s.Shared + "/checking; until [ -e " + s.Shared + "/check ]; do sleep 0.02; done; }\n"})
	s.repo.Git("push", "--quiet", hub.Dir, "HEAD:main")
	c.on("worker", "worker")
	c.Expect(0, "build", "--pr", "--detach")
	c.WaitForRun("T1", 1)

	// Each run's directory is on the worker's disk, which this machine must do without.
	link, get := serveApart(c), visitor(t)
	root, _, _ := strings.Cut(link, "?")
	c.wantText(get(link), "Shop", "running")
	id := c.status().ID
	build := root + "builds/" + id
	await := func(page, text string) {
		t.Helper()
		c.WaitFor(page+" to show "+text, func() bool { return strings.Contains(get(page), text) })
	}
	latestRun := func() string { return root + regexp.MustCompile(`runs/[^"]+`).FindString(get(build+"/runs")) }
	await(latestRun(), "looking at the till")
	c.Release("more")
	await(latestRun(), "found the fault")
	c.wantText(get(latestRun()+"/log"), "looking at the till\nfound the fault")

	c.Release("build")
	c.waitForFile("checking")
	await(build+"/tasks/T1", "until it lands")
	c.Release("check")
	await(build+"/tasks/T1", "b/T1.txt")
	c.WaitForRun("review", 1)
	await(latestRun(), "reading the diff")

	// Neither a merge of the base nor the loss of the branch changes what the build is shown to have done.
	c.Release("review")
	c.waitForState(work.Ready)
	hub.Commit("main", "", map[string]string{"news": "on the base"})
	c.WaitFor("the base to be merged in", func() bool { b := c.status(); return b.Landed == 2 && b.State == work.Ready })
	hub.Merge(1)
	c.waitForState(work.Merged)
	for page, want := range map[string]string{
		build: "merged", build + "/tasks/M1": "b/news", build + "/tasks/T1/diff": "+++ b/T1.txt", build + "/timeline": "was merged",
		build + "/runs": "standin", build + "/reviews": "no findings", build + "/prd": "Greet", root + "?state=merged": id,
		root + "costs": "standin", root + "audit": "shell:", root + "metrics": `zoe_agent_runs_total{agent="standin"} 2`, root + "readyz": "ready",
	} {
		c.wantText(get(page), "200 OK", want)
	}
	if diff := c.Expect(0, "diff", id).Stdout; !strings.Contains(diff, "b/T1.txt") || strings.Contains(diff, "b/news") {
		t.Errorf("the build's diff is:\n%s", diff)
	}
	if review := c.on("laptop", "review", id).Wait(); review.Code != 0 || !strings.Contains(c.Prompt("review", c.Count("review")), "T1.txt") {
		t.Errorf("a machine with no clone could not review the build:\n%s", review.Output())
	}
	for _, page := range []string{root + "builds/%00%ff", root + "runs/%00%ff", build + "/tasks/%00"} {
		c.wantText(get(page), "404 Not Found")
	}
}

// serveApart starts a service that cannot see the worker's data directory, and returns the link that signs in.
func serveApart(c cluster) string {
	c.t.Helper()
	c.Setenv("ZOE_HTTP_ADDR", "127.0.0.1:0")
	bwrap, err := os.Readlink(filepath.Join(c.Bin, "bwrap"))
	if err != nil {
		c.t.Fatal(err)
	}
	service := c.StartProgram(bwrap, "--dev-bind", "/", "/", "--tmpfs", filepath.Join(c.Root, "worker"), "--die-with-parent", zoetest.Binary(c.t), "serve")
	c.Setenv("ZOE_HTTP_ADDR", listensOn(c.Zoe, service))
	return strings.TrimSpace(c.Expect(0, "dashboard").Stdout)
}
