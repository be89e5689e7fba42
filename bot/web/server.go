// Package web serves the read-only dashboard, the health checks and the metrics.
package web

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"sync"
	"time"

	"github.com/sirupsen/logrus"

	"zoe/internal/config"
	"zoe/internal/redact"
	"zoe/store"
	"zoe/work"
)

//go:embed static templates
var files embed.FS

// Options are what the dashboard reads from.
type Options struct {
	Config   *config.Config
	Store    *store.Store
	Redactor *redact.Redactor
	Log      *logrus.Entry
	// Ready reports whether chat is connected or, for a worker, whether it takes builds.
	Ready func() bool
	// LogTail returns the end of a run's log, and WriteLog streams all of it.
	LogTail  func(run work.Attempt, maxBytes int) string
	WriteLog func(ctx context.Context, w io.Writer, run work.Attempt, follow bool) error
	// Diff returns a task's patch, or nothing if it has changed nothing yet.
	Diff func(ctx context.Context, build, task string) (string, error)
}

// Server is the dashboard.
type Server struct {
	opts  Options
	token string
	// unready is what it means when Ready reports false.
	unready string
	handler http.Handler
}

// New makes the dashboard, and its token if there is none yet.
func New(opts Options) (*Server, error) {
	s, err := newServer(opts, "chat is not connected")
	if err == nil {
		s.handler = s.guard(s.routes())
	}
	return s, err
}

func newServer(opts Options, unready string) (*Server, error) {
	token, err := Token(opts.Config)
	if err != nil {
		return nil, err
	}
	opts.Redactor.Add(token)
	return &Server{opts: opts, token: token, unready: unready}, nil
}

func (s *Server) routes() http.Handler {
	metrics := sync.OnceValue(func() http.Handler { return metricsOf(storeCollector{s}) })
	private := http.NewServeMux()
	private.Handle("GET /{$}", s.page("builds", s.builds))
	private.Handle("GET /builds/{build}", s.page("tasks", s.tasks))
	private.Handle("GET /builds/{build}/timeline", s.page("timeline", s.timeline))
	private.Handle("GET /builds/{build}/runs", s.page("runs", s.runs))
	private.Handle("GET /builds/{build}/reviews", s.page("reviews", s.reviews))
	private.Handle("GET /builds/{build}/prd", s.page("prd", s.prd))
	private.Handle("GET /builds/{build}/tasks/{task}", s.page("task", s.task))
	private.Handle("GET /builds/{build}/tasks/{task}/diff", s.text(s.wholeDiff))
	private.Handle("GET /runs/{run}", s.page("run", s.run))
	private.Handle("GET /runs/{run}/log", s.text(s.wholeLog))
	private.Handle("GET /costs", s.page("costs", s.costs))
	private.Handle("GET /audit", s.page("audit", s.audit))
	private.HandleFunc("GET /metrics", func(w http.ResponseWriter, r *http.Request) { metrics().ServeHTTP(w, r) })
	private.HandleFunc("GET /", func(w http.ResponseWriter, r *http.Request) { s.fail(w, r, store.ErrNotFound) })

	mux := s.health()
	mux.Handle("GET /static/{file}", http.FileServerFS(files))
	mux.Handle("/", s.authenticate(private))
	return mux
}

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) { s.handler.ServeHTTP(w, r) }

// Serve answers requests until ctx ends.
func (s *Server) Serve(ctx context.Context, listener net.Listener) error {
	server := &http.Server{
		Handler:           s,
		BaseContext:       func(net.Listener) context.Context { return ctx },
		ReadHeaderTimeout: 10 * time.Second,
		ReadTimeout:       30 * time.Second,
		WriteTimeout:      10 * time.Minute, // a whole log, over a slow link
		IdleTimeout:       time.Minute,
		MaxHeaderBytes:    64 << 10,
	}
	// No request changes anything, so none is worth waiting for.
	stop := context.AfterFunc(ctx, func() { _ = server.Close() })
	defer stop()
	if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return fmt.Errorf("serving the dashboard: %w", err)
	}
	return nil
}

func (s *Server) health() *http.ServeMux {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "ok") })
	mux.HandleFunc("GET /readyz", s.readyz)
	return mux
}

func (s *Server) readyz(w http.ResponseWriter, r *http.Request) {
	ctx, cancel := context.WithTimeout(r.Context(), 3*time.Second)
	defer cancel()
	switch {
	case s.opts.Store.Ping(ctx) != nil:
		http.Error(w, "the database does not answer", http.StatusServiceUnavailable)
	case !s.opts.Ready():
		http.Error(w, s.unready, http.StatusServiceUnavailable)
	default:
		fmt.Fprintln(w, "ready")
	}
}
