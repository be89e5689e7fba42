package engine

import (
	"testing"
	"time"

	"zoe/internal/config"
	"zoe/work"
)

func TestRoute(t *testing.T) {
	t.Parallel()
	now := time.Now()
	soon, later := now.Add(time.Minute), now.Add(time.Hour)
	both := []string{"claude", "codex"}
	failed := func(failures map[string]int) work.Task { return work.Task{Tries: work.Tries{Failures: failures}} }
	for name, c := range map[string]struct {
		task      work.Task
		usable    []string
		preferred string
		limited   map[string]time.Time
		want      choice
	}{
		"UI":                {task: work.Task{Title: "Add the settings Pages"}, usable: both, want: choice{agent: "claude", why: "UI work"}},
		"ui inside a word":  {task: work.Task{Title: "Build the queue"}, usable: both, want: choice{agent: "codex", why: "backend or logic work"}},
		"named by the task": {task: work.Task{Prefer: "claude"}, usable: both, preferred: "codex", want: choice{agent: "claude", why: "named by the task"}},
		"named but absent":  {task: work.Task{Prefer: "gemini"}, usable: both, preferred: "claude", want: choice{agent: "claude", why: "the default agent"}},
		"no routed agent":   {usable: []string{"gemini", "opencode"}, want: choice{agent: "gemini", why: "first of those installed"}},
		"one failure":       {task: failed(map[string]int{"codex": 1}), usable: both, want: choice{agent: "codex", why: "backend or logic work"}},
		"two failures":      {task: failed(map[string]int{"codex": 2}), usable: both, want: choice{agent: "claude", why: "codex kept failing"}},
		"a limit":           {usable: both, limited: map[string]time.Time{"codex": soon}, want: choice{agent: "claude", why: "codex is at its limit"}},
		"a past limit":      {usable: []string{"codex"}, limited: map[string]time.Time{"codex": now}, want: choice{agent: "codex", why: "the only agent"}},
		"all limited":       {usable: both, limited: map[string]time.Time{"codex": later, "claude": soon}, want: choice{until: soon}},
	} {
		if got := route(c.task, c.usable, c.preferred, config.Routing{UI: "claude", Backend: "codex"}, c.limited, now); got != c.want {
			t.Errorf("%s: got %+v, want %+v", name, got, c.want)
		}
	}
}
