package web

import (
	"net/http"

	"zoe/store"
	"zoe/work"
)

// states is every state of a build, those that want a person first.
func states() []work.State {
	return []work.State{
		work.Blocked, work.Ready, work.Running, work.InReview, work.Queued, work.Paused, work.Parked,
		work.Finished, work.Merged, work.Closed, work.Cancelled,
	}
}

type buildsPage struct {
	Builds []work.Build
	Pager  pager
	// State is the filter in use, if any.
	State  work.State
	States []work.State
	Counts map[work.State]int64
	Total  int64
}

func (s *Server) builds(r *http.Request) (view, error) {
	counts, err := s.opts.Store.CountBuilds(r.Context())
	if err != nil {
		return view{}, err
	}
	p := buildsPage{State: work.State(r.URL.Query().Get("state")), States: states(), Counts: counts}
	for _, n := range counts {
		p.Total += n
	}
	p.Builds, p.Pager, err = paged(r, listSize, func(limit, offset int32) ([]work.Build, error) {
		if p.State == "" {
			return s.opts.Store.Builds(r.Context(), limit, offset)
		}
		return s.opts.Store.BuildsInState(r.Context(), p.State, limit, offset)
	})
	return view{Title: "Builds", Section: "builds", Live: true, Data: p}, err
}

type auditPage struct {
	Entries []store.AuditEntry
	Pager   pager
}

func (s *Server) audit(r *http.Request) (view, error) {
	entries, links, err := paged(r, listSize, func(limit, offset int32) ([]store.AuditEntry, error) {
		return s.opts.Store.AuditTrail(r.Context(), limit, offset)
	})
	return view{Title: "Audit trail", Section: "audit", Data: auditPage{entries, links}}, err
}
