package main_test

import (
	"io"
	"net"
	"net/http"
	"net/http/cookiejar"
	"regexp"
	"strings"
	"testing"

	"zoe/internal/zoetest"
)

// serveDashboard starts the service on a free port, and returns the link that signs in.
func serveDashboard(z *zoetest.Zoe) string {
	z.Setenv("ZOE_HTTP_ADDR", "127.0.0.1:0")
	z.Setenv("ZOE_HTTP_ADDR", listensOn(z, z.Start("serve")))
	return strings.TrimSpace(z.Expect(0, "dashboard").Stdout)
}

func listensOn(z *zoetest.Zoe, service *zoetest.Process) string {
	var address []string
	z.WaitFor("the port", func() bool {
		address = regexp.MustCompile(`address="(.*?)"`).FindStringSubmatch(service.Stderr())
		return address != nil
	})
	return address[1]
}

// visitor returns a function that reads a page, and keeps cookies as a browser would.
func visitor(t *testing.T) func(address string) string {
	jar, _ := cookiejar.New(nil) // it fails only for bad options
	return func(address string) string {
		t.Helper()
		response, err := (&http.Client{Jar: jar}).Get(address)
		if err != nil {
			t.Fatal(err)
		}
		defer response.Body.Close()
		body, _ := io.ReadAll(response.Body)
		return response.Status + "\n" + string(body)
	}
}

func TestDashboardShowsABuildsDiffAndLog(t *testing.T) {
	s := newShop(t, "echo 'at work on the till'; "+writesItsFile, "T1 Mend the till")
	link := serveDashboard(s.Zoe)
	s.Expect(0, "build")

	root, _, _ := strings.Cut(link, "?")
	get := visitor(t)
	s.wantText(get(root), "Sign in")
	s.wantText(get(link), "Shop", "finished")
	s.wantText(get(root+"readyz"), "ready")
	task := get(root + "builds/" + s.status().ID + "/tasks/T1")
	s.wantText(task, "T1 Mend the till", "b/T1.txt", "sh check.sh")
	s.wantText(get(root+regexp.MustCompile(`runs/[^"]+`).FindString(task)+"/log"), "at work on the till")
}

func TestTakenPortStopsOnlyTheDashboard(t *testing.T) {
	s := newShop(t, "", "T1 Mend the till")
	taken, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer taken.Close()
	s.Setenv("ZOE_HTTP_ADDR", taken.Addr().String())
	s.wantText(s.Expect(1, "doctor").Stdout, "address already in use", "set ZOE_HTTP_ADDR")

	service := s.Start("serve")
	s.WaitFor("the complaint", func() bool { return strings.Contains(service.Stderr(), "set ZOE_HTTP_ADDR") })
	s.Expect(0, "build", "--detach")
	s.waitForState("finished")
	if service.Ended() {
		t.Error("the service ended")
	}
}
