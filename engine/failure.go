package engine

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"zoe/engine/agent"
	"zoe/internal/clip"
	"zoe/work"
)

const (
	// unknownReset is the wait for a usage limit that does not say when it resets.
	unknownReset = 30 * time.Minute
	minReset     = 5 * time.Second
	// An overload is waited out for 15 s, then twice as long each time, up to unknownReset.
	firstOverload = 15 * time.Second
	// maxWaits is how often one task waits for a vendor before a person is asked.
	maxWaits = 24
)

// agentFailed decides what follows an agent's failure. What was not the task's doing costs
// neither a retry nor an iteration.
func (r *run) agentFailed(t *task, result agent.Result) {
	failure := result.Failure
	switch failure.Kind {
	case agent.Stopped:
	case agent.BadLogin:
		if !slices.ContainsFunc(r.build.Holds, func(h work.Hold) bool { return h.Cause == work.NoAgent }) {
			r.hold(work.NeedsYou, work.Hold{Cause: work.NoAgent, Text: failure.Message, Verbs: []work.Verb{work.Retry, work.Cancel}})
		}
	case agent.UsageLimit, agent.Overload:
		if t.Tries.Waits++; t.Tries.Waits > maxWaits {
			r.holdTask(t, work.NeedsYou, work.Hold{
				Text:  fmt.Sprintf("%s has waited for a vendor %d times. %s", t.ID, maxWaits, failure.Message),
				Verbs: []work.Verb{work.Retry, work.Skip, work.Cancel},
			})
			return
		}
		r.limit(t, failure)
	default:
		r.crashed(t, failure, result.Tail)
		return
	}
	r.build.Iterations--
	r.requeue(t)
}

// limit leaves an agent alone until its vendor will answer again. The time is stored with the build.
func (r *run) limit(t *task, failure *agent.Failure) {
	now, what, cause := time.Now(), "has reached its usage limit", ""
	// A reset time that keeps proving wrong must not use up the waits in minutes.
	wait := max(failure.ResetAt.Sub(now), min(minReset<<(t.Tries.Waits-1), unknownReset))
	if failure.Kind == agent.Overload {
		wait, what, cause = min(firstOverload<<(t.Tries.Waits-1), unknownReset), "is set aside", failure.Message+". "
	} else if failure.ResetAt.IsZero() {
		wait = unknownReset
	}
	until := now.Add(wait)
	if r.build.Limited == nil {
		r.build.Limited = map[string]time.Time{}
	}
	told := r.build.Limited[t.Agent].After(now)
	r.build.Limited[t.Agent] = until
	if told {
		return
	}
	next := "Zoe waits until then"
	if slices.ContainsFunc(r.usable(r.spec.Settings), func(name string) bool { return !r.build.Limited[name].After(now) }) {
		next = "Another agent takes over"
	}
	r.say(fmt.Sprintf("%s%s %s until %s. %s; no retry is spent.", cause, t.Agent, what, clock(until), next))
}

// crashed handles an agent that died, stalled or ran out of time.
func (r *run) crashed(t *task, failure *agent.Failure, tail string) {
	if failure.Kind == agent.Stall {
		// Some CLIs show a usage limit only as silence, so another agent goes next.
		r.blame(t, patience-1)
	}
	reason := strings.TrimSuffix(failure.Message, ".")
	r.fail(t, reason, tail)
	if t.State == work.TaskPending && !r.crashTold {
		// One alert stands for every crash until the next landing.
		r.crashTold = true
		r.unsaved.events[len(r.unsaved.events)-1].Kind = work.Crashed
		r.saveWithin(0)
	}
}

func (r *run) blame(t *task, failures int) {
	if t.Tries.Failures == nil {
		t.Tries.Failures = map[string]int{}
	}
	t.Tries.Failures[t.Agent] += failures
}

// fail spends one of a task's retries, or asks a person when none is left.
func (r *run) fail(t *task, reason, output string) {
	tries, retries := &t.Tries, r.spec.Settings.MaxRetries
	tries.Failure = strings.TrimSpace(reason + "\n\n" + output)
	byPerson := tries.Mode == work.ByPerson
	if tries.Mode == work.ByAgent {
		tries.Failed++
		r.blame(t, 1)
		// Work that has failed twice is more likely a wrong turn than a near miss.
		tries.Keep = tries.Keep && tries.Failed%patience != 0
	}
	tries.Mode = work.ByAgent
	if tries.Failed <= retries && !byPerson {
		r.requeue(t)
		next := fmt.Sprintf("Retry %d of %d follows.", tries.Failed, retries)
		if tries.Failed == 0 {
			next = "An agent takes it from here."
		}
		r.emit(work.Event{Kind: work.TaskFailed, Task: t.ID, Tail: output, Text: fmt.Sprintf("%s failed: %s. %s", t.ID, reason, next)})
		return
	}
	hold := work.Hold{
		Text: fmt.Sprintf("%s (%s) failed, with no retry left: %s.", t.ID, clip.Head(t.Title, 100), reason), Tail: output,
		Verbs: []work.Verb{work.Retry, work.Skip, work.Cancel},
	}
	switch {
	case byPerson:
		hold.Text = fmt.Sprintf("%s (%s) is not ticked: %s.", t.ID, clip.Head(t.Title, 100), reason)
	case len(tries.Refusals) > 0:
		hold.Verbs = slices.Insert(hold.Verbs, 1, work.Allow)
	case t.Kind == work.FromPRD || t.Kind == work.FollowUp:
		hold.Verbs = slices.Insert(hold.Verbs, 1, work.Split)
	}
	r.holdTask(t, work.Crashed, hold)
}

// holdTask frees a task's slot and asks a person about it. Only its dependants wait.
func (r *run) holdTask(t *task, kind work.EventKind, hold work.Hold) {
	r.requeue(t)
	t.State, hold.Task = work.TaskHeld, t.ID
	r.hold(kind, hold)
}
