package web

import (
	"io"
	"net/http"
	"slices"
	"strings"

	"zoe/store"
	"zoe/work"
)

// maxDiff is the most of a patch that a page shows. The rest is one link away.
const maxDiff = 200 << 10

type taskPage struct {
	runsPage
	Task work.Task
	Diff []diffLine
	// DiffCut says that the patch goes on, and DiffError why there is none.
	DiffCut   bool
	DiffError error
}

func (s *Server) loadTask(r *http.Request) (buildPage, work.Task, error) {
	p, err := s.loadBuild(r, r.PathValue("build"), "tasks")
	if err != nil {
		return p, work.Task{}, err
	}
	t := p.TaskNamed(r.PathValue("task"))
	if t == nil {
		return p, work.Task{}, store.ErrNotFound
	}
	return p, t.Task, nil
}

func (s *Server) task(r *http.Request) (view, error) {
	b, t, err := s.loadTask(r)
	if err != nil {
		return view{}, err
	}
	runs, err := s.opts.Store.Attempts(r.Context(), b.ID)
	runs = slices.DeleteFunc(runs, func(a work.Attempt) bool { return a.Task != t.ID })
	p := taskPage{runsPage: runsPage{b, runs}, Task: t}
	var patch string
	patch, p.DiffError = s.opts.Diff(r.Context(), b.ID, t.ID)
	if p.DiffCut = len(patch) > maxDiff; p.DiffCut {
		patch = patch[:strings.LastIndexByte(patch[:maxDiff], '\n')+1]
	}
	p.Diff = diffLines(patch)
	v := b.view(p)
	v.Title, v.Live = t.ID+" "+t.Title, v.Live && t.State != work.TaskLanded
	return v, err
}

func (s *Server) wholeDiff(w io.Writer, r *http.Request) error {
	b, t, err := s.loadTask(r)
	if err != nil {
		return err
	}
	patch, err := s.opts.Diff(r.Context(), b.ID, t.ID)
	if err == nil {
		_, err = io.WriteString(w, patch)
	}
	return err
}

// diffLine is a run of a patch's lines that share a colour.
type diffLine struct{ Class, Text string }

func diffLines(patch string) []diffLine {
	var runs []diffLine
	var start, end int
	inHunk := false
	for line := range strings.Lines(patch) {
		class := "same"
		switch {
		case strings.HasPrefix(line, "diff --git "):
			class, inHunk = "file", false
		case strings.HasPrefix(line, "@@"):
			class, inHunk = "hunk", true
		case !inHunk:
			class = "meta"
		case line[0] == '+':
			class = "add"
		case line[0] == '-':
			class = "del"
		}
		if len(runs) == 0 || runs[len(runs)-1].Class != class {
			runs, start = append(runs, diffLine{Class: class}), end
		}
		end += len(line)
		runs[len(runs)-1].Text = patch[start:end]
	}
	return runs
}
