package main

import (
	"context"
	"errors"
	"time"

	"zoe/store"
	"zoe/work"
)

// answerWait bounds the wait for a command's answer, which may have to stop agents and push.
const answerWait = time.Minute

var errUnanswered = errors.New("no worker has answered; the instruction is stored, and `zoe wait` shows what comes of it")

// follower shows a build's events, and waits for the answers to its own commands.
type follower struct {
	*app
	id   string
	view *view
	seen int64
	// unanswered holds the ids of commands; refused is set once one was refused.
	unanswered map[string]bool
	refused    bool
	// onlooker leaves the build running on Ctrl-C.
	onlooker bool
	latest   work.Build
}

// follow begins at the build's present.
func (a *app) follow(ctx context.Context, id string, v *view) (*follower, error) {
	seen, err := a.store.LastSeq(ctx, id)
	if err != nil {
		return nil, err
	}
	f := &follower{app: a, id: id, view: v, seen: seen, unanswered: map[string]bool{}}
	// Until others' commands are answered, the build's state says nothing of what comes next.
	pending, err := a.store.Commands(ctx, id)
	for _, c := range pending {
		if c.By != "" {
			f.unanswered[c.ID] = true
		}
	}
	return f, err
}

func (f *follower) send(ctx context.Context, commands ...work.Command) error {
	if len(commands) == 0 {
		return nil
	}
	for i := range commands {
		commands[i].ID = store.NewID()
		f.unanswered[commands[i].ID] = true
	}
	return f.command(ctx, f.id, commands...)
}

// command stores commands from the person at the shell.
func (a *app) command(ctx context.Context, build string, commands ...work.Command) error {
	return a.store.Write(ctx, func(tx *store.Tx) error {
		for _, c := range commands {
			c.Build, c.By, c.Text = build, shellUser(), a.redactor.String(c.Text)
			if err := tx.AddCommand(ctx, c); err != nil {
				return err
			}
		}
		return nil
	})
}

// catchUp shows what is new, and reports whether the build is known as it stands after every answer.
func (f *follower) catchUp(ctx context.Context) (bool, error) {
	answered := len(f.unanswered) == 0
	b, err := f.store.Build(ctx, f.id)
	if err != nil {
		return false, err
	}
	events, err := f.store.Events(ctx, f.id, f.seen)
	for _, event := range events {
		f.refused = f.refused || event.Kind == work.Refused && f.unanswered[event.Command]
		delete(f.unanswered, event.Command)
		f.seen = event.Seq
	}
	f.latest = b
	f.view.show(events, b)
	if err == nil && !answered && len(f.unanswered) == 0 {
		return f.catchUp(ctx)
	}
	return answered && err == nil, err
}

// toAnswers waits until every command has been answered.
func (f *follower) toAnswers(ctx context.Context) error {
	defer f.view.erase()
	patience, cancel := context.WithTimeoutCause(ctx, answerWait, errUnanswered)
	defer cancel()
	return f.until(patience, store.Progress, func() (bool, error) { return f.catchUp(ctx) })
}

// toRest follows the build until it does no more without a person, and returns its exit status.
func (f *follower) toRest(ctx context.Context) error {
	err := f.until(ctx, store.Progress, func() (bool, error) {
		current, err := f.catchUp(ctx)
		return current && resting(f.latest), err
	})
	f.view.erase()
	switch {
	case errors.Is(context.Cause(ctx), errInterrupted) && !f.onlooker:
		return f.pause(ctx)
	case ctx.Err() != nil:
		f.view.note("Left build %s as it was: running agents go on, and are picked up again by `zoe wait %[1]s` or the service.", f.id)
		return errReported
	case err != nil:
		return err
	}
	spec, err := f.store.Spec(ctx, f.id)
	if err != nil {
		return err
	}
	return f.view.conclude(f.latest, spec.Settings.PR)
}

func (f *follower) pause(ctx context.Context) error {
	ctx = context.WithoutCancel(ctx)
	if err := f.send(ctx, work.Command{Verb: work.Pause}); err != nil {
		return err
	}
	if err := f.toAnswers(ctx); err != nil {
		return err
	}
	return f.view.conclude(f.latest, false)
}

func resting(b work.Build) bool {
	if b.State == work.InReview {
		return len(b.Holds) > 0
	}
	return !underWay(b.State)
}

func underWay(state work.State) bool { return state == work.Queued || state == work.Running }
