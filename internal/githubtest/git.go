package githubtest

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/cgi"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

var gitEnv = []string{
	"GIT_CONFIG_NOSYSTEM=1", "GIT_CONFIG_GLOBAL=/dev/null", "GIT_AUTHOR_NAME=Someone", "GIT_AUTHOR_EMAIL=someone@example.com",
	"GIT_COMMITTER_NAME=Someone", "GIT_COMMITTER_EMAIL=someone@example.com",
}

func (s *Server) createRepository(mux *http.ServeMux, files map[string]string) {
	root := s.t.TempDir()
	s.Dir = filepath.Join(root, Repo+".git")
	s.Git("init", "--quiet", "--bare", "--template=", "--initial-branch=main", s.Dir)
	s.Commit("main", "", files)
	program, _ := exec.LookPath("git") // it has just run
	backend := &cgi.Handler{Path: program, Args: []string{"-c", "receive.autoGC=false", "http-backend"}, Stderr: io.Discard,
		Env: append([]string{"GIT_PROJECT_ROOT=" + root, "GIT_HTTP_EXPORT_ALL=1", "REMOTE_USER=" + Login}, gitEnv...)}
	mux.HandleFunc("/"+Repo+".git/", func(w http.ResponseWriter, r *http.Request) {
		if _, token, _ := r.BasicAuth(); token != Token {
			w.Header().Set("WWW-Authenticate", `Basic realm="GitHub"`)
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		// CGI needs the length, which git leaves out of a large push.
		body, _ := io.ReadAll(r.Body)
		r.Body, r.ContentLength, r.TransferEncoding = io.NopCloser(bytes.NewReader(body)), int64(len(body)), nil
		backend.ServeHTTP(w, r)
	})
}

func (s *Server) try(stdin string, args ...string) (string, error) {
	cmd := exec.Command("git", args...)
	cmd.Env, cmd.Stdin = append([]string{"GIT_DIR=" + s.Dir, "PATH=" + os.Getenv("PATH")}, gitEnv...), strings.NewReader(stdin)
	out, err := cmd.CombinedOutput()
	return strings.TrimSuffix(string(out), "\n"), err
}

// Git runs git in the bare repository, and fails the test if it fails.
func (s *Server) Git(args ...string) string {
	out, err := s.try("", args...)
	if err != nil {
		s.t.Errorf("git %v: %v: %s", args, err, out)
	}
	return out
}

// Head returns a branch's commit, or nothing if there is no such branch.
func (s *Server) Head(branch string) string {
	commit, _ := os.ReadFile(filepath.Join(s.Dir, "refs", "heads", branch)) // refs are never packed here
	return strings.TrimSpace(string(commit))
}

// Show returns a file's text at a commit or branch without its last newline, or nothing if it has no such file.
func (s *Server) Show(ref, path string) string {
	text, err := s.try("", "cat-file", "blob", ref+":"+path)
	if err != nil {
		return ""
	}
	return text
}

// Commit is somebody pushing a commit that writes files. A new branch starts at the branch from.
func (s *Server) Commit(branch, from string, files map[string]string) string {
	var script strings.Builder
	message := "Change " + branch
	fmt.Fprintf(&script, "commit refs/heads/%s\ncommitter Someone <someone@example.com> now\ndata %d\n%s\n", branch, len(message), message)
	if s.Head(branch) != "" {
		from = branch
	}
	if from != "" {
		fmt.Fprintf(&script, "from %s\n", s.Head(from))
	}
	for path, text := range files {
		fmt.Fprintf(&script, "M 644 inline %q\ndata %d\n%s\n", path, len(text), text)
	}
	if out, err := s.try(script.String(), "fast-import", "--quiet", "--date-format=now"); err != nil {
		s.t.Errorf("committing to %s: %v: %s", branch, err, out)
	}
	return s.Head(branch)
}

// mergedTree is the tree that merging two commits gives, or nothing if they conflict.
func (s *Server) mergedTree(base, head string) string {
	key := [2]string{base, head}
	if _, known := s.merges[key]; !known {
		tree, err := s.try("", "merge-tree", "--write-tree", base, head)
		if err != nil {
			tree = ""
		}
		s.merges[key] = tree
	}
	return s.merges[key]
}

func (s *Server) contains(tip, commit string) bool {
	_, err := s.try("", "merge-base", "--is-ancestor", commit, tip)
	return err == nil
}

// inDiff reports whether a line of a file's new version is in the patch from base to head.
func (s *Server) inDiff(base, head, path string, line int) bool {
	for row := range strings.Lines(s.Git("diff", base+"..."+head, "--", path)) {
		if _, added, ok := strings.Cut(row, " +"); ok && strings.HasPrefix(row, "@@") {
			first, count := 0, 1
			_, _ = fmt.Sscanf(added, "%d,%d", &first, &count)
			if first <= line && line < first+count {
				return true
			}
		}
	}
	return false
}

func (s *Server) deleteBranch(r request) (int, any) {
	branch := r.PathValue("branch")
	if s.Head(branch) == "" {
		return refusal(http.StatusUnprocessableEntity, "Reference does not exist")
	}
	s.Git("update-ref", "-d", "refs/heads/"+branch)
	return http.StatusNoContent, nil
}
