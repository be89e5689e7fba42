package web

import (
	"context"
	"net/http"
	"slices"

	"zoe/work"
)

// buildPage is what every page of one build shows.
type buildPage struct {
	work.Build
	// Tab is the page's entry in the build's own navigation.
	Tab   string
	Pager pager
	tasks []work.Task
}

// taskLink is a task as it is mentioned on another page.
type taskLink struct {
	Build string
	work.Task
}

// TaskNamed finds a task by its id or its key; nil if a later revision has dropped it.
func (p buildPage) TaskNamed(name string) *taskLink {
	i := slices.IndexFunc(p.tasks, func(t work.Task) bool { return t.Key == name || t.ID == name })
	if i < 0 {
		return nil
	}
	return &taskLink{p.ID, p.tasks[i]}
}

// Caveats counts the tasks whose tick is qualified.
func (p buildPage) Caveats() (n int) {
	for _, t := range p.tasks {
		if t.Caveat != "" {
			n++
		}
	}
	return n
}

func (s *Server) loadBuild(r *http.Request, id, tab string) (p buildPage, err error) {
	p.Tab = tab
	if p.Build, err = s.opts.Store.Build(r.Context(), id); err == nil {
		p.tasks, err = s.opts.Store.Tasks(r.Context(), p.ID)
	}
	return p, err
}

func (p buildPage) view(data any) view {
	return view{Title: p.Title, Section: "builds", Live: !p.State.Ended(), Data: data}
}

type tasksPage struct {
	buildPage
	Rows  []taskRow
	Graph graph
}

func (s *Server) tasks(r *http.Request) (view, error) {
	p, err := s.loadBuild(r, r.PathValue("build"), "tasks")
	if err != nil {
		return view{}, err
	}
	var shown []work.Task
	shown, p.Pager, err = paged(r, taskSize, window(p.tasks))
	return p.view(tasksPage{p, taskRows(p.Build, shown), layOut(shown)}), err
}

type eventsPage struct {
	buildPage
	Events []work.Event
}

func (s *Server) timeline(r *http.Request) (view, error) {
	return s.events(r, "timeline", listSize, s.opts.Store.LatestEvents)
}

func (s *Server) reviews(r *http.Request) (view, error) {
	return s.events(r, "reviews", reviewSize, s.opts.Store.LatestReviews)
}

func (s *Server) events(r *http.Request, tab string, size int32, read func(context.Context, string, int32, int32) ([]work.Event, error)) (view, error) {
	p, err := s.loadBuild(r, r.PathValue("build"), tab)
	if err != nil {
		return view{}, err
	}
	var events []work.Event
	events, p.Pager, err = paged(r, size, func(limit, offset int32) ([]work.Event, error) {
		return read(r.Context(), p.ID, limit, offset)
	})
	return p.view(eventsPage{p, events}), err
}

type prdPage struct {
	buildPage
	Spec     work.Spec
	Revision string
}

func (s *Server) prd(r *http.Request) (view, error) {
	p, err := s.loadBuild(r, r.PathValue("build"), "prd")
	if err != nil {
		return view{}, err
	}
	spec, err := s.opts.Store.Spec(r.Context(), p.ID)
	v := p.view(prdPage{p, spec, work.Digest(spec.PRD)})
	v.Live = false
	return v, err
}
