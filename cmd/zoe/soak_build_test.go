//go:build soak

package main_test

import (
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"zoe/engine/agent"
	"zoe/internal/githubtest"
	"zoe/internal/zoetest"
	"zoe/store"
	"zoe/work"
)

// record is what the store has of a story's build.
type record struct {
	work.Build
	spec     work.Spec
	tasks    []work.Task
	events   []work.Event
	attempts []work.Attempt
}

// read returns nil for a story without a build.
func (v *visit) read(st *store.Store) *record {
	t := v.soak.t
	builds, err := st.Builds(t.Context(), 100, 0)
	builds = slices.DeleteFunc(builds, func(b work.Build) bool { return b.Title != v.name })
	if err != nil || len(builds) > 1 {
		t.Fatalf("%s has %d builds: %v", v.name, len(builds), err)
	}
	if len(builds) == 0 {
		return nil
	}
	r := &record{Build: builds[0]}
	var errs [4]error
	r.spec, errs[0] = st.Spec(t.Context(), r.ID)
	r.tasks, errs[1] = st.Tasks(t.Context(), r.ID)
	r.events, errs[2] = st.Events(t.Context(), r.ID, 0)
	r.attempts, errs[3] = st.Attempts(t.Context(), r.ID)
	if err := errors.Join(errs[:]...); err != nil {
		t.Fatal(err)
	}
	return r
}

func (r *record) eventsOf(kind work.EventKind) []work.Event {
	return slices.DeleteFunc(slices.Clone(r.events), func(e work.Event) bool { return e.Kind != kind })
}

type bounds struct{ least, most int }

// told gives how often the thread should show the start of each event, and the number of notices.
func (r *record) told() (lines map[string]bounds, notices int) {
	lines = map[string]bounds{}
	refusals := len(r.eventsOf(work.Refused))
	for _, e := range r.events {
		if e.Kind.Notice() {
			notices++
		}
		if e.Kind == work.TaskStarted {
			continue
		}
		start, _, _ := strings.Cut(strings.ReplaceAll(e.Text, "`", ""), "\n")
		start = start[:min(len(start), 30)]
		n := lines[start]
		if n.least, n.most = n.least+1, n.most+1; e.Hold != nil || e.Kind == work.PRReady {
			n.most += refusals
		}
		lines[start] = n
	}
	return lines, notices
}

func (v *visit) checkBuild(r *record, t *trouble) (f findings) {
	f = v.noted("offences")
	if r == nil || v.ending == rejected {
		if r != nil || v.ending != rejected {
			f.add("it was %s, and its build is %+v", v.ending, r)
		}
		return f
	}
	if r.State != v.ending.state() {
		f.add("it was %s, and its build is %s", v.ending, r.State)
	}
	if !slices.Contains(v.approved, r.spec.PRD) || r.Origin.Approver != v.person.Key() {
		f.add("%s did not approve this, which %s did:\n%s", v.person.Key(), r.Origin.Approver, r.spec.PRD)
	}
	if v.revised != "" && strings.Count(r.spec.PRD, "- [ ]") != len(v.moods)+1 {
		f.add("the change that was asked for is not in the PRD")
	}
	followUps := slices.DeleteFunc(slices.Clone(r.tasks), func(t work.Task) bool { return t.Kind != work.FollowUp })
	if times := map[bool]int{true: 1}; len(followUps) != times[v.followsUp] || len(r.Steering) != times[v.steers] {
		f.add("it has %d follow-ups and %d steering notes", len(followUps), len(r.Steering))
	}
	for _, a := range r.attempts {
		if a.Ended.IsZero() || a.Agent != "" && a.Outcome == string(agent.Lost) && !t.agentsDied {
			f.add("Zoe lost track of %s", a.Heading())
		}
	}
	for _, e := range r.events {
		if e.Hold != nil && e.Hold.Cause == work.RedChecks {
			f.add("no check was red, yet: %s", e.Text)
		}
	}
	v.soak.count("checked: red CI runs", len(r.eventsOf(work.CIFailed)))
	v.soak.count("checked: reviews", len(r.eventsOf(work.Reviewed)))
	return slices.Concat(f, v.checkCommits(r), v.checkPull(r))
}

var tickedTask = regexp.MustCompile(`(?m)^- \[x\] (T\d+)`)

