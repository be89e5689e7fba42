package forge_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"zoe/engine/forge"
	"zoe/engine/git"
	"zoe/internal/config"
)

// site is what people and CI do on a forge, behind Zoe's back. Its token belongs to ana, who
// administers the repository; bob may write and eve may only read.
type site interface {
	Config() config.Forges
	Remote() string
	Head(branch string) string
	Commit(branch, from string, files map[string]string) string
	Status(commit, name, state, description string)
	Remark(number int, author, body string)
	// ReviewLine reviews with one comment on a line; a draft is left unsubmitted.
	ReviewLine(number int, author, body, path string, line int, text string, draft bool)
	Approve(number int, author string)
	Close(number int)
	RequireApproval()
}

var startFiles = map[string]string{"list.txt": strings.Repeat("old\n", 30)}

type fixture struct {
	*testing.T
	site  site
	forge forge.Forge
}

func connect(t *testing.T, s site) fixture {
	t.Helper()
	f, err := forge.New(&config.Config{Forges: s.Config()}).For(t.Context(), s.Remote())
	if f == nil {
		t.Fatalf("no forge for %s: %v", s.Remote(), err)
	}
	return fixture{t, s, f}
}

func (f fixture) must(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

// open opens a pull request that changes the first line of list.txt.
func (f fixture) open(branch string) forge.Pull {
	f.Helper()
	f.site.Commit(branch, "main", map[string]string{"list.txt": branch + "\n" + strings.Repeat("old\n", 29)})
	p, err := f.forge.Open(f.Context(), forge.Pull{Branch: branch, Base: "main", Title: "Change " + branch, Body: "Why"})
	f.must(err)
	return p
}

// await reads a pull request until it is as wanted, since a forge works some things out in the background.
func (f fixture) await(number int, what string, wanted func(forge.Pull) bool) forge.Pull {
	f.Helper()
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(100 * time.Millisecond) {
		p, err := f.forge.Pull(f.Context(), number)
		f.must(err)
		if wanted(p) {
			return p
		}
		if time.Now().After(deadline) {
			f.Fatalf("the pull request never became %s: %+v", what, p)
		}
	}
}

func (f fixture) comments(number int) []string {
	f.Helper()
	comments, err := f.forge.Comments(f.Context(), number)
	f.must(err)
	var rows, ids []string
	for _, c := range comments {
		if slices.Contains(ids, c.ID) {
			f.Errorf("the id %s is used twice", c.ID)
		}
		ids, rows = append(ids, c.ID), append(rows, fmt.Sprintf("%s %s %s:%d %s", c.Kind, c.Author, c.Path, c.Line, c.Body))
	}
	slices.Sort(rows)
	return rows
}

func (f fixture) results(commit string) map[string]forge.Result {
	f.Helper()
	checks, err := f.forge.Checks(f.Context(), commit)
	f.must(err)
	results := map[string]forge.Result{}
	for _, c := range checks {
		if _, twice := results[c.Name]; twice {
			f.Errorf("%s is listed twice", c.Name)
		}
		results[c.Name] = c.Result
	}
	return results
}

func (f fixture) same(want, got any) {
	f.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		f.Errorf("(-want +got):\n%s", diff)
	}
}

// conform runs what every forge must do. Each site serves at most three items a page.
func conform(t *testing.T, newSite func(*testing.T) site) {
	for name, test := range map[string]func(fixture){
		"a pull request is found again by its branch":  findsPull,
		"a description can be replaced":                describes,
		"checks are per commit, and the latest wins":   readsChecks,
		"comments of every kind are listed":            readsComments,
		"a review lands on its lines":                  postsReview,
		"a line outside the diff loses no review":      postsReviewWithBadLine,
		"the owner's unsubmitted review is left alone": sparesDraft,
		"write access is told from read access":        knowsAccess,
		"a merge is bound to the head":                 mergesOnlyHead,
		"an administrator does not bypass protection":  respectsProtection,
		"a conflict is not merged":                     refusesConflict,
		"git gets the token":                           authenticatesGit,
		"a bad token is named":                         explainsBadToken,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(connect(t, newSite(t)))
		})
	}
}

