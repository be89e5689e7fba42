package sandbox

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"zoe/internal/config"
)

// systemPaths are mounted read-only where they exist. The resolver's file is often a link into /run.
const systemPaths = "/usr /bin /sbin /lib /lib32 /lib64 /etc /etc/resolv.conf /etc/hosts /etc/ssl/certs /nix/store /sys/devices/system/cpu"

const systemGitConfig = "/etc/gitconfig"

// spareHome stands in for a HOME that is unset or cannot be replaced by an empty directory.
const spareHome = "/home/zoe"

// host is the part of a sandbox that does not depend on the request.
type host struct {
	table *table
	// home is the real path of the empty HOME.
	home string
	// hidden are the real paths of Zoe's own directories and of the configured repositories.
	hidden []string
	// systemSecrets are the files under /etc to hide.
	systemSecrets []string
	tools         []tool
}

func survey(cfg *config.Config) *host {
	t := newTable()
	h := &host{table: t, home: t.resolve(cfg.Env["HOME"]), systemSecrets: privateSystemFiles()}
	for path := range strings.FieldsSeq(systemPaths) {
		t.add(path, shown)
	}
	if h.home == "" || h.home == "/" || t.mounts[h.home] != absent {
		h.home = spareHome
	}
	t.put(h.home, scratch)
	t.put("/tmp", scratch)

	private := []string{cfg.Home, cfg.Dir}
	for _, repo := range cfg.Repos {
		private = append(private, repo.Source)
	}
	for _, path := range private {
		if resolved := t.hide(path); resolved != "" {
			h.hidden = append(h.hidden, resolved)
		}
	}
	h.findTools(cfg.Env)
	for _, path := range cfg.Sandbox.ReadOnly {
		t.add(path, readOnly)
	}
	for _, path := range cfg.Sandbox.Writable {
		t.add(path, writable)
	}
	return h
}

// privateSystemFiles lists what /etc must not show: tool settings that hold a login, and files that
// most users cannot read. Root owns /etc/shadow and the host's keys, so it needs no capability for those.
func privateSystemFiles() []string {
	var paths []string
	login := regexp.MustCompile(`(?i)_auth|token|password|secret|extraheader|_key=|://[^/\s]+@`)
	for _, path := range []string{systemGitConfig, "/etc/npmrc", "/etc/pip.conf", "/etc/environment"} {
		if data, _ := os.ReadFile(path); login.Match(data) {
			paths = append(paths, path)
		}
	}
	top, _ := filepath.Glob("/etc/*")
	nested, _ := filepath.Glob("/etc/*/*")
	for _, path := range slices.Concat(top, nested) {
		info, err := os.Lstat(path)
		if err != nil || info.Mode()&0o004 != 0 || info.Size() == 0 || unix.Access(path, unix.R_OK) != nil {
			continue
		}
		// Every mount costs time, and an empty directory has nothing to hide.
		if entries, err := os.ReadDir(path); err != nil || len(entries) > 0 {
			paths = append(paths, path)
		}
	}
	return paths
}
