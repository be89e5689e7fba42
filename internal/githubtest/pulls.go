package githubtest

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"time"
	"unicode/utf8"
)

const maxBody = 65536

// Pull is a pull request.
type Pull struct {
	Number                          int
	Title, Body, Branch, Base, Head string
	Closed, Draft                   bool
	// Stuck keeps Head from following the branch.
	Stuck bool
	// Method is how it was merged; empty if it was not.
	Method  string
	Remarks []Comment
	Reviews []Review

	start   string
	updated time.Time
}

// Pulls lists the pull requests, oldest first.
func (s *Server) Pulls() []Pull {
	s.mu.Lock()
	defer s.mu.Unlock()
	var pulls []Pull
	for _, p := range s.pulls {
		s.follow(p)
		pulls = append(pulls, *p)
	}
	return pulls
}

// Open is somebody opening a pull request into main. It returns the number.
func (s *Server) Open(branch, title, body string) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.add(&Pull{Title: title, Body: body, Branch: branch, Base: "main"}).Number
}

// Edit is somebody changing or closing a pull request on the site.
func (s *Server) Edit(number int, change func(*Pull)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	p := s.pulls[number-1]
	s.follow(p)
	change(p)
	p.updated = time.Now()
}

// Merge is somebody merging a pull request on the site.
func (s *Server) Merge(number int) { s.Edit(number, func(p *Pull) { s.land(p, "merge") }) }

func (s *Server) add(p *Pull) *Pull {
	s.pulls = append(s.pulls, p)
	p.Number = len(s.pulls)
	s.follow(p)
	return p
}

// follow keeps an open pull request at its branch's head.
func (s *Server) follow(p *Pull) {
	if head := s.Head(p.Branch); head != p.Head && head != "" && !p.Closed && !p.Stuck {
		p.Head, p.start, p.updated = head, s.Head(p.Base), time.Now()
		s.Git("update-ref", fmt.Sprintf("refs/pull/%d/head", p.Number), head)
	}
}

func (s *Server) withPull(handle func(request, *Pull) (int, any)) handler {
	return func(r request) (int, any) {
		number, _ := strconv.Atoi(r.PathValue("number"))
		if number < 1 || number > len(s.pulls) {
			return refusal(http.StatusNotFound, "Not Found")
		}
		s.follow(s.pulls[number-1])
		return handle(r, s.pulls[number-1])
	}
}

func (s *Server) pullURL(p *Pull) string { return fmt.Sprintf("%s/%s/pull/%d", s.URL, Repo, p.Number) }

// summary is a pull request as listed, with nothing about merging but its time.
func (s *Server) summary(p *Pull) object {
	o := object{
		"number": p.Number, "html_url": s.pullURL(p), "title": p.Title, "body": p.Body, "user": user(Login), "state": "open",
		"head": object{"ref": p.Branch, "sha": p.Head, "repo": object{"id": 1}}, "base": object{"ref": p.Base, "sha": p.start, "repo": object{"id": 1}},
		"updated_at": p.updated.UTC().Format(time.RFC3339), "merged_at": nil, "draft": p.Draft,
	}
	if p.Closed {
		o["state"] = "closed"
	}
	if p.Method != "" {
		o["merged_at"] = o["updated_at"]
	}
	return o
}

func (s *Server) listPulls(r request) (int, any) {
	query := r.URL.Query()
	var found []object
	for _, p := range slices.Backward(s.pulls) {
		if (query.Get("state") == "all" || !p.Closed) && (!query.Has("head") || query.Get("head") == "acme:"+p.Branch) {
			s.follow(p)
			found = append(found, s.summary(p))
		}
	}
	return http.StatusOK, s.page(r, found)
}

func (s *Server) openPull(r request) (int, any) {
	var in struct{ Title, Body, Head, Base string }
	_ = json.Unmarshal(r.body, &in)
	var fault string
	switch head, base := s.Head(in.Head), s.Head(in.Base); {
	case head == "" || base == "" || in.Title == "":
		fault = "head, base or title is invalid"
	case utf8.RuneCountInString(in.Body) > maxBody:
		fault = "body is too long (maximum is 65536 characters)"
	case slices.ContainsFunc(s.pulls, func(p *Pull) bool { return !p.Closed && p.Branch == in.Head && p.Base == in.Base }):
		fault = "A pull request already exists for acme:" + in.Head + "."
	case s.contains(base, head):
		fault = "No commits between " + in.Base + " and " + in.Head
	default:
		return http.StatusCreated, s.summary(s.add(&Pull{Title: in.Title, Body: in.Body, Branch: in.Head, Base: in.Base}))
	}
	return refusal(http.StatusUnprocessableEntity, "Validation Failed", object{"resource": "PullRequest", "code": "custom", "message": fault})
}

func (s *Server) getPull(_ request, p *Pull) (int, any) {
	o := s.summary(p)
	o["merged"], o["comments"], o["mergeable"], o["mergeable_state"] = p.Method != "", len(p.Remarks), true, "clean"
	switch base := s.Head(p.Base); {
	case p.Closed || s.settings.Undecided > 0:
		s.settings.Undecided--
		o["mergeable"], o["mergeable_state"] = nil, "unknown"
	case s.mergedTree(base, p.Head) == "":
		o["mergeable"], o["mergeable_state"] = false, "dirty"
	case s.settings.NeedUpToDate && !s.contains(p.Head, base):
		o["mergeable_state"] = "behind"
	case s.settings.NeedApproval && !slices.ContainsFunc(p.Reviews, func(r Review) bool { return r.State == "APPROVED" }):
		o["mergeable_state"] = "blocked"
	}
	return http.StatusOK, o
}

func (s *Server) editPull(r request, p *Pull) (int, any) {
	var in struct{ Body string }
	_ = json.Unmarshal(r.body, &in)
	if utf8.RuneCountInString(in.Body) > maxBody {
		return refusal(http.StatusUnprocessableEntity, "Validation Failed")
	}
	p.Body, p.updated = in.Body, time.Now()
	return http.StatusOK, s.summary(p)
}

func (s *Server) mergePull(r request, p *Pull) (int, any) {
	var in struct {
		SHA    string
		Method string `json:"merge_method"`
	}
	_ = json.Unmarshal(r.body, &in)
	switch {
	case in.SHA != "" && in.SHA != p.Head:
		return refusal(http.StatusConflict, "Head branch was modified. Review and try the merge again.")
	case p.Closed || s.mergedTree(s.Head(p.Base), p.Head) == "" || in.Method == "rebase":
		return refusal(http.StatusMethodNotAllowed, "Pull Request is not mergeable")
	}
	return http.StatusOK, object{"sha": s.land(p, in.Method), "merged": true, "message": "Pull Request successfully merged"}
}

func (s *Server) land(p *Pull, method string) string {
	base := s.Head(p.Base)
	args := []string{"commit-tree", s.mergedTree(base, p.Head), "-m", p.Title, "-p", base}
	if method != "squash" {
		method, args = "merge", append(args, "-p", p.Head)
	}
	commit := s.Git(args...)
	s.Git("update-ref", "refs/heads/"+p.Base, commit, base)
	p.Closed, p.Method, p.updated = true, method, time.Now()
	return commit
}
