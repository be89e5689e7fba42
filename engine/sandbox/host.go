package sandbox

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"zoe/internal/config"
)

// systemPaths are mounted read-only where they exist. The resolver's file is often a link into /run.
const systemPaths = "/usr /bin /sbin /lib /lib32 /lib64 /etc /etc/resolv.conf /etc/hosts /etc/ssl/certs /nix/store /sys/devices/system/cpu"

// spareHome stands in for a HOME that is unset or cannot be replaced by an empty directory.
const spareHome = "/home/zoe"

// host is the part of a sandbox that does not depend on the request.
type host struct {
	table *table
	// home is the real path of the empty HOME.
	home string
	// hidden are the real paths of Zoe's own directories and of the configured repositories.
	hidden []string
	// rootOnly are files under /etc that Zoe can read but most users cannot.
	rootOnly []string
	tools    []tool
}

func survey(cfg *config.Config) *host {
	t := newTable()
	h := &host{table: t, home: t.resolve(cfg.Env["HOME"]), rootOnly: privateSystemFiles()}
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

// privateSystemFiles matters to root, who owns /etc/shadow and the host's keys and so needs no
// capability to read them. The system's git and npm settings are listed because they can hold tokens.
func privateSystemFiles() []string {
	paths := []string{"/etc/gitconfig", "/etc/npmrc", "/etc/environment"}
	candidates, _ := filepath.Glob("/etc/*")
	nested, _ := filepath.Glob("/etc/*/*")
	for _, path := range slices.Concat(candidates, nested) {
		info, err := os.Lstat(path)
		if err == nil && info.Mode()&0o004 == 0 && info.Size() > 0 && unix.Access(path, unix.R_OK) == nil {
			paths = append(paths, path)
		}
	}
	return slices.DeleteFunc(paths, func(path string) bool {
		info, err := os.Stat(path)
		return err != nil || info.Size() == 0
	})
}
