package web

import (
	"cmp"
	"io"
	"net/http"

	"zoe/work"
)

// maxLog is how much of a log's end a page shows. The whole is one link away.
const maxLog = 64 << 10

type runsPage struct {
	buildPage
	Runs []work.Attempt
}

func (s *Server) runs(r *http.Request) (view, error) {
	p, err := s.loadBuild(r, r.PathValue("build"), "runs")
	if err != nil {
		return view{}, err
	}
	var runs []work.Attempt
	runs, p.Pager, err = paged(r, listSize, func(limit, offset int32) ([]work.Attempt, error) {
		return s.opts.Store.LatestAttempts(r.Context(), p.ID, limit, offset)
	})
	return p.view(runsPage{p, runs}), err
}

type runPage struct {
	buildPage
	Run work.Attempt
	Log string
}

func (s *Server) run(r *http.Request) (view, error) {
	run, err := s.opts.Store.Attempt(r.Context(), r.PathValue("run"))
	if err != nil {
		return view{}, err
	}
	p, err := s.loadBuild(r, run.Build, "runs")
	if err != nil {
		return view{}, err
	}
	v := p.view(runPage{p, run, s.opts.LogTail(run, maxLog)})
	v.Title, v.Live = "Log of "+cmp.Or(run.Agent, run.Command), run.Ended.IsZero()
	return v, nil
}

func (s *Server) wholeLog(w io.Writer, r *http.Request) error {
	run, err := s.opts.Store.Attempt(r.Context(), r.PathValue("run"))
	if err != nil {
		return err
	}
	return s.opts.WriteLog(r.Context(), w, run, false)
}