func findsPull(f fixture) {
	first := f.open("zoe/one")
	for i := range 4 {
		f.open(fmt.Sprint("other", i))
	}
	if _, err := f.forge.Open(f.Context(), forge.Pull{Branch: "zoe/one", Base: "main", Title: "Again"}); err == nil || !strings.Contains(err.Error(), "already exists") {
		f.Errorf("opening it twice: %v", err)
	}
	for _, closed := range []bool{false, true} {
		if closed {
			f.site.Close(first.Number)
		}
		found, err := f.forge.Find(f.Context(), "zoe/one")
		f.must(err)
		if len(found) != 1 {
			f.Fatalf("found %+v", found)
		}
		found[0].Standing, found[0].Activity = "", ""
		f.same(forge.Pull{Number: first.Number, URL: first.URL, Title: "Change zoe/one", Body: "Why", Author: "ana",
			Branch: "zoe/one", Base: "main", Head: f.site.Head("zoe/one"), Start: f.site.Head("main"), Closed: closed}, found[0])
	}
	none, err := f.forge.Find(f.Context(), "zoe/on")
	f.must(err)
	f.same(0, len(none))
}

func describes(f fixture) {
	p := f.open("work")
	f.must(f.forge.Describe(f.Context(), p.Number, forge.Mark+"x -->\n新"))
	p = f.await(p.Number, "readable", func(forge.Pull) bool { return true })
	f.same([]string{"Change work", forge.Mark + "x -->\n新"}, []string{p.Title, p.Body})
}

func readsChecks(f fixture) {
	old := f.site.Commit("work", "main", map[string]string{"a": "1"})
	f.same(map[string]forge.Result{}, f.results(old))
	for _, s := range [][2]string{{"unit", "pending"}, {"unit", "failure"}, {"lint", "failure"}, {"lint", "success"}, {"e2e", "pending"}, {"deploy", "error"}} {
		f.site.Status(old, s[0], s[1], "words")
	}
	head := f.site.Commit("work", "", map[string]string{"a": "2"})
	f.same(map[string]forge.Result{"unit": forge.Failed, "lint": forge.Passed, "e2e": forge.Pending, "deploy": forge.Aborted}, f.results(old))
	f.same(map[string]forge.Result{}, f.results(head))
}

func readsComments(f fixture) {
	p := f.open("work")
	quiet := f.await(p.Number, "readable", func(forge.Pull) bool { return true })
	want := []string{"approval bob :0 Fine", "line bob list.txt:1 Rename"}
	for i := range 4 {
		f.site.Remark(p.Number, "eve", fmt.Sprint("Hello ", i))
		want = append(want, fmt.Sprint("remark eve :0 Hello ", i))
	}
	f.site.Approve(p.Number, "bob")
	f.site.ReviewLine(p.Number, "bob", "See below", "list.txt", 1, "Rename", false)
	f.site.ReviewLine(p.Number, "ana", "Half written", "list.txt", 1, "Not sure", true)
	f.same(append(want, "review bob :0 See below"), f.comments(p.Number))
	f.await(p.Number, "active", func(p forge.Pull) bool { return p.Activity != quiet.Activity })
}

func postsReview(f fixture) {
	p := f.open("work")
	f.must(f.forge.Review(f.Context(), p.Number, forge.Review{Commit: p.Head, Body: "Summary", Lines: []forge.Line{{Path: "list.txt", Line: 1, Body: "Here"}}}))
	f.same([]string{"line ana list.txt:1 Here", "review ana :0 Summary"}, f.comments(p.Number))
}

func postsReviewWithBadLine(f fixture) {
	p := f.open("work")
	f.must(f.forge.Review(f.Context(), p.Number, forge.Review{Commit: p.Head, Body: "Summary",
		Lines: []forge.Line{{Path: "list.txt", Line: 1, Body: "Here"}, {Path: "list.txt", Line: 25, Body: "Far"}, {Path: "gone.txt", Line: 99, Body: "Nowhere"}}}))
	f.same([]string{"review ana :0 Summary"}, slices.DeleteFunc(f.comments(p.Number), func(row string) bool { return strings.HasPrefix(row, "line ") }))
}

func sparesDraft(f fixture) {
	p := f.open("work")
	f.site.ReviewLine(p.Number, "ana", "Half written", "list.txt", 1, "Not sure", true)
	f.must(f.forge.Review(f.Context(), p.Number, forge.Review{Commit: p.Head, Body: "Summary", Lines: []forge.Line{{Path: "list.txt", Line: 1, Body: "Here"}}}))
	f.same([]string{"remark ana :0 Summary"}, f.comments(p.Number))
}

