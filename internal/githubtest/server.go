// Package githubtest is a GitHub Enterprise server on loopback with one repository. Git is real, so
// head commits, diffs, conflicts and merges are too.
package githubtest

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"zoe/internal/config"
)

const (
	// Token is the only one accepted. It belongs to Login, who administers the repository.
	Token = "ghp_loopback0token0for0tests"
	Login = "ana"
	// Repo is the repository's full name. Its default branch is main.
	Repo = "acme/shop"

	apiPath = "/api/v3"
)

// Settings change how the server behaves.
type Settings struct {
	// PageSize caps every page; 0 means GitHub's 100.
	PageSize int
	// FineGrained makes the token one that cannot read check runs.
	FineGrained bool
	// Undecided is how many more reads of a pull request have a null mergeable.
	Undecided int
	// NeedApproval and NeedUpToDate protect main. As on GitHub, the merge call lets an administrator past both.
	NeedApproval, NeedUpToDate bool
	// Rules is the JSON array of the rules on the branch RulesOn, which is main by default.
	Rules, RulesOn string
	// Writers have write access, as Login does.
	Writers []string
	// CI, if set, gives the jobs of a commit when it is first asked about. It may call Show.
	CI func(commit string) []Job
	// Outage is how many more requests, git's included, are answered with a 502.
	Outage int
	// After, if set, sees each API call once it has taken effect. It returns false to lose the answer.
	After func(Call) bool
}

// Call is one API request and its answer.
type Call struct {
	// Route is the method and the path's pattern, as in "GET /pulls/{number}".
	Route        string
	Method       string
	URL          *url.URL
	Body, Answer []byte
	Status       int
}

// Server is safe for concurrent use.
type Server struct {
	// URL is the site's address, and Dir the bare repository.
	URL, Dir string

	t       testing.TB
	storage string // the address of job logs: another origin

	mu       sync.Mutex
	settings Settings
	calls    []Call
	limit    *limit
	lastID   int64
	pulls    []*Pull
	jobs     map[string][]Job
	merges   map[[2]string]string
}

type limit struct {
	secondary bool
	until     time.Time
}

// New starts a server whose main has one commit with these files.
func New(t testing.TB, files map[string]string) *Server {
	t.Helper()
	s := &Server{t: t, jobs: map[string][]Job{}, merges: map[[2]string]string{}}
	mux := http.NewServeMux()
	s.createRepository(mux, files)
	for route, handle := range map[string]handler{
		"GET ": s.repository, "GET /rules/branches/{branch}": s.rules, "DELETE /git/refs/heads/{branch...}": s.deleteBranch,
		"GET /collaborators/{login}/permission": s.permission,

		"GET /pulls": s.listPulls, "POST /pulls": s.openPull, "GET /pulls/{number}": s.withPull(s.getPull),
		"PATCH /pulls/{number}": s.withPull(s.editPull), "PUT /pulls/{number}/merge": s.withPull(s.mergePull),
		"GET /pulls/{number}/reviews": s.withPull(s.listReviews), "POST /pulls/{number}/reviews": s.withPull(s.postReview),
		"GET /pulls/{number}/comments": s.withPull(s.listLines), "GET /issues/{number}/comments": s.withPull(s.listRemarks),
		"POST /issues/{number}/comments": s.withPull(s.postRemark),

		"GET /commits/{ref}/check-runs": s.checkRuns, "GET /commits/{ref}/status": s.statuses,
		"GET /check-runs/{id}/annotations": s.annotations, "GET /actions/runs": s.workflowRuns,
		"GET /actions/runs/{id}/jobs": s.workflowJobs, "GET /actions/jobs/{id}/logs": s.logLink,
	} {
		mux.Handle(strings.Replace(route, " ", " "+apiPath+"/repos/"+Repo, 1), s.serve(route, handle))
	}
	site, storage := httptest.NewServer(s.proxy(mux)), httptest.NewServer(http.HandlerFunc(s.serveLog))
	t.Cleanup(site.Close)
	t.Cleanup(storage.Close)
	s.URL, s.storage = site.URL, storage.URL
	return s
}

func (s *Server) proxy(site http.Handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		down := false
		s.Set(func(s *Settings) { down, s.Outage = s.Outage > 0, max(0, s.Outage-1) })
		if down {
			http.Error(w, "Bad Gateway", http.StatusBadGateway)
			return
		}
		site.ServeHTTP(w, r)
	}
}

// Config points Zoe at the server.
func (s *Server) Config() config.Forges {
	return config.Forges{GitHubToken: Token, GitHubAPIURL: s.URL + apiPath}
}

// Remote is the repository's address for git, which needs the token.
func (s *Server) Remote() string { return s.URL + "/" + Repo + ".git" }

// Set changes the settings.
func (s *Server) Set(change func(*Settings)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change(&s.settings)
}