// checkCommits goes through the history in Zoe's clone, running the checks' conditions on each tree.
func (v *visit) checkCommits(r *record) (f findings) {
	clones, _ := filepath.Glob(filepath.Join(v.soak.z.Data, "repos", "*.git"))
	clone := zoetest.OpenRepo(v.soak.t, clones[0])
	commits := map[string]string{}
	if r.Tip != "" {
		for line := range strings.Lines(clone.Git("log", "--reverse", "--first-parent", "--format=%H %(trailers:key=Zoe-Task,valueonly,separator=%x20)", r.Base+".."+r.Tip)) {
			commit, task, _ := strings.Cut(strings.TrimSpace(line), " ")
			if task == "" {
				continue
			}
			if commits[task] != "" {
				f.add("%s landed twice", task)
			}
			commits[task] = commit
			f = append(f, v.checkTree(clone, r, commit, commits)...)
		}
	}
	v.soak.count("checked: landed commits", len(commits))
	for _, t := range r.tasks {
		told := slices.DeleteFunc(r.eventsOf(work.Landed), func(e work.Event) bool { return e.Task != t.ID })
		landed := t.State == work.TaskLanded
		owed := r.State != work.Cancelled && (t.Merge == "" || v.ending == mergedInChat)
		if t.Commit != commits[t.ID] || landed != (t.Commit != "") || landed != (len(told) == 1) || !landed && owed {
			f.add("%s is %s at %q, git has it at %q, and it was announced %d times", t.ID, t.State, t.Commit, commits[t.ID], len(told))
		}
		if landed && (t.Caveat != "" || !slices.Contains(t.Passed, "sh check.sh")) {
			f.add("%s passed %q, with the caveat %q", t.ID, t.Passed, t.Caveat)
		}
	}
	if written := v.noted("written"); len(written) > 0 {
		kept := strings.Fields(clone.Git("log", "-m", "--format=", "--name-only", "--glob=refs/zoe/"+r.ID+"/*", "--not", r.Base))
		for _, path := range written {
			if !slices.Contains(kept, path) {
				f.add("an agent's %s neither landed nor was saved to a ref", path)
			}
		}
	}
	return f
}

func (v *visit) checkTree(clone *zoetest.Repo, r *record, commit string, landed map[string]string) (f findings) {
	paths, prd := clone.Paths(commit), clone.Show(commit, r.spec.Path)
	if slices.Contains(paths, "broken") {
		f.add("%s fails the build's check", commit)
	}
	if strings.ReplaceAll(prd, "- [x]", "- [ ]") != r.spec.PRD {
		f.add("the PRD at %s is not the one approved:\n%s", commit, prd)
	}
	var ticked []string
	for _, match := range tickedTask.FindAllStringSubmatch(prd, -1) {
		if ticked = append(ticked, match[1]); landed[match[1]] == "" {
			f.add("%s ticks %s, which has not landed", commit, match[1])
		}
	}
	for task := range landed {
		if task[0] == 'T' && (!slices.Contains(ticked, task) || !slices.Contains(paths, v.name+"/"+task+".txt")) {
			f.add("%s lacks the tick or the work of %s", commit, task)
		}
	}
	return f
}

func (v *visit) checkPull(r *record) (f findings) {
	hub := v.soak.hub
	pulls := slices.DeleteFunc(hub.Pulls(), func(p githubtest.Pull) bool { return p.Branch != r.Branch })
	if len(pulls) != 1 {
		if len(pulls) > 1 || r.State != work.Cancelled {
			f.add("it has %d pull requests", len(pulls))
		}
		return f
	}
	p := pulls[0]
	for i, review := range p.Reviews {
		if slices.ContainsFunc(p.Reviews[:i], func(other githubtest.Review) bool { return other.Commit == review.Commit && other.Body == review.Body }) {
			f.add("the review of %s was posted twice", review.Commit)
		}
	}
	if r.State == work.Cancelled {
		return f
	}
	// On the forge, a person can end it while Zoe is merging in a moved base.
	verified := slices.ContainsFunc(r.tasks, func(t work.Task) bool { return t.Commit == p.Head })
	if merged := p.Method != ""; merged != (r.State == work.Merged) || !verified || v.ending == mergedInChat && p.Head != r.Tip {
		f.add("the forge has %s, merged: %t; the build is %s at %s", p.Head, merged, r.State, r.Tip)
	}
	if v.ending == mergedInChat && !slices.ContainsFunc(r.events, func(e work.Event) bool {
		return e.Text == "Merging." || strings.HasPrefix(e.Text, "The merge is not confirmed")
	}) {
		f.add("Zoe merged it, and told the person otherwise")
	}
	if hub.Show(p.Head, v.name+"/red-ci")+hub.Show(p.Head, v.name+"/flaw") != "" {
		f.add("it was called ready with red CI or a blocking finding")
	}
	for _, t := range r.tasks {
		if r.State == work.Merged && t.Merge == "" && hub.Show("main", v.name+"/"+t.ID+".txt") == "" {
			f.add("main lacks the work of %s", t.ID)
		}
	}
	// Only a follow-up or a conflict gives an agent anything to do after the first "ready".
	ready, conflicts := r.eventsOf(work.PRReady), slices.Contains(v.marks, "news")
	if conflicts && v.ending == closedOnSite {
		return f // It may have been closed while an agent was at a new conflict.
	}
	if v.followsUp || conflicts {
		slices.Reverse(ready)
	}
	if runs, err := os.Stat(filepath.Join(v.dir, "runs")); err != nil || len(ready) == 0 || runs.ModTime().After(ready[0].At) {
		f.add("an agent ran while the pull request was only being watched (%v)", err)
	}
	return f
}
