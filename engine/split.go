package engine

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"zoe/engine/agent"
	"zoe/internal/clip"
	"zoe/prompts"
	"zoe/work"
)

// split has a read-only agent break a failing task into parts. The task itself is ticked once they
// have landed and its own checks pass.
func (r *run) split(ctx context.Context, t *task, job agent.Job, brief prompts.Task) (err error) {
	if job.Prompt, err = r.prompts.Split(brief); err != nil {
		return err
	}
	job.Workspace.ReadOnly, job.Schema, job.Env = true, prompts.SplitSchema, append(job.Env, "ZOE_REQUEST=split")
	var answer prompts.Parts
	result, err := r.Runner.Ask(ctx, job, func(data []byte) error {
		if err := json.Unmarshal(data, &answer); err != nil || len(answer.Parts) >= 2 {
			return err
		}
		return errors.New("give at least two parts")
	})
	if ctx.Err() != nil {
		return ctx.Err()
	}
	return r.update(ctx, func() {
		r.endAgent(t, result)
		if f := result.Failure; f != nil && slices.Contains([]agent.FailureKind{agent.Stopped, agent.BadLogin, agent.UsageLimit, agent.Overload}, f.Kind) {
			r.agentFailed(t, result)
			return
		} else if err != nil {
			t.Tries.Mode = work.ByAgent
			r.holdTask(t, work.NeedsYou, work.Hold{
				Text:  fmt.Sprintf("%s could not be split: %v", t.ID, err),
				Verbs: []work.Verb{work.Retry, work.Split, work.Skip, work.Cancel},
			})
			return
		}
		text := t.ID + " is split into:"
		for _, part := range answer.Parts {
			added := r.graph.add(t.ID+".", work.Task{
				Kind: work.Part, Title: part.Title, After: t.After, Prefer: t.Prefer,
				Detail: fmt.Sprintf("%s\n\nThis is one part of: %s\n%s", part.Detail, t.Title, t.Detail),
			})
			r.touch(added)
			t.After = []string{added.ID}
			text += fmt.Sprintf("\n%s %s", added.ID, added.Title)
		}
		t.Tries = work.Tries{Mode: work.AsItIs, Notes: t.Tries.Notes}
		r.graph.link()
		r.requeue(t)
		r.say(text)
	})
}

// holdIfPartSkipped keeps a split task from being ticked for parts that never landed.
func (r *run) holdIfPartSkipped(t *task) bool {
	if t.Tries.Mode != work.AsItIs || t.Tries.Work != "" {
		return false
	}
	skipped := r.graph.where(func(part *task) bool {
		return part.Kind == work.Part && part.State == work.TaskSkipped && strings.HasPrefix(part.ID, t.ID+".")
	})
	if len(skipped) == 0 {
		return false
	}
	t.Tries.Mode = work.ByAgent
	r.holdTask(t, work.NeedsYou, work.Hold{
		Text:  fmt.Sprintf("%s (%s) is not ticked, because %s was skipped. Is it done without that?", t.ID, clip.Head(t.Title, 100), ids(skipped)),
		Verbs: []work.Verb{work.Done, work.Retry, work.Skip, work.Cancel},
	})
	return true
}