// Limit refuses every call for a while, as the hourly limit or as a secondary one.
func (s *Server) Limit(secondary bool, d time.Duration) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.limit = &limit{secondary: secondary, until: time.Now().Add(d).Truncate(time.Second)}
}

// Calls lists the API calls so far.
func (s *Server) Calls() []Call {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.calls)
}

type object = map[string]any

type request struct {
	*http.Request
	body   []byte
	header http.Header // of the answer
}

// A handler runs with the server locked.
type handler func(request) (status int, answer any)

func refusal(status int, message string, details ...any) (int, any) {
	answer := object{"message": message, "documentation_url": "https://docs.github.com/rest"}
	if len(details) > 0 {
		answer["errors"] = details
	}
	return status, answer
}

func (s *Server) serve(route string, handle handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		call := Call{Route: route, Method: r.Method, URL: r.URL}
		call.Body, _ = io.ReadAll(r.Body)
		s.mu.Lock()
		status, answer := s.admit(request{r, call.Body, w.Header()}, handle)
		if call.Status = status; answer != nil {
			call.Answer, _ = json.Marshal(answer)
		}
		if r.Method == http.MethodGet && status == http.StatusOK {
			tag := fmt.Sprintf(`W/"%x"`, sha256.Sum256(append([]byte(w.Header().Get("Link")), call.Answer...)))
			if w.Header().Set("ETag", tag); r.Header.Get("If-None-Match") == tag {
				call.Status, call.Answer = http.StatusNotModified, nil
				w.Header().Del("Link")
			}
		}
		s.calls = append(s.calls, call)
		after := s.settings.After
		s.mu.Unlock()
		if after != nil && !after(call) {
			panic(http.ErrAbortHandler)
		}
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(call.Status)
		_, _ = io.Copy(w, bytes.NewReader(call.Answer))
	}
}

func (s *Server) admit(r request, handle handler) (int, any) {
	switch {
	case r.Header.Get("Authorization") != "Bearer "+Token:
		return refusal(http.StatusUnauthorized, "Bad credentials")
	case s.limit == nil || !time.Now().Before(s.limit.until):
		return handle(r)
	case s.limit.secondary:
		r.header.Set("Retry-After", strconv.Itoa(int(time.Until(s.limit.until).Seconds())+1))
		return http.StatusForbidden, object{"message": "You have exceeded a secondary rate limit.",
			"documentation_url": "https://docs.github.com/rest/overview/rate-limits-for-the-rest-api#about-secondary-rate-limits"}
	}
	r.header.Set("X-RateLimit-Remaining", "0")
	r.header.Set("X-RateLimit-Reset", strconv.FormatInt(s.limit.until.Unix(), 10))
	return refusal(http.StatusForbidden, "API rate limit exceeded")
}

// page cuts one page from a listing, and links to the next.
func (s *Server) page(r request, all []object) []object {
	query := r.URL.Query()
	size, err := strconv.Atoi(query.Get("per_page"))
	if err != nil {
		size = 30
	}
	if size = min(size, 100); s.settings.PageSize > 0 {
		size = min(size, s.settings.PageSize)
	}
	number, _ := strconv.Atoi(query.Get("page"))
	number = max(number, 1)
	if number*size < len(all) {
		query.Set("page", strconv.Itoa(number+1))
		r.header.Set("Link", fmt.Sprintf(`<%s%s?%s>; rel="next"`, s.URL, r.URL.Path, query.Encode()))
	}
	return append([]object{}, all[min((number-1)*size, len(all)):min(number*size, len(all))]...)
}

func (s *Server) nextID() int64 {
	s.lastID++
	return s.lastID
}

func user(login string) object {
	if strings.HasSuffix(login, "[bot]") {
		return object{"login": login, "type": "Bot"}
	}
	return object{"login": login, "type": "User"}
}

func (s *Server) repository(r request) (int, any) {
	if !s.settings.FineGrained {
		r.header.Set("X-OAuth-Scopes", "repo, workflow")
	}
	return http.StatusOK, object{"id": 1, "full_name": Repo, "default_branch": "main", "private": true,
		"permissions": object{"admin": true, "push": true, "pull": true}, "allow_squash_merge": true, "allow_merge_commit": true, "allow_rebase_merge": false}
}

func (s *Server) rules(r request) (int, any) {
	if s.settings.Rules == "" || r.PathValue("branch") != cmp.Or(s.settings.RulesOn, "main") {
		return http.StatusOK, []object{}
	}
	return http.StatusOK, json.RawMessage(s.settings.Rules)
}

func (s *Server) permission(r request) (int, any) {
	login, level := r.PathValue("login"), "read"
	if login == Login {
		level = "admin"
	} else if slices.Contains(s.settings.Writers, login) {
		level = "write"
	}
	return http.StatusOK, object{"permission": level, "user": user(login)}
}
