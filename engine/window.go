package engine

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/joho/godotenv"

	"zoe/internal/config"
)

const tmuxTimeout = 5 * time.Second

// showWindow opens the tmux session zoe-<id>, where tmux is installed. It is only a window onto
// the build, so a failure changes nothing else.
func (r *run) showWindow(ctx context.Context) {
	if r.shown != nil {
		return
	}
	r.shown = make(chan struct{})
	go func(done chan struct{}) {
		defer close(done)
		if err := openWindow(ctx, r.Config, r.id, r.dir); err != nil {
			r.Log.WithError(err).Debug("opening a tmux session")
		}
	}(r.shown)
}

func (r *run) closeWindow(ctx context.Context) {
	if r.shown != nil {
		<-r.shown
	} else if r.windowClosed {
		return
	}
	r.shown, r.windowClosed = nil, true
	killWindow(ctx, r.Config, r.id, r.dir)
}

func windowSettings(dir string) string { return filepath.Join(dir, "attach.env") }

func openWindow(ctx context.Context, cfg *config.Config, id, dir string) error {
	self, err := os.Executable()
	if _, missing := exec.LookPath("tmux"); err != nil || missing != nil {
		return err
	}
	// A session inherits the tmux server's environment, not ours, and argv is public.
	settings, err := godotenv.Marshal(map[string]string{"ZOE_HOME": cfg.Home, "ZOE_DATABASE_URL": cfg.DatabaseURL})
	if err != nil {
		return err
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	if err := os.WriteFile(windowSettings(dir), []byte(settings), 0o600); err != nil {
		return err
	}
	return tmux(ctx, cfg, "new-session", "-d", "-s", "zoe-"+id, "-c", "/", "--",
		"env", "-u", "ZOE_HOME", "-u", "ZOE_DATABASE_URL", "-u", "ZOE_CONFIG", self, "--env-file", windowSettings(dir), "attach", id)
}

// killWindow ends a build's session, if Zoe opened one.
func killWindow(ctx context.Context, cfg *config.Config, id, dir string) {
	if os.Remove(windowSettings(dir)) == nil {
		// Without "=", tmux takes the name as a prefix. The session may have ended by itself.
		_ = tmux(ctx, cfg, "kill-session", "-t", "=zoe-"+id)
	}
}

func tmux(ctx context.Context, cfg *config.Config, args ...string) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), tmuxTimeout)
	defer cancel()
	cmd := exec.CommandContext(ctx, "tmux", args...)
	// This call may start the server, which would hand Zoe's tokens to every later session.
	cmd.Env = []string{}
	for _, name := range []string{"PATH", "HOME", "USER", "SHELL", "LANG", "TERM", "TMUX_TMPDIR", "XDG_CONFIG_HOME"} {
		if value := cfg.Env[name]; value != "" {
			cmd.Env = append(cmd.Env, name+"="+value)
		}
	}
	return cmd.Run()
}
