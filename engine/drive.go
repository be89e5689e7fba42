package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"zoe/internal/await"
	"zoe/store"
	"zoe/work"
)

const (
	// quickFaults is how many faults in a row are retried before a person is told.
	quickFaults = 3
	// A held fault is retried every faultPause, for a day.
	faultPause = time.Minute
	maxFaults  = 24 * 60
)

// errReload asks for the build to be read again from the store.
var errReload = errors.New("the build was revised")

// drive runs a build until it rests. A fault is whatever is no task's doing, such as a full disk or
// a remote that is down: memory is dropped, and the build is loaded again as after a crash.
func (e *Engine) drive(ctx context.Context, id string, h *handle) {
	log := e.Log.WithField("build", id)
	for faults := 0; ; {
		r := e.newRun(id, h)
		err := r.load(ctx)
		if err == nil {
			err = r.loop(ctx)
		}
		switch {
		case err == nil || ctx.Err() != nil:
			return
		case errors.Is(err, errReload) || errors.Is(err, store.ErrLost) && r.loaded:
			// A build that was taken from this worker may not have gone to another yet.
			continue
		case errors.Is(err, store.ErrLost):
			if err := r.vacate(ctx); err != nil {
				log.WithError(err).Warn("leaving a build to another worker")
			}
			return
		}
		log.WithError(err).Info("the build met a fault")
		if faults++; r.progressed {
			faults = 1
		}
		if faults >= quickFaults {
			// A command that is still unanswered would have the build loaded again at once.
			holdErr := r.holdFault(ctx, err)
			if r.faultHeld && r.obeyed {
				return
			}
			// Where the claim itself could not be stored, no other worker is to blame.
			if !errors.Is(holdErr, store.ErrLost) {
				err = errors.Join(err, holdErr)
			}
			log.WithError(err).Warn("the build cannot go on; trying again")
		}
		if await.Sleep(ctx, min(100*time.Millisecond<<min(faults, 10), 15*time.Second)) != nil {
			return
		}
	}
}

// holdFault tells a person, once, why the build has stopped, and has it retried later.
func (r *run) holdFault(ctx context.Context, fault error) error {
	err := r.Store.Write(ctx, func(tx *store.Tx) error {
		b, err := tx.Build(ctx, r.id)
		if err != nil || b.State.Ended() || b.State == work.Paused || b.State == work.Parked {
			return err
		}
		b.Note = r.Redactor.String(fmt.Sprintf("Zoe cannot go on: %v", fault))
		hold := work.Hold{
			ID: string(work.Fault), Cause: work.Fault, Verbs: []work.Verb{work.Retry, work.Cancel},
			Text: b.Note + "\nNothing is lost. Once that is mended, retry; a running service also retries every minute, for a day.",
		}
		if b.Faults++; b.Faults < maxFaults {
			hold.Until = time.Now().Add(faultPause)
			if err := tx.AdvanceAt(ctx, r.id, hold.Until.Add(time.Second)); err != nil {
				return err
			}
		}
		b.Holds = append(slices.DeleteFunc(b.Holds, func(h work.Hold) bool { return h.ID == hold.ID }), hold)
		b.State, b.Active = work.Blocked, nil
		var events []work.Event
		if b.Faults == 1 {
			events = []work.Event{{Kind: work.Crashed, Text: hold.Text, Hold: &hold}}
		}
		return tx.SaveBuild(ctx, r.lease, b, events)
	})
	r.faultHeld = err == nil
	return err
}
