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
	service := z.Start("serve")
	var address []string
	z.WaitFor("the dashboard", func() bool {
		address = regexp.MustCompile(`address="(.*?)"`).FindStringSubmatch(service.Stderr())
		return address != nil
	})
	z.Setenv("ZOE_HTTP_ADDR", address[1])
	return strings.TrimSpace(z.Expect(0, "dashboard").Stdout)
}

func TestDashboardShowsABuildsDiffAndLog(t *testing.T) {
	s := newShop(t, "echo 'at work on the till'; "+writesItsFile, "T1 Mend the till")
	link := serveDashboard(s.Zoe)
	s.Expect(0, "build")

	jar, _ := cookiejar.New(nil) // it fails only for bad options
	root, _, _ := strings.Cut(link, "?")
	get := func(address string) string {
		t.Helper()
		response, err := (&http.Client{Jar: jar}).Get(address)
		if err != nil {
			t.Fatal(err)
		}
		defer response.Body.Close()
		body, _ := io.ReadAll(response.Body)
		return string(body)
	}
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