func knowsAccess(f fixture) {
	for login, want := range map[string]bool{"ana": true, "bob": true, "eve": false, "nobody": false} {
		if got, err := f.forge.CanWrite(f.Context(), login); got != want || err != nil {
			f.Errorf("CanWrite(%s) = %v, %v", login, got, err)
		}
	}
	rights, err := f.forge.Rights(f.Context())
	f.must(err)
	f.same(forge.Rights{Push: true}, rights)
}

func mergesOnlyHead(f fixture) {
	p, main := f.open("zoe/work"), f.site.Head("main")
	head := f.site.Commit("zoe/work", "", map[string]string{"late.txt": "late"})
	if err := f.forge.Merge(f.Context(), p.Number, p.Head); !errors.Is(err, forge.ErrHeadMoved) || f.site.Head("main") != main {
		f.Fatalf("merging a stale head: %v", err)
	}
	f.await(p.Number, "mergeable", func(p forge.Pull) bool { return p.Head == head && p.Standing == forge.Mergeable })
	for range 2 { // as after a crash
		f.must(f.forge.Merge(f.Context(), p.Number, head))
	}
	if f.site.Head("main") == main {
		f.Error("main did not move")
	}
	for range 2 {
		f.must(f.forge.DeleteBranch(f.Context(), "zoe/work"))
	}
	f.same("", f.site.Head("zoe/work"))
	f.await(p.Number, "merged", func(p forge.Pull) bool { return p.Merged && p.Closed && p.Head == head && p.Start == main })
}

func respectsProtection(f fixture) {
	p, main := f.open("work"), f.site.Head("main")
	f.site.RequireApproval()
	f.await(p.Number, "decided", func(p forge.Pull) bool { return p.Standing != forge.Undecided })
	if err := f.forge.Merge(f.Context(), p.Number, p.Head); err == nil || !strings.Contains(err.Error(), "branch protection") || f.site.Head("main") != main {
		f.Fatalf("merging without an approval: %v", err)
	}
	f.site.Approve(p.Number, "bob")
	f.must(f.forge.Merge(f.Context(), p.Number, p.Head))
}

func refusesConflict(f fixture) {
	p := f.open("work")
	main := f.site.Commit("main", "", map[string]string{"list.txt": "theirs\n"})
	f.await(p.Number, "unmergeable", func(p forge.Pull) bool { return p.Standing != forge.Mergeable })
	if err := f.forge.Merge(f.Context(), p.Number, p.Head); err == nil || !strings.Contains(err.Error(), "conflict") || f.site.Head("main") != main {
		f.Errorf("merging a conflict: %v", err)
	}
}

func authenticatesGit(f fixture) {
	p := f.open("work")
	env := map[string]string{"PATH": "/usr/bin:/bin:/usr/local/bin", "HOME": f.TempDir(), "GIT_CONFIG_NOSYSTEM": "1"}
	anonymous, err := git.NewClones(f.TempDir(), env, nil).Open(f.Context(), f.site.Remote())
	f.must(err)
	if _, err := anonymous.Fetch(f.Context(), f.site.Remote(), "refs/heads/main"); err == nil {
		f.Error("the repository is readable without the token")
	}
	clone, err := git.NewClones(f.TempDir(), env, forge.New(&config.Config{Forges: f.site.Config()}).GitAuth).Open(f.Context(), f.site.Remote())
	f.must(err)
	head, err := clone.Fetch(f.Context(), f.site.Remote(), fmt.Sprintf("refs/pull/%d/head", p.Number))
	f.must(err)
	f.must(clone.Push(f.Context(), f.site.Remote(), "copy", head, ""))
	f.same(p.Head, f.site.Head("copy"))
}

func explainsBadToken(f fixture) {
	cfg := &config.Config{Forges: f.site.Config()}
	cfg.Forges.GitHubToken, cfg.Forges.GiteaToken = "made-up-token", "made-up-token"
	other, err := forge.New(cfg).For(f.Context(), f.site.Remote())
	f.must(err)
	if _, err = other.Rights(f.Context()); err == nil || !strings.Contains(err.Error(), "set a new GIT") || strings.Contains(err.Error(), "made-up") {
		f.Errorf("got %v", err)
	}
}
