package main

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/sirupsen/logrus"
	"github.com/spf13/cobra"

	"zoe/bot"
	"zoe/engine"
	"zoe/internal/await"
	"zoe/internal/resident"
	"zoe/store"
)

func serveCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "serve",
		Short: "Run the service: every chat platform that has a token, the builds and the dashboard",
		Args:  cobra.NoArgs,
		RunE:  func(cmd *cobra.Command, _ []string) error { return a.serve(cmd.Context()) },
	}
}

func workerCommand(a *app) *cobra.Command {
	var capacity int
	var address string
	cmd := &cobra.Command{
		Use:   "worker",
		Short: "Run builds only, beside other machines that share ZOE_DATABASE_URL",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := a.open(cmd.Context()); err != nil {
				return err
			}
			if capacity < 0 {
				return badInputf("--capacity must be 1 or more")
			} else if capacity > 0 {
				a.cfg.Limits.MaxBuilds = capacity
			}
			e := a.engine()
			if address == "" {
				return a.service(cmd.Context(), e, true)
			}
			health, err := a.workerHealth(address, e, func() bool { return cmd.Context().Err() == nil })
			if err != nil {
				return err
			}
			return a.service(cmd.Context(), e, true, health)
		},
	}
	cmd.Flags().IntVar(&capacity, "capacity", 0, "builds at once (default limits.max_builds)")
	cmd.Flags().StringVar(&address, "http", "", "serve /healthz, /readyz and /metrics at this host:port")
	return cmd
}

func (a *app) serve(ctx context.Context) error {
	if err := a.open(ctx); err != nil {
		return err
	}
	adapters := a.chatAdapters()
	if len(adapters) == 0 {
		a.log.Warn("no chat token is set, so this serves only builds and the dashboard; `zoe setup` connects a platform")
	}
	// talking is the bot, while this service is the one that holds the chat connections.
	var talking atomic.Pointer[bot.Bot]
	talk := func(ctx context.Context) error {
		if len(adapters) == 0 {
			<-ctx.Done()
			return nil
		}
		b := a.newBot(a.chatAdapters()...)
		talking.Store(b)
		defer talking.Store(nil)
		return b.Run(ctx)
	}
	ready := func() bool {
		if b := talking.Load(); b != nil {
			return b.Ready()
		}
		return len(adapters) == 0 || a.store.Shared() // nothing to connect, or standing by
	}
	return a.service(ctx, a.engine(), false,
		func(ctx context.Context) error { return a.lead(ctx, talk) },
		func(ctx context.Context) error { return a.runWeb(ctx, ready) })
}

// service runs builds and the other duties until a signal. With drain, a worker that shares its
// database first lets its running tasks land; otherwise agents run on, to be re-attached.
func (a *app) service(ctx context.Context, e *engine.Engine, drain bool, duties ...duty) error {
	a.logFrom(logrus.InfoLevel)
	lock := a.lockFile(serviceLock)
	// `zoe build --detach` takes the lock for an instant, to see whether a service runs.
	patience, cancel := context.WithTimeout(ctx, 3*lockRetry)
	defer cancel()
	if locked, err := lock.TryLockContext(patience, lockRetry); !locked {
		if patience.Err() != nil {
			err = errors.New("another Zoe service is using it; stop that one, or set another ZOE_HOME")
		}
		return fmt.Errorf("locking %s: %w", a.cfg.Home, err)
	}
	defer lock.Unlock() //nolint:errcheck // the lock goes with the process anyway

	running, stop := context.WithCancel(context.WithoutCancel(ctx))
	defer stop()
	defer context.AfterFunc(ctx, func() {
		defer stop()
		if drain && a.store.Shared() && a.working.Load() {
			a.log.Info("draining: running tasks will land first; a second signal stops at once")
			if err := e.Drain(running); err != nil {
				a.log.WithError(err).Warn("draining")
			}
		}
	})()
	a.log.WithField("home", a.cfg.Home).Info("Zoe is running")
	return together(running, append(duties, resident.Trim, func(ctx context.Context) error { return a.work(ctx, e) })...)
}

// lead runs duties on one service at a time, and stands by again whenever it loses that place.
func (a *app) lead(ctx context.Context, duties ...duty) error {
	if a.store.Shared() {
		duties = append(duties, a.planner().Run, a.sendNotices)
	}
	for {
		err := a.store.Lead(ctx, func(ctx context.Context) error {
			a.log.Debug("this service holds the chat connections")
			return together(ctx, duties...)
		})
		if ctx.Err() != nil || !errors.Is(err, store.ErrDeposed) {
			return err
		}
		a.log.WithError(err).Warn("standing by")
		_ = await.Sleep(ctx, time.Second)
	}
}
