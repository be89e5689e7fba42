//go:build soak

package main_test

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"zoe/chat"
	"zoe/internal/chattest"
	"zoe/internal/zoetest"
	"zoe/store"
)

// findings are broken promises.
type findings []string

func (f *findings) add(format string, args ...any) { *f = append(*f, fmt.Sprintf(format, args...)) }

// wantPromisesKept checks a round whose people have all gone.
func (s *soak) wantPromisesKept(visits []*visit, t *trouble) {
	st, err := store.Open(s.t.Context(), s.z.Data, "")
	if err != nil {
		s.t.Fatal(err)
	}
	s.eventually(func() findings { return s.unfinished(st) })
	runs := len(s.z.Runs())
	repeats := 0
	for _, v := range visits {
		r := v.read(st)
		faults := slices.Concat(v.checkBuild(r, t), v.checkThread(r, &repeats))
		if len(faults) > 0 {
			s.t.Errorf("%s on %s:\n%s\n\n%s\nagent runs: %q", v.name, v.room.Platform(), strings.Join(faults, "\n"), v.transcript(), v.noted("runs"))
		}
		for _, mood := range v.noted("moods") {
			s.count("agents: "+mood, 1)
		}
	}
	if s.count("checked: messages that Telegram showed twice", repeats); repeats > t.repeats {
		s.t.Errorf("Telegram showed %d messages twice, and the faults account for %d", repeats, t.repeats)
	}
	dead, err := st.DeadLetters(s.t.Context(), 10)
	// The database is closed before it is searched, since closing any copy of a file drops its locks.
	if err = errors.Join(err, st.Verify(s.t.Context()), st.Close()); err != nil || len(dead) > 0 {
		s.t.Errorf("the store: %v; dead letters: %+v", err, dead)
	}
	if now := s.describeCheckout(); now != s.untouched {
		s.t.Errorf("the checkout changed from:\n%s\nto:\n%s", s.untouched, now)
	}
	s.wantNoSecrets(visits)
	s.wantCleanLogs()
	if all := s.z.Runs(); len(all) != runs {
		s.t.Errorf("agents ran with nothing to do: %q", all[runs:])
	}
}

func (s *soak) eventually(check func() findings) {
	deadline := time.Now().Add(zoetest.Patience)
	for f := check(); len(f) > 0; f = check() {
		if time.Now().After(deadline) {
			s.t.Error(strings.Join(f, "\n"))
			return
		}
		time.Sleep(500 * time.Millisecond)
	}
}

// unfinished lists what the service has yet to send, answer, stop or remove.
func (s *soak) unfinished(st *store.Store) (f findings) {
	ctx := s.t.Context()
	if open, err := st.OpenBuilds(ctx); err != nil || len(open) > 0 {
		f.add("builds are open: %+v %v", open, err)
	}
	for _, r := range s.rooms {
		platform := string(r.Platform())
		updates, updatesErr := st.Updates(ctx, platform)
		busy, busyErr := st.Busy(ctx, platform)
		unsent, unsentErr := st.Unsent(ctx, platform)
		if err := errors.Join(updatesErr, busyErr, unsentErr); err != nil || busy || unsent || len(updates) > 0 {
			f.add("%s: busy %t, unsent %t, %d builds to relay, error %v", platform, busy, unsent, len(updates), err)
		}
	}
	if alive := s.leftovers(); len(alive) > 0 {
		f.add("processes are left: %v", alive)
	}
	for _, pattern := range []string{"builds/*/slots/*", "builds/*/*-tree"} {
		if left, _ := filepath.Glob(filepath.Join(s.z.Data, pattern)); len(left) > 0 {
			f.add("worktrees are left: %q", left)
		}
	}
	// The planner keeps a few checkouts for the next request.
	kept, _ := filepath.Glob(filepath.Join(s.z.Data, "reading/*/tree"))
	if links, _ := filepath.Glob(filepath.Join(s.z.Data, "repos/*/worktrees/*")); len(links) > len(kept) || len(kept) > 4 {
		f.add("the clone has %d worktrees, and the planner keeps %d", len(links), len(kept))
	}
	return f
}

