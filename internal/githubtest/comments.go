package githubtest

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"time"
	"unicode/utf8"
)

// Comment is in the conversation or, with Path and Line, in a review.
type Comment struct {
	Author, Body, Path string
	Line               int

	id int64
}

// Review is a review. State is COMMENTED, APPROVED, CHANGES_REQUESTED or PENDING.
type Review struct {
	Author, State, Body, Commit string
	Lines                       []Comment

	id int64
}

// Remark is somebody commenting in a pull request's conversation.
func (s *Server) Remark(number int, author, body string) {
	s.Edit(number, func(p *Pull) { p.Remarks = append(p.Remarks, Comment{Author: author, Body: body, id: s.nextID()}) })
}

// Review is somebody reviewing a pull request.
func (s *Server) Review(number int, r Review) { s.Edit(number, func(p *Pull) { s.addReview(p, r) }) }

func (s *Server) addReview(p *Pull, r Review) {
	r.id = s.nextID()
	for i := range r.Lines {
		r.Lines[i].id, r.Lines[i].Author = s.nextID(), r.Author
	}
	p.Reviews, p.updated = append(p.Reviews, r), time.Now()
}

func (s *Server) writing(p *Pull, id int64, author, body string) object {
	// Everyone is a member, as in an organisation whose members may only read.
	return object{"id": id, "user": user(author), "body": body, "author_association": "MEMBER", "html_url": fmt.Sprintf("%s#comment-%d", s.pullURL(p), id)}
}

func (s *Server) listRemarks(r request, p *Pull) (int, any) {
	var all []object
	for _, c := range p.Remarks {
		all = append(all, s.writing(p, c.id, c.Author, c.Body))
	}
	return http.StatusOK, s.page(r, all)
}

func (s *Server) postRemark(r request, p *Pull) (int, any) {
	c := Comment{Author: Login, id: s.nextID()}
	_ = json.Unmarshal(r.body, &c)
	p.Remarks, p.updated = append(p.Remarks, c), time.Now()
	return http.StatusCreated, s.writing(p, c.id, Login, c.Body)
}

func (s *Server) listReviews(r request, p *Pull) (int, any) {
	var all []object
	for _, review := range p.Reviews {
		o := s.writing(p, review.id, review.Author, review.Body)
		o["state"] = review.State
		all = append(all, o)
	}
	return http.StatusOK, s.page(r, all)
}

func (s *Server) listLines(r request, p *Pull) (int, any) {
	var all []object
	for _, review := range p.Reviews {
		for _, c := range review.Lines {
			o := s.writing(p, c.id, c.Author, c.Body)
			o["pull_request_review_id"], o["path"], o["line"] = review.id, c.Path, c.Line
			all = append(all, o)
		}
	}
	return http.StatusOK, s.page(r, all)
}

func (s *Server) postReview(r request, p *Pull) (int, any) {
	var in struct {
		Commit      string `json:"commit_id"`
		Body, Event string
		Comments    []Comment
	}
	_ = json.Unmarshal(r.body, &in)
	review := Review{Author: Login, State: "COMMENTED", Body: in.Body, Commit: in.Commit, Lines: in.Comments}
	switch {
	case slices.ContainsFunc(p.Reviews, func(r Review) bool { return r.State == "PENDING" && r.Author == Login }):
		return refusal(http.StatusUnprocessableEntity, "Unprocessable Entity", "User can only have one pending review per pull request")
	case in.Event == "":
		review.State = "PENDING"
	case in.Event != "COMMENT":
		return refusal(http.StatusUnprocessableEntity, "Unprocessable Entity", "Can not approve or request changes on your own pull request")
	case utf8.RuneCountInString(in.Body) > maxBody:
		return refusal(http.StatusUnprocessableEntity, "Unprocessable Entity", "Body is too long")
	}
	for _, c := range in.Comments {
		if !s.inDiff(p.Base, in.Commit, c.Path, c.Line) {
			return refusal(http.StatusUnprocessableEntity, "Unprocessable Entity", "Line could not be resolved")
		}
	}
	s.addReview(p, review)
	return http.StatusOK, s.writing(p, p.Reviews[len(p.Reviews)-1].id, Login, in.Body)
}
