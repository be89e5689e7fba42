package web_test

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"zoe/bot/web"
	"zoe/internal/config"
)

func TestNothingIsShownWithoutTheToken(t *testing.T) {
	s := newSite(t, nil)
	s.addSample()
	paths := []string{"/metrics", "/runs/run-2/log", pages["task"] + "/diff", "/?token=", "/?token=wrong"}
	for _, path := range pages {
		paths = append(paths, path)
	}
	for _, path := range paths {
		for _, header := range []string{"", "Bearer ", "Bearer wrong"} {
			if w := s.request("GET", path, "", "Authorization", header); w.Code != http.StatusUnauthorized || strings.Contains(w.Body.String(), "limiter") {
				t.Errorf("%s with %q: %d\n%s", path, header, w.Code, w.Body)
			}
		}
	}
}

func TestTokenIsExchangedForACookie(t *testing.T) {
	s := newSite(t, nil)
	s.addSample()
	link := s.request("GET", "/builds/limiter?page=2&token="+token, "")
	if to := link.Header().Get("Location"); link.Code != http.StatusSeeOther || to != "./limiter?page=2" {
		t.Fatalf("the link gave %d to %q", link.Code, to)
	}
	form := s.request("POST", "/costs", "token="+token, "Content-Type", "application/x-www-form-urlencoded", "X-Forwarded-Proto", "https")
	cookie, err := http.ParseSetCookie(form.Header().Get("Set-Cookie"))
	must(t, err)
	if !cookie.HttpOnly || !cookie.Secure || strings.Contains(cookie.String(), token) {
		t.Errorf("cookie: %s", cookie)
	}
	session := cookie.Name + "=" + cookie.Value
	for _, c := range []struct {
		method, cookie string
		want           int
	}{{"GET", session, http.StatusOK}, {"GET", session + "0", http.StatusUnauthorized}, {"POST", session, http.StatusMethodNotAllowed}} {
		if w := s.request(c.method, "/audit", "", "Cookie", c.cookie); w.Code != c.want {
			t.Errorf("%s with %s: %d, want %d", c.method, c.cookie, w.Code, c.want)
		}
	}
}

func TestOnlyKnownHostsAreAnswered(t *testing.T) {
	s := newSite(t, func(h *config.HTTP) { h.Token, h.Open, h.PublicURL = "", true, "https://zoe.example.com/under" })
	for host, known := range map[string]bool{
		"127.0.0.1:8420": true, "[::1]:8420": true, "localhost": true, "ZOE.example.com": true,
		"other.example.com:8420": false, "localhost.example.com": false, "127.0.0.1.example.com": false,
	} {
		w := s.request("GET", "http://"+host+"/", "")
		if (w.Code == http.StatusOK) != known || !strings.HasPrefix(w.Header().Get("Content-Security-Policy"), "default-src 'none'") {
			t.Errorf("%s: %d %v", host, w.Code, w.Header())
		}
	}
}

func TestGeneratedTokenIsPrivateAndKept(t *testing.T) {
	t.Parallel()
	cfg := config.Default(filepath.Join(t.TempDir(), "new"))
	first, err := web.Token(cfg)
	must(t, err)
	second, err := web.Token(cfg)
	must(t, err)
	path := filepath.Join(cfg.Home, "dashboard-token")
	info, err := os.Stat(path)
	must(t, err)
	if len(first) < 20 || first != second || info.Mode().Perm() != 0o600 {
		t.Errorf("tokens %q and %q, mode %v", first, second, info.Mode())
	}
	must(t, os.WriteFile(path, []byte("\n"), 0o600))
	if got, err := web.Token(cfg); err == nil {
		t.Errorf("an emptied file gave the token %q", got)
	}
}
