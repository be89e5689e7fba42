package main

import (
	"context"
	"fmt"
	"net"
	"os"
	"time"

	"github.com/spf13/cobra"

	"zoe/bot/web"
	"zoe/engine"
	"zoe/internal/await"
)

// portRetry is how soon the dashboard takes its port once another program has left it.
const portRetry = 5 * time.Second

func dashboardCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "dashboard",
		Short: "Print a link that signs you in to the dashboard",
		Args:  cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			if err := a.load(); err != nil {
				return err
			}
			if a.cfg.HTTP.Addr == "" {
				return badInputf("the dashboard is off: remove ZOE_HTTP_ADDR=off")
			}
			token, err := web.Token(a.cfg)
			if err != nil {
				return err
			}
			fmt.Println(web.Link(a.cfg.HTTP, token))
			if !a.serving() {
				fmt.Fprintln(os.Stderr, "It works while `zoe serve` runs.")
			}
			return nil
		},
	}
}

// runWeb serves the dashboard until ctx ends. No fault of its own stops chat or builds.
func (a *app) runWeb(ctx context.Context, ready func() bool) error {
	if a.cfg.HTTP.Addr == "" {
		return nil
	}
	for reported := ""; ctx.Err() == nil; {
		if err := a.serveWeb(ctx, ready); err != nil && err.Error() != reported {
			reported = err.Error()
			a.log.WithError(err).Error("the dashboard is not running, though chat and builds are; Zoe keeps trying")
		}
		_ = await.Sleep(ctx, portRetry)
	}
	return nil
}

func (a *app) serveWeb(ctx context.Context, ready func() bool) error {
	inspector := a.inspector()
	server, err := web.New(web.Options{
		Config: a.cfg, Store: a.store, Redactor: a.redactor, Log: a.log, Ready: ready,
		LogTail: inspector.Tail, WriteLog: inspector.Log, Diff: inspector.Diff,
	})
	if err != nil {
		return err
	}
	listener, err := net.Listen("tcp", a.cfg.HTTP.Addr)
	if err != nil {
		return fmt.Errorf("%w: free that port, or set ZOE_HTTP_ADDR to another", err)
	}
	a.log.WithField("address", listener.Addr()).Info("the dashboard is up; `zoe dashboard` prints a link that signs you in")
	return server.Serve(ctx, listener)
}

// workerHealth takes a port for a worker's health checks and metrics, and returns the duty that
// serves them. It is not ZOE_HTTP_ADDR, which a service on the same machine needs.
func (a *app) workerHealth(address string, e *engine.Engine, ready func() bool) (duty, error) {
	server, err := web.NewWorker(web.Options{Config: a.cfg, Store: a.store, Redactor: a.redactor, Log: a.log, Ready: ready}, e.AtWork)
	if err != nil {
		return nil, err
	}
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, badInputf("--http needs a free host:port, as in 127.0.0.1:8421: %v", err)
	}
	return func(ctx context.Context) error {
		a.log.WithField("address", listener.Addr()).Info("serving health checks and metrics")
		return server.Serve(ctx, listener)
	}, nil
}
