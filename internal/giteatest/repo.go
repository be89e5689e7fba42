package giteatest

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"testing"
	"time"

	"zoe/internal/config"
)

// Repo is a private repository of ana's, where bob may write and eve may only read.
type Repo struct {
	*Server
	t    *testing.T
	repo string
}

type object = map[string]any

// NewRepo makes a repository whose main has these files.
func (g *Server) NewRepo(t *testing.T, files map[string]string) Repo {
	s := Repo{g, t, fmt.Sprint("shop", g.repos.Add(1))}
	s.post("/api/v1/user/repos", http.Header{"Authorization": {"token " + g.Tokens["ana"]}}, object{"name": s.repo, "private": true, "auto_init": true, "default_branch": "main"}, nil)
	s.call("ana", "PUT", "/collaborators/bob", object{"permission": "write"}, nil)
	s.call("ana", "PUT", "/collaborators/eve", object{"permission": "read"}, nil)
	s.Commit("main", "", files)
	return s
}

func (s Repo) post(path string, header http.Header, in, out any) {
	s.t.Helper()
	s.send(http.MethodPost, path, header, in, out)
}

// call is a request about the repository, made without the code under test.
func (s Repo) call(as, method, path string, in, out any) {
	s.t.Helper()
	s.send(method, "/api/v1/repos/ana/"+s.repo+path, http.Header{"Authorization": {"token " + s.Tokens[as]}}, in, out)
}

// send leaves out alone when a GET finds nothing.
func (s Repo) send(method, path string, header http.Header, in, out any) {
	s.t.Helper()
	body, _ := json.Marshal(in)
	req, _ := http.NewRequest(method, s.URL+path, bytes.NewReader(body))
	req.Header = header.Clone()
	req.Header.Set("Content-Type", "application/json")
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		s.t.Fatal(err)
	}
	defer resp.Body.Close()
	answer, _ := io.ReadAll(resp.Body)
	switch {
	case resp.StatusCode == http.StatusNotFound && method == http.MethodGet:
	case resp.StatusCode/100 != 2 || out != nil && json.Unmarshal(answer, out) != nil:
		s.t.Fatalf("%s %s: %s: %s", method, path, resp.Status, answer)
	}
}

// Config points Zoe at the server, with ana's token.
func (s Repo) Config() config.Forges {
	return config.Forges{GiteaURL: s.URL, GiteaToken: s.Tokens["ana"]}
}

// Remote is the repository's address for git.
func (s Repo) Remote() string { return s.URL + "/ana/" + s.repo + ".git" }

// Head returns a branch's commit, or nothing if there is no such branch.
func (s Repo) Head(branch string) string {
	var refs []struct{ Object struct{ SHA string } }
	s.call("ana", "GET", "/git/refs/heads/"+branch, nil, &refs)
	if len(refs) == 0 {
		return ""
	}
	return refs[0].Object.SHA
}

// Commit writes files on a branch. A new branch starts at the branch from.
func (s Repo) Commit(branch, from string, files map[string]string) string {
	request := object{"branch": branch}
	if s.Head(branch) == "" {
		request = object{"branch": from, "new_branch": branch}
	}
	var changes []object
	for path, text := range files {
		var old struct{ SHA string }
		s.call("ana", "GET", fmt.Sprint("/contents/", path, "?ref=", request["branch"]), nil, &old)
		change := object{"operation": "create", "path": path, "content": base64.StdEncoding.EncodeToString([]byte(text))}
		if old.SHA != "" {
			change["operation"], change["sha"] = "update", old.SHA
		}
		changes = append(changes, change)
	}
	request["files"] = changes
	s.call("ana", "POST", "/contents", request, nil)
	return s.Head(branch)
}

// Status sets a commit status.
func (s Repo) Status(commit, name, state, description string) {
	s.call("ana", "POST", "/statuses/"+commit, object{"context": name, "state": state, "description": description}, nil)
}

// Remark comments in a pull request's conversation.
func (s Repo) Remark(number int, author, body string) {
	s.call(author, "POST", fmt.Sprintf("/issues/%d/comments", number), object{"body": body}, nil)
}

// ReviewLine requests changes with one comment on a line; a draft is left unsubmitted.
func (s Repo) ReviewLine(number int, author, body, path string, line int, text string, draft bool) {
	event := "REQUEST_CHANGES"
	if draft {
		event = "PENDING"
	}
	s.call(author, "POST", fmt.Sprintf("/pulls/%d/reviews", number),
		object{"event": event, "body": body, "comments": []object{{"path": path, "new_position": line, "body": text}}}, nil)
}

// Approve approves a pull request.
func (s Repo) Approve(number int, author string) {
	s.call(author, "POST", fmt.Sprintf("/pulls/%d/reviews", number), object{"event": "APPROVED", "body": "Fine"}, nil)
}

// Close closes a pull request without a merge.
func (s Repo) Close(number int) {
	s.call("ana", "PATCH", fmt.Sprint("/pulls/", number), object{"state": "closed"}, nil)
}

// RequireApproval protects main.
func (s Repo) RequireApproval() {
	s.call("ana", "POST", "/branch_protections", object{"rule_name": "main", "required_approvals": 1}, nil)
}

// RunJob plays a runner of Gitea Actions, which waits for the next job and ends it with one line of log.
func (s Repo) RunJob(passes bool, line string) {
	const service = "/api/actions/runner.v1.RunnerService/"
	var registration struct{ Token string }
	s.call("ana", "POST", "/actions/runners/registration-token", nil, &registration)
	var registered struct{ Runner struct{ UUID, Token string } }
	s.post(service+"Register", http.Header{}, object{"name": "runner", "token": registration.Token, "labels": []string{"linux"}}, &registered)
	as := http.Header{"X-Runner-Uuid": {registered.Runner.UUID}, "X-Runner-Token": {registered.Runner.Token}}
	var fetched struct{ Task struct{ ID string } }
	for deadline := time.Now().Add(time.Minute); fetched.Task.ID == "" && time.Now().Before(deadline); time.Sleep(200 * time.Millisecond) {
		s.post(service+"FetchTask", as, object{}, &fetched)
	}
	result := "RESULT_FAILURE"
	if passes {
		result = "RESULT_SUCCESS"
	}
	now := time.Now().UTC().Format(time.RFC3339)
	s.post(service+"UpdateLog", as, object{"taskId": fetched.Task.ID, "rows": []object{{"time": now, "content": line}}, "noMore": true}, nil)
	s.post(service+"UpdateTask", as, object{"state": object{"id": fetched.Task.ID, "result": result, "stoppedAt": now}}, nil)
}
