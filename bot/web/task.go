package web

import (
	"bytes"
	"errors"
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
	runs = slices.DeleteFunc(runs, func(a work.Attempt) bool { return a.Task != t.ID && a.Task != t.Key })
	p := taskPage{runsPage: runsPage{b, runs}, Task: t}
	if t.Commit != "" {
		var patch head
		p.DiffError = s.opts.WriteDiff(r.Context(), &patch, b.Build, t)
		if p.DiffCut = patch.full; p.DiffCut {
			p.DiffError = nil
		}
		p.Diff = diffLines(string(patch.text))
	}
	v := b.view(p)
	v.Title, v.Live = t.ID+" "+t.Title, v.Live && t.State != work.TaskLanded
	return v, err
}

func (s *Server) wholeDiff(w io.Writer, r *http.Request) error {
	b, t, err := s.loadTask(r)
	if err != nil {
		return err
	}
	return s.opts.WriteDiff(r.Context(), w, b.Build, t)
}

// head keeps the whole lines of a patch that fit maxDiff, and then stops its writer.
type head struct {
	text []byte
	full bool
}

func (h *head) Write(p []byte) (int, error) {
	if !h.full {
		h.text = append(h.text, p[:min(len(p), maxDiff+1-len(h.text))]...)
	}
	if len(h.text) > maxDiff {
		h.text, h.full = h.text[:bytes.LastIndexByte(h.text[:maxDiff], '\n')+1], true
	}
	if h.full {
		return 0, errors.New("the page is full")
	}
	return len(p), nil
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
