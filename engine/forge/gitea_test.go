//go:build real

package forge_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"zoe/engine/forge"
	"zoe/internal/config"
	"zoe/internal/giteatest"
)

func TestRealGiteaConforms(t *testing.T) {
	t.Parallel()
	g := giteatest.Start(t)
	conform(t, func(t *testing.T) site { return g.NewRepo(t, startFiles) })
	t.Run("a writer's token says that it cannot see access", func(t *testing.T) {
		t.Parallel()
		s := g.NewRepo(t, startFiles)
		f, _ := forge.New(&config.Config{Forges: config.Forges{GiteaURL: g.URL, GiteaToken: g.Tokens["bob"]}}).For(t.Context(), s.Remote())
		if _, err := f.CanWrite(t.Context(), "ana"); !errors.Is(err, forge.ErrAccessHidden) {
			t.Errorf("CanWrite: %v", err)
		}
		if rights, err := f.Rights(t.Context()); !rights.Push || len(rights.Gaps) != 1 {
			t.Errorf("Rights: %+v, %v", rights, err)
		}
	})
	t.Run("the log of a job of Gitea Actions is read", func(t *testing.T) {
		t.Parallel()
		s := g.NewRepo(t, startFiles)
		readsActionsLog(connect(t, s), s)
	})
}

func readsActionsLog(f fixture, s giteatest.Repo) {
	const workflow = "name: ci\non: push\njobs:\n  unit:\n    runs-on: linux\n    steps:\n      - run: make test\n"
	var head string
	for i := range 5 { // more failed jobs than fit on a page
		head = s.Commit("work", "main", map[string]string{".gitea/workflows/ci.yml": fmt.Sprint(workflow, "# ", i, "\n")})
		s.RunJob(false, fmt.Sprint("FAIL: round ", i))
	}
	f.same(map[string]forge.Result{"ci / unit (push)": forge.Failed}, f.results(head))
	checks, err := f.forge.Checks(f.Context(), head)
	f.must(err)
	log, err := f.forge.Log(f.Context(), head, checks[0])
	f.must(err)
	if !strings.Contains(log, "FAIL: round 4") || !strings.HasPrefix(checks[0].URL, s.URL+"/ana/") {
		f.Errorf("the log of %+v is %q", checks[0], log)
	}
}
