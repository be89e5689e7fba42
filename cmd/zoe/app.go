package main

import (
	"cmp"
	"context"
	"os"
	"os/user"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/sirupsen/logrus"

	"zoe/engine/agent"
	"zoe/engine/forge"
	"zoe/engine/git"
	"zoe/internal/config"
	"zoe/internal/redact"
	"zoe/store"
)

// app holds what commands share. A command calls load for the settings, or open for the store too.
type app struct {
	envFile string
	verbose bool

	cfg      *config.Config
	redactor *redact.Redactor
	log      *logrus.Entry
	clones   *git.Clones
	forges   *forge.Forges
	runner   *agent.Runner
	store    *store.Store
	// working is set while this process holds the data directory's lock.
	working atomic.Bool
	// only, if set, is the one build that this process will work on.
	only string
}

// load reads the settings.
func (a *app) load() error {
	if a.cfg != nil {
		return nil
	}
	cfg, err := config.Load(a.envFile)
	if err != nil {
		return badInput(err)
	}
	a.use(cfg)
	return nil
}

// use builds everything that needs only the settings, and does no I/O.
func (a *app) use(cfg *config.Config) {
	a.cfg = cfg
	a.redactor = redact.New(cfg.Secrets()...)
	logger := logrus.New()
	logger.SetFormatter(a.redactor.Formatter(&logrus.TextFormatter{FullTimestamp: true}))
	a.log = logrus.NewEntry(logger)
	a.logFrom(logrus.WarnLevel)
	a.forges = forge.New(cfg)
	a.clones = git.NewClones(cfg.Home, cfg.Env, a.forges.GitAuth)
	a.runner = agent.NewRunner(cfg, a.redactor)
}

// logFrom sets how much is logged, unless --verbose asks for everything.
func (a *app) logFrom(level logrus.Level) {
	if a.verbose {
		level = logrus.DebugLevel
	}
	a.log.Logger.SetLevel(level)
}

// open reads the settings and opens the store.
func (a *app) open(ctx context.Context) (err error) {
	if err = a.load(); err == nil && a.store == nil {
		a.store, err = store.Open(ctx, a.cfg.Home, a.cfg.DatabaseURL)
	}
	return err
}

func (a *app) close() {
	if a.clones != nil && a.clones.Deleting(30*time.Millisecond) {
		_ = detach(emptyTrash, a.cfg.Home) // the daily clean-up takes what this leaves
	}
	if a.store != nil {
		_ = a.store.Close() // everything is committed
	}
}

func (a *app) redacted(text string) string {
	if a.redactor == nil {
		return text
	}
	return a.redactor.String(text)
}

// shellUser names the person at the shell in the audit trail.
func shellUser() string {
	var name string
	if current, err := user.Current(); err == nil {
		name = current.Username
	}
	return "shell:" + cmp.Or(name, strconv.Itoa(os.Getuid()))
}
