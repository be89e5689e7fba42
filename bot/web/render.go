package web

import (
	"errors"
	"fmt"
	"html/template"
	"io"
	"net/http"
	"strings"
	"sync"
	"time"

	"zoe/store"
)

// view is one page, before it is rendered.
type view struct {
	Title string
	// Section is the entry of the top navigation that the page is under.
	Section string
	// Live pages refresh themselves while they are visible.
	Live bool
	// Data is the input of the page's own template.
	Data any
}

var templates = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("").Funcs(helpers()).ParseFS(files, "templates/*.html"))
})

// page serves a template with the data that load reads.
func (s *Server) page(name string, load func(*http.Request) (view, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		v, err := load(r)
		if err != nil {
			s.fail(w, r, err)
			return
		}
		s.render(w, r, http.StatusOK, name, v)
	}
}

func (s *Server) render(w http.ResponseWriter, r *http.Request, status int, name string, v view) {
	zone, _ := time.Now().Zone()
	// Links are relative to Root, so that a proxy may serve the dashboard under a path prefix.
	frame := struct {
		view
		Root, Zone string
	}{v, "./" + strings.Repeat("../", max(0, strings.Count(r.URL.EscapedPath(), "/")-1)), zone}

	var html strings.Builder
	err := errors.Join(
		templates().ExecuteTemplate(&html, "top", frame),
		templates().ExecuteTemplate(&html, name+".html", v.Data),
		templates().ExecuteTemplate(&html, "bottom", frame),
	)
	if err != nil {
		s.opts.Log.WithError(err).Error("rendering a page")
		http.Error(w, "This page could not be rendered. Zoe's log has the cause.", http.StatusInternalServerError)
		return
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.WriteHeader(status)
	fmt.Fprint(w, s.opts.Redactor.String(html.String()))
}

func (s *Server) fail(w http.ResponseWriter, r *http.Request, err error) {
	switch {
	case r.Context().Err() != nil: // the reader has left
	case errors.Is(err, store.ErrNotFound):
		s.render(w, r, http.StatusNotFound, "problem", view{Title: "Not found", Data: "Nothing is at this address."})
	default:
		s.opts.Log.WithError(err).Error("reading a page's data")
		s.render(w, r, http.StatusInternalServerError, "problem", view{Title: "Error", Data: err.Error()})
	}
}

// text streams a document of any size as plain text.
func (s *Server) text(write func(io.Writer, *http.Request) error) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "text/plain; charset=utf-8")
		out := s.opts.Redactor.Writer(w)
		defer out.Close()
		if err := write(out, r); errors.Is(err, store.ErrNotFound) {
			s.fail(w, r, err)
		} else if err != nil {
			fmt.Fprintf(out, "\nZoe could not read further: %v\n", err)
		}
	}
}
