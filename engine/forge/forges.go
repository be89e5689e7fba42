package forge

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"zoe/internal/config"
)

const (
	requestTimeout = time.Minute
	// loginLifetime is how soon a new or renewed `gh` login is noticed.
	loginLifetime = time.Minute
)

// Forges picks the forge of a remote. All repositories of a service share its cache and pace.
type Forges struct {
	env      map[string]string
	services []*service
}

type service struct {
	// site is where pages and git are served. api is nil for Gitea, whose SDK derives it.
	site, api *url.URL
	token     string
	client    *http.Client

	mu      sync.Mutex
	login   string
	loginAt time.Time
}

// New reads the settings. It does no I/O.
func New(cfg *config.Config) *Forges {
	f := &Forges{env: cfg.Env}
	add := func(site, api *url.URL, token string) {
		client := &http.Client{Transport: newTransport(http.DefaultTransport), Timeout: requestTimeout}
		f.services = append(f.services, &service{site: site, api: api, token: token, client: client})
	}
	if site := parseRemote(cfg.Forges.GiteaURL); site != nil {
		add(site, nil, cfg.Forges.GiteaToken)
	}
	token := cfg.Forges.GitHubToken
	if api := parseRemote(cfg.Forges.GitHubAPIURL); api != nil {
		site := &url.URL{Scheme: api.Scheme, Host: api.Host}
		if strings.Trim(api.Path, "/") == "" {
			site.Host = strings.TrimPrefix(site.Host, "api.")
		}
		add(site, api, token)
		token = "" // it belongs to that server, and must not reach github.com
	}
	add(&url.URL{Scheme: "https", Host: "github.com"}, &url.URL{Scheme: "https", Host: "api.github.com"}, token)
	return f
}

// For returns the forge that hosts a remote, or nil if none does.
func (f *Forges) For(ctx context.Context, remoteURL string) (Forge, error) {
	s, owner, name := f.find(parseRemote(remoteURL))
	if s == nil {
		return nil, nil
	}
	token := f.token(ctx, s)
	switch {
	case token == "" && s.api == nil:
		return nil, fmt.Errorf("there is no token for %s: set GITEA_TOKEN", s.site.Host)
	case token == "":
		return nil, fmt.Errorf("there is no token for %s: set GITHUB_TOKEN, or run `gh auth login`", s.site.Host)
	case s.api == nil:
		return &giteaRepo{service: s, owner: owner, name: name}, nil
	}
	return newGitHubRepo(s, token, owner, name)
}

// GitAuth returns the credentials for git over HTTP. They are empty for any address but a forge's own.
func (f *Forges) GitAuth(ctx context.Context, remoteURL string) (user, token string) {
	remote := parseRemote(remoteURL)
	s, _, _ := f.find(remote)
	if s == nil || !sameOrigin(s.site, remote) {
		return "", ""
	}
	if token = f.token(ctx, s); token == "" {
		return "", ""
	}
	return "x-access-token", token
}

func (f *Forges) find(remote *url.URL) (s *service, owner, name string) {
	if remote == nil {
		return nil, "", ""
	}
	for _, s := range f.services {
		if owner, name, ok := locate(s.site, remote); ok {
			return s, owner, name
		}
	}
	return nil, "", ""
}

func (f *Forges) token(ctx context.Context, s *service) string {
	if s.token != "" || s.api == nil {
		return s.token
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.login == "" || time.Since(s.loginAt) > loginLifetime {
		s.login, s.loginAt = ghLogin(ctx, f.env, s.site.Host), time.Now()
	}
	return s.login
}

// ghLogin asks GitHub's own command-line tool for its token. It returns nothing if the tool is
// missing or logged out.
func ghLogin(ctx context.Context, env map[string]string, host string) string {
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	for _, dir := range filepath.SplitList(env["PATH"]) {
		program, err := exec.LookPath(filepath.Join(dir, "gh"))
		if err != nil || !filepath.IsAbs(dir) {
			continue
		}
		cmd := exec.CommandContext(ctx, program, "auth", "token", "--hostname", host)
		cmd.WaitDelay = time.Second
		// What gh needs to find its settings and the keyring. It would echo GITHUB_TOKEN for any host.
		cmd.Env = []string{}
		for _, name := range []string{"PATH", "HOME", "XDG_CONFIG_HOME", "XDG_RUNTIME_DIR", "DBUS_SESSION_BUS_ADDRESS", "GH_CONFIG_DIR", "GH_TOKEN", "GH_ENTERPRISE_TOKEN"} {
			if value, ok := env[name]; ok {
				cmd.Env = append(cmd.Env, name+"="+value)
			}
		}
		out, err := cmd.Output()
		if err != nil {
			return ""
		}
		return strings.TrimSpace(string(out))
	}
	return ""
}
