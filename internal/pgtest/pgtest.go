// Package pgtest runs a temporary PostgreSQL on loopback, from Debian's package.
package pgtest

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"zoe/internal/porttest"
)

// nobody runs the server when the tests run as root, which PostgreSQL refuses.
const nobody = 65534

// Server is one running PostgreSQL. It is stopped and deleted when the test ends.
type Server struct {
	t         testing.TB
	bin, dir  string
	port      int
	databases int
	cmd       *exec.Cmd
}

// Start fails the test if PostgreSQL is not installed.
func Start(t testing.TB) *Server {
	t.Helper()
	found, _ := filepath.Glob("/usr/lib/postgresql/*/bin/initdb")
	if len(found) == 0 {
		t.Fatal("PostgreSQL is not installed: apt-get install postgresql")
	}
	s := &Server{t: t, bin: filepath.Dir(found[len(found)-1])}
	var err error
	s.dir, err = os.MkdirTemp("", "zoe-pg-")
	s.must(err)
	t.Cleanup(func() {
		s.Stop()
		s.must(os.RemoveAll(s.dir))
	})
	if os.Getuid() == 0 {
		s.must(os.Chown(s.dir, nobody, nobody))
	}
	s.port = porttest.Free(t)
	if out, err := s.command("initdb", "--no-sync", "--auth=trust", "--username=zoe", "--encoding=UTF8", "--locale=C.UTF-8", s.dir).CombinedOutput(); err != nil {
		t.Fatalf("initdb: %v\n%s", err, out)
	}
	s.Resume()
	return s
}

func (s *Server) command(name string, args ...string) *exec.Cmd {
	cmd := exec.Command(filepath.Join(s.bin, name), args...)
	cmd.Dir, cmd.Env = s.dir, []string{}
	if os.Getuid() == 0 {
		cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
	}
	return cmd
}

// Resume starts a stopped server, and waits until it answers.
func (s *Server) Resume() {
	s.t.Helper()
	s.cmd = s.command("postgres", "-D", s.dir, "-h", "127.0.0.1", "-p", fmt.Sprint(s.port), "-k", "", "-c", "fsync=off")
	s.must(s.cmd.Start())
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(20 * time.Millisecond) {
		if err := s.exec("SELECT 1"); err == nil || time.Now().After(deadline) {
			s.must(err)
			return
		}
	}
}

// Stop is a fast shutdown: every connection is cut.
func (s *Server) Stop() {
	if s.cmd != nil {
		_ = s.cmd.Process.Signal(os.Interrupt)
		_ = s.cmd.Wait()
		s.cmd = nil
	}
}

// Database creates an empty database and returns its URL.
func (s *Server) Database() string {
	s.t.Helper()
	s.databases++
	name := fmt.Sprintf("zoe%d", s.databases)
	s.must(s.exec("CREATE DATABASE " + name))
	return s.url(name)
}

func (s *Server) url(database string) string {
	return fmt.Sprintf("postgres://zoe@127.0.0.1:%d/%s?sslmode=disable", s.port, database)
}

func (s *Server) exec(statement string) error {
	ctx := context.Background()
	conn, err := pgx.Connect(ctx, s.url("postgres"))
	if err != nil {
		return err
	}
	defer conn.Close(ctx) //nolint:errcheck // the statement's error is the one that matters
	_, err = conn.Exec(ctx, statement)
	return err
}

func (s *Server) must(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}
