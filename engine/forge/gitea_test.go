//go:build real

package forge_test

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"zoe/engine/forge"
	"zoe/internal/config"
)

const giteaSettings = `RUN_USER = %s
RUN_MODE = prod
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = %[2]d
ROOT_URL = http://127.0.0.1:%[2]d/
DISABLE_SSH = true
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
SQLITE_JOURNAL_MODE = WAL
SQLITE_TIMEOUT = 20000
[security]
INSTALL_LOCK = true
PASSWORD_HASH_ALGO = pbkdf2_v1
[api]
MAX_RESPONSE_ITEMS = 3
[oauth2]
ENABLED = false
[cron.update_checker]
ENABLED = false
[log]
LEVEL = Error
`

type giteaServer struct {
	url    string
	tokens map[string]string
	repos  atomic.Int32
}

// startGitea runs a real Gitea on loopback until the test ends.
func startGitea(t *testing.T) *giteaServer {
	t.Helper()
	program, _ := filepath.Abs("../../.tools/gitea/bin/gitea")
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	me, userErr := user.Current()
	if err := errors.Join(err, userErr); err != nil {
		t.Fatal(err)
	}
	dir, port := t.TempDir(), listener.Addr().(*net.TCPAddr).Port
	settings := filepath.Join(dir, "app.ini")
	text := "I_AM_BEING_UNSAFE_RUNNING_AS_ROOT = true\n" + fmt.Sprintf(giteaSettings, me.Username, port)
	if err := os.WriteFile(settings, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	gitea := func(args ...string) *exec.Cmd {
		cmd := exec.CommandContext(t.Context(), program, append([]string{"--work-path", dir, "--config", settings}, args...)...)
		cmd.Env = []string{"HOME=" + dir, "USER=" + me.Username, "PATH=/usr/bin:/bin:/usr/local/bin"}
		return cmd
	}
	run := func(args ...string) string {
		out, err := gitea(args...).CombinedOutput()
		if err != nil {
			t.Fatalf("gitea %v (`make tools` installs it): %v\n%s", args, err, out)
		}
		return string(out)
	}
	run("migrate")
	g := &giteaServer{url: fmt.Sprint("http://127.0.0.1:", port), tokens: map[string]string{}}
	for _, name := range []string{"root", "ana", "bob", "eve"} { // the first user administers the site
		out := run("admin", "user", "create", "--username", name, "--email", name+"@example.com", "--password", "made-up-password",
			"--must-change-password=false", "--access-token")
		_, rest, _ := strings.Cut(out, "created... ")
		g.tokens[name], _, _ = strings.Cut(rest, "\n")
	}
	listener.Close()
	web := gitea("web")
	if err := web.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = web.Wait() })
	for deadline := time.Now().Add(2 * time.Minute); ; time.Sleep(200 * time.Millisecond) {
		resp, err := http.Get(g.url + "/api/v1/version")
		if err == nil {
			resp.Body.Close()
			return g
		}
		if time.Now().After(deadline) {
			t.Fatalf("Gitea did not start: %v", err)
		}
	}
}

type giteaSite struct {
	*giteaServer
	t    *testing.T
	repo string
}

type object = map[string]any

func (g *giteaServer) newSite(t *testing.T) giteaSite {
	s := giteaSite{g, t, fmt.Sprint("shop", g.repos.Add(1))}
	s.post("/api/v1/user/repos", http.Header{"Authorization": {"token " + g.tokens["ana"]}}, object{"name": s.repo, "private": true, "auto_init": true, "default_branch": "main"}, nil)
	s.call("ana", "PUT", "/collaborators/bob", object{"permission": "write"}, nil)
	s.call("ana", "PUT", "/collaborators/eve", object{"permission": "read"}, nil)
	s.Commit("main", "", startFiles)
	return s
}

func (s giteaSite) post(path string, header http.Header, in, out any) {
	s.t.Helper()
	s.send(http.MethodPost, path, header, in, out)
}

// call is a request about the repository, made without the code under test.
func (s giteaSite) call(as, method, path string, in, out any) {
	s.t.Helper()
	s.send(method, "/api/v1/repos/ana/"+s.repo+path, http.Header{"Authorization": {"token " + s.tokens[as]}}, in, out)
}

