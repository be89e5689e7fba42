package forge

import (
	"net/url"
	"strings"
)

// parseRemote reads a git remote that is reached over a network; it returns nil for a path.
func parseRemote(remote string) *url.URL {
	if !strings.Contains(remote, "://") {
		// Git's rule: host:path is ssh unless a slash comes before the colon.
		host, path, ok := strings.Cut(remote, ":")
		if !ok || strings.Contains(host, "/") {
			return nil
		}
		remote = "ssh://" + host + "/" + strings.TrimPrefix(path, "/")
	}
	u, err := url.Parse(remote)
	if err != nil || u.Hostname() == "" {
		return nil
	}
	return u
}

// sameOrigin compares scheme, host and port.
func sameOrigin(a, b *url.URL) bool {
	return a.Scheme == b.Scheme && strings.EqualFold(a.Hostname(), b.Hostname()) && port(a) == port(b)
}

func port(u *url.URL) string {
	if p := u.Port(); p != "" {
		return p
	}
	if u.Scheme == "https" {
		return "443"
	}
	return "80"
}

// locate finds the repository that a remote names on the service whose pages are at site.
func locate(site, remote *url.URL) (owner, name string, ok bool) {
	path := remote.Path
	host := strings.ToLower(remote.Hostname())
	if host == "www.github.com" || host == "ssh.github.com" {
		host = "github.com"
	}
	if !strings.EqualFold(host, site.Hostname()) {
		return "", "", false
	}
	switch remote.Scheme {
	case "http", "https":
		if remote.Port() != site.Port() && port(remote) != port(site) {
			return "", "", false
		}
		if path, ok = strings.CutPrefix(path, strings.TrimSuffix(site.Path, "/")+"/"); !ok {
			return "", "", false
		}
	case "ssh", "git+ssh", "git":
	default:
		return "", "", false
	}
	owner, name, _ = strings.Cut(strings.TrimSuffix(strings.Trim(path, "/"), ".git"), "/")
	return owner, name, validName(owner) && validName(name)
}

// validName keeps anything but a plain name out of API paths.
func validName(s string) bool {
	const allowed = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_."
	return strings.Trim(s, ".") != "" && strings.Trim(s, allowed) == ""
}

// SameRepository reports whether a repository's web address and a git remote name the same one.
func SameRepository(page, remote string) bool {
	p, r := parseRemote(page), parseRemote(remote)
	if p == nil || r == nil {
		return false
	}
	site := p.JoinPath("..", "..")
	pageOwner, pageName, ok1 := locate(site, p)
	owner, name, ok2 := locate(site, r)
	return ok1 && ok2 && strings.EqualFold(pageOwner+"/"+pageName, owner+"/"+name)
}
