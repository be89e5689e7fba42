// Package giteatest runs a real Gitea on loopback, and acts on it as people and CI do.
package giteatest

import (
	"errors"
	"fmt"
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
)

const settingsText = `RUN_USER = %s
RUN_MODE = prod
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = %[2]d
ROOT_URL = http://127.0.0.1:%[2]d/
DISABLE_SSH = true
OFFLINE_MODE = true
LFS_START_SERVER = true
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

// Server is a running Gitea.
type Server struct {
	URL string
	// Tokens belong to ana, bob and eve.
	Tokens map[string]string

	repos atomic.Int32
}

// Start runs Gitea until the test ends, which must be two directories below the module's root.
func Start(t *testing.T) *Server {
	t.Helper()
	program, _ := filepath.Abs("../../.tools/gitea/bin/gitea")
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	me, userErr := user.Current()
	if err := errors.Join(err, userErr); err != nil {
		t.Fatal(err)
	}
	dir, port := t.TempDir(), listener.Addr().(*net.TCPAddr).Port
	settings := filepath.Join(dir, "app.ini")
	text := "I_AM_BEING_UNSAFE_RUNNING_AS_ROOT = true\n" + fmt.Sprintf(settingsText, me.Username, port)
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
			t.Fatalf("gitea %v (`make real-tools` installs it): %v\n%s", args, err, out)
		}
		return string(out)
	}
	run("migrate")
	g := &Server{URL: fmt.Sprint("http://127.0.0.1:", port), Tokens: map[string]string{}}
	for _, name := range []string{"root", "ana", "bob", "eve"} { // the first user administers the site
		out := run("admin", "user", "create", "--username", name, "--email", name+"@example.com", "--password", "made-up-password",
			"--must-change-password=false", "--access-token")
		_, rest, _ := strings.Cut(out, "created... ")
		g.Tokens[name], _, _ = strings.Cut(rest, "\n")
	}
	listener.Close()
	web := gitea("web")
	if err := web.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = web.Wait() })
	for deadline := time.Now().Add(2 * time.Minute); ; time.Sleep(200 * time.Millisecond) {
		resp, err := http.Get(g.URL + "/api/v1/version")
		if err == nil {
			resp.Body.Close()
			return g
		}
		if time.Now().After(deadline) {
			t.Fatalf("Gitea did not start: %v", err)
		}
	}
}
