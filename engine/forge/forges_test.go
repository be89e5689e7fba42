package forge

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"zoe/internal/config"
)

func TestRemoteChoosesForgeAndToken(t *testing.T) {
	t.Parallel()
	public := config.Forges{GitHubToken: "hub", GiteaURL: "https://example.com/git/", GiteaToken: "tea"}
	enterprise := config.Forges{GitHubToken: "corp", GitHubAPIURL: "https://git.example.com:8443/api/v3"}
	for _, c := range []struct {
		forges              config.Forges
		remote, want, token string
	}{
		{public, "https://github.com/acme/shop", "api.github.com acme/shop", "hub"},
		{public, "https://ana@GitHub.com:443/acme/shop.js.git/", "api.github.com acme/shop.js", "hub"},
		{public, "git@github.com:acme/shop.git", "api.github.com acme/shop", ""},
		{public, "ssh://git@ssh.github.com:443/acme/shop.git", "api.github.com acme/shop", ""},
		{public, "http://github.com/acme/shop", "api.github.com acme/shop", ""},
		{public, "https://example.com/git/acme/shop.git", "gitea acme/shop", "tea"},
		{public, "ssh://git@example.com:2222/acme/shop.git", "gitea acme/shop", ""},
		{public, "https://example.com/acme/shop.git", "", ""},
		{public, "https://example.com:8443/git/acme/shop.git", "", ""},
		{public, "https://github.com.example.com/acme/shop", "", ""},
		{public, "https://github.com@example.org/acme/shop", "", ""},
		{public, "https://github.com/acme/shop/tree/main", "", ""},
		{public, "https://github.com/acme/..", "", ""},
		{public, "/srv/github.com:acme/shop", "", ""},
		{public, "file://github.com/acme/shop", "", ""},
		{public, "", "", ""},
		{enterprise, "https://git.example.com:8443/acme/shop", "git.example.com:8443 acme/shop", "corp"},
		{enterprise, "https://github.com/acme/shop", "set GITHUB_TOKEN", ""},
		{config.Forges{GitHubToken: "corp", GitHubAPIURL: "https://api.acme.ghe.com"}, "https://acme.ghe.com/acme/shop", "api.acme.ghe.com acme/shop", "corp"},
		{config.Forges{GiteaURL: "https://example.com"}, "https://example.com/acme/shop", "set GITEA_TOKEN", ""},
	} {
		forges := New(&config.Config{Forges: c.forges})
		f, err := forges.For(t.Context(), c.remote)
		var got string
		switch f := f.(type) {
		case *githubRepo:
			got = fmt.Sprintf("%s %s/%s", parseRemote(f.api.BaseURL()).Host, f.owner, f.name)
		case *giteaRepo:
			got = fmt.Sprintf("gitea %s/%s", f.owner, f.name)
		}
		if err != nil && c.want != "" && strings.Contains(err.Error(), c.want) {
			got, err = c.want, nil
		}
		if _, token := forges.GitAuth(t.Context(), c.remote); got != c.want || token != c.token || err != nil {
			t.Errorf("%s: got %q with token %q (%v), want %q with %q", c.remote, got, token, err, c.want, c.token)
		}
	}
}

func TestGhLoginIsUsedWithoutAToken(t *testing.T) {
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "gh"), []byte("#!/bin/sh\necho \"$* [$GITHUB_TOKEN$SLACK_BOT_TOKEN]\"\n"), 0o700); err != nil {
		t.Fatal(err)
	}
	forges := New(&config.Config{Env: map[string]string{"PATH": "/nowhere:" + dir, "GITHUB_TOKEN": "another server's", "SLACK_BOT_TOKEN": "chat"}})
	if _, token := forges.GitAuth(t.Context(), "https://github.com/acme/shop"); token != "auth token --hostname github.com []" {
		t.Errorf("got %q", token)
	}
}

func TestSameRepository(t *testing.T) {
	t.Parallel()
	for remote, want := range map[string]bool{
		"git@example.com:Acme/shop.git": true, "https://example.com/git/acme/shop.git": true,
		"https://example.com/git/acme/other": false, "https://example.org/git/acme/shop": false, "/srv/acme/shop": false,
	} {
		if got := SameRepository("https://example.com/git/acme/shop", remote); got != want {
			t.Errorf("%s: got %v", remote, got)
		}
	}
}

func FuzzRemote(f *testing.F) {
	for _, seed := range []string{"git@github.com:a/b.git", "https://github.com/a/b", "https://github.com/a%2F../b?x#y", "ssh://[::1]:22/a/b"} {
		f.Add(seed)
	}
	forges := New(&config.Config{Forges: config.Forges{GitHubToken: "token"}})
	f.Fuzz(func(t *testing.T, remote string) {
		if s, owner, name := forges.find(parseRemote(remote)); s != nil && strings.ContainsAny(owner+name, "/?#% ") {
			t.Errorf("%q names %q and %q", remote, owner, name)
		}
		if _, token := forges.GitAuth(t.Context(), remote); token != "" && !strings.Contains(strings.ToLower(remote), "github.com") {
			t.Errorf("%q gets the token", remote)
		}
	})
}

func TestTextStaysText(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]string{
		"use `a[i]` here":                "use `a[i]` here",
		"ping @ana, closes #12":          "ping @\u200bana, closes #\u200b12",
		"![x](y) <img>\n# big":           `!\[x\](y) \<img\> # big`,
		"``<b>` x":                       "\\`\\`\\<b\\>\\` x",
		"\\`<b>`":                        "\\\\`<b>`",
		Mark + "end --> `" + Mark + "x`": "\\<\u200b!-- zoe:end --\\> `<\u200b!-- zoe:x`",
	} {
		if got := Text(text); got != want {
			t.Errorf("Text(%q) = %q, want %q", text, got, want)
		}
	}
	if got := Code("echo `date`\n"); got != "`` echo `date` ``" {
		t.Errorf("Code gave %q", got)
	}
}

func TestCacheStaysBoundedAndKeepsWhatIsPolled(t *testing.T) {
	t.Parallel()
	var c cache
	body := make([]byte, 100<<10)
	c.put("polled", answer{body: body})
	for i := range 500 {
		c.put(fmt.Sprint(i), answer{body: body})
		if _, ok := c.get("polled"); !ok {
			t.Fatalf("dropped after %d others", i)
		}
	}
	if held := (len(c.young) + len(c.old)) * len(body); held > 2*(generationBytes+len(body)) {
		t.Errorf("holds %d bytes", held)
	}
}