// send leaves out alone when a GET finds nothing.
func (s giteaSite) send(method, path string, header http.Header, in, out any) {
	s.t.Helper()
	body, _ := json.Marshal(in)
	req, _ := http.NewRequest(method, s.url+path, bytes.NewReader(body))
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

func (s giteaSite) Config() config.Forges {
	return config.Forges{GiteaURL: s.url, GiteaToken: s.tokens["ana"]}
}

func (s giteaSite) Remote() string { return s.url + "/ana/" + s.repo + ".git" }

func (s giteaSite) Head(branch string) string {
	var refs []struct{ Object struct{ SHA string } }
	s.call("ana", "GET", "/git/refs/heads/"+branch, nil, &refs)
	if len(refs) == 0 {
		return ""
	}
	return refs[0].Object.SHA
}

func (s giteaSite) Commit(branch, from string, files map[string]string) string {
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

func (s giteaSite) Status(commit, name, state, description string) {
	s.call("ana", "POST", "/statuses/"+commit, object{"context": name, "state": state, "description": description}, nil)
}

func (s giteaSite) Remark(number int, author, body string) {
	s.call(author, "POST", fmt.Sprintf("/issues/%d/comments", number), object{"body": body}, nil)
}

func (s giteaSite) ReviewLine(number int, author, body string, l forge.Line, draft bool) {
	event := "REQUEST_CHANGES"
	if draft {
		event = "PENDING"
	}
	s.call(author, "POST", fmt.Sprintf("/pulls/%d/reviews", number),
		object{"event": event, "body": body, "comments": []object{{"path": l.Path, "new_position": l.Line, "body": l.Body}}}, nil)
}

func (s giteaSite) Approve(number int, author string) {
	s.call(author, "POST", fmt.Sprintf("/pulls/%d/reviews", number), object{"event": "APPROVED", "body": "Fine"}, nil)
}

func (s giteaSite) Close(number int) {
	s.call("ana", "PATCH", fmt.Sprint("/pulls/", number), object{"state": "closed"}, nil)
}

func (s giteaSite) RequireApproval() {
	s.call("ana", "POST", "/branch_protections", object{"rule_name": "main", "required_approvals": 1}, nil)
}

func TestRealGiteaConforms(t *testing.T) {
	t.Parallel()
	g := startGitea(t)
	conform(t, func(t *testing.T) site { return g.newSite(t) })
	t.Run("a writer's token says that it cannot see access", func(t *testing.T) {
		t.Parallel()
		s := g.newSite(t)
		f, _ := forge.New(&config.Config{Forges: config.Forges{GiteaURL: g.url, GiteaToken: g.tokens["bob"]}}).For(t.Context(), s.Remote())
		if _, err := f.CanWrite(t.Context(), "ana"); !errors.Is(err, forge.ErrAccessHidden) {
			t.Errorf("CanWrite: %v", err)
		}
		if rights, err := f.Rights(t.Context()); !rights.Push || len(rights.Gaps) != 1 {
			t.Errorf("Rights: %+v, %v", rights, err)
		}
	})
	t.Run("the log of a job of Gitea Actions is read", func(t *testing.T) {
		t.Parallel()
		s := g.newSite(t)
		readsActionsLog(connect(t, s), s)
	})
}

// failJob plays a runner of Gitea Actions that takes the next job and fails it.
func (s giteaSite) failJob(line string) {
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
	now := time.Now().UTC().Format(time.RFC3339)
	s.post(service+"UpdateLog", as, object{"taskId": fetched.Task.ID, "rows": []object{{"time": now, "content": line}}, "noMore": true}, nil)
	s.post(service+"UpdateTask", as, object{"state": object{"id": fetched.Task.ID, "result": "RESULT_FAILURE", "stoppedAt": now}}, nil)
}

func readsActionsLog(f fixture, s giteaSite) {
	const workflow = "name: ci\non: push\njobs:\n  unit:\n    runs-on: linux\n    steps:\n      - run: make test\n"
	var head string
	for i := range 5 { // more failed jobs than fit on a page
		head = s.Commit("work", "main", map[string]string{".gitea/workflows/ci.yml": fmt.Sprint(workflow, "# ", i, "\n")})
		s.failJob(fmt.Sprint("FAIL: round ", i))
	}
	f.same(map[string]forge.Result{"ci / unit (push)": forge.Failed}, f.results(head))
	checks, err := f.forge.Checks(f.Context(), head)
	f.must(err)
	log, err := f.forge.Log(f.Context(), head, checks[0])
	f.must(err)
	if !strings.Contains(log, "FAIL: round 4") || !strings.HasPrefix(checks[0].URL, s.url+"/ana/") {
		f.Errorf("the log of %+v is %q", checks[0], log)
	}
}