// checkThread holds the chat to the build's history: each event is told once, and no button is left.
func (v *visit) checkThread(r *record, repeats *int) (f findings) {
	once := func(what string, got, want int) {
		if got > want && v.room.Platform() == chat.Telegram {
			*repeats += got - want
		} else if got != want {
			f.add("%s: posted %d times, want %d", what, got, want)
		}
	}
	thread := v.thread()
	lines := slices.DeleteFunc(slices.Clone(thread), isCard)
	starting := func(text string) (n int) {
		for _, m := range lines {
			if strings.HasPrefix(strings.TrimLeft(strings.ReplaceAll(m.Text, "`", ""), "❌✋✅ "), text) {
				n++
			}
		}
		return n
	}
	gates := map[string]int{"Gate 1.": 1, "Gate 2.": 1}
	if v.revised != "" {
		gates[v.revises+"."]++
	}
	if v.opening == "do" {
		gates["Gate 1."] = 0
	}
	for gate, want := range gates {
		once(gate, starting(gate), want)
	}
	if open := openPrompts(thread); len(open) > 0 {
		f.add("buttons are left on:\n%s", chattest.Transcript(open))
	}
	if r == nil {
		return f
	}

	told, notices := r.told()
	for text, n := range told {
		// A refused answer puts its question again.
		if got := starting(text); got < n.least || got > n.most {
			once(fmt.Sprintf("%q", text), got, max(n.least, min(got, n.most)))
		}
	}
	once("private notices", len(v.room.Posted(chattest.InChannel(v.room.Private(v.person)), chattest.Containing("build "+r.ID))), notices)
	cards := v.room.Posted(chattest.InThread(v.root), isCard)
	if once("the card", len(cards), 1); len(cards) > 0 && !strings.Contains(cards[len(cards)-1].Text, " · "+string(r.State)) {
		f.add("the card does not say %s", r.State)
	}
	return f
}

// describeCheckout covers all of the checkout but the branches that Zoe delivers.
func (s *soak) describeCheckout() string {
	refs := slices.DeleteFunc(strings.Split(s.checkout.Git("for-each-ref"), "\n"), func(ref string) bool { return strings.Contains(ref, "refs/heads/zoe/") })
	return strings.Join(append(refs, s.checkout.Git("symbolic-ref", "HEAD"), s.checkout.Git("status", "--porcelain", "--ignored"),
		s.checkout.Git("diff", "HEAD"), s.checkout.Git("config", "--local", "--list"), s.checkout.Git("worktree", "list")), "\n")
}

func (s *soak) wantNoSecret(where string, content []byte) {
	for _, secret := range soakSecrets {
		if at := bytes.Index(content, []byte(secret)); at >= 0 {
			s.t.Errorf("a token is in %s: %q", where, content[max(0, at-200):at+len(secret)])
		}
	}
}

// wantNoSecrets searches the data directory, what agents were given, and what went to chat and the forge.
func (s *soak) wantNoSecrets(visits []*visit) {
	dirs := []string{s.z.Data, filepath.Join(s.z.Shared, "prompts")}
	for _, v := range visits {
		dirs = append(dirs, v.dir)
	}
	for _, dir := range dirs {
		_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
			if err == nil && entry.Type().IsRegular() {
				content, _ := os.ReadFile(path) // The service may have just removed it.
				s.wantNoSecret(path, content)
			}
			return nil
		})
	}
	for _, r := range s.rooms {
		for _, request := range r.Requests() {
			if request.At.After(visits[0].root.At.Add(-time.Minute)) {
				s.wantNoSecret("a message on "+string(r.Platform()), []byte(request.Text))
			}
		}
		for _, m := range r.Posted() {
			for _, file := range m.Files {
				s.wantNoSecret(file.Name, file.Data)
			}
		}
	}
	for _, call := range s.hub.Calls() {
		s.wantNoSecret(call.Route, call.Body)
	}
}

// wantCleanLogs looks for tokens, panics and the race detector's reports in every life of the service.
func (s *soak) wantCleanLogs() {
	for _, service := range s.services {
		log := service.Stdout() + service.Stderr()
		s.wantNoSecret("the service's log", []byte(log))
		if at := regexp.MustCompile(`(?m)^(WARNING: DATA RACE|panic:|fatal error:)`).FindStringIndex(log); at != nil {
			s.t.Errorf("the service reported:\n%s", log[at[0]:min(len(log), at[0]+8000)])
		}
	}
}

// complaints lists the errors that the service has logged, with those alike counted together.
func (s *soak) complaints() string {
	particulars := regexp.MustCompile(`time="[^"]*" |\b(build|lane|request|conversation)=\S+ ?|/\S+|\w*\d\w*`)
	complaint := regexp.MustCompile(`level=(warning|error)| error=`)
	counts, examples := map[string]int{}, map[string]string{}
	for _, service := range s.services {
		for line := range strings.Lines(service.Stderr()) {
			if kind := particulars.ReplaceAllString(line, ""); complaint.MatchString(line) {
				counts[kind]++
				examples[kind] = line
			}
		}
	}
	var text strings.Builder
	for _, kind := range slices.Sorted(maps.Keys(counts)) {
		fmt.Fprintf(&text, "%4d× %s", counts[kind], examples[kind])
	}
	return text.String()
}
