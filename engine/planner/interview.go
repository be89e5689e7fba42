package planner

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"zoe/internal/prose"
	"zoe/prompts"
	"zoe/work"
)

const (
	minQuestions, maxQuestions = 3, 7
	maxFollowUps               = 2
	minOptions, maxOptions     = 2, 4

	// In characters. They let a whole poll fit in one message on every platform.
	maxQuestion, maxOption, maxReason = 400, 200, 400
	maxSummary, maxReply              = 1500, 12000
)

func interview(ctx context.Context, r *reading) (work.Reply, error) {
	answer, err := ask(ctx, r, r.prompts.Interview, prompts.InterviewSchema, func(a *prompts.Interview) error {
		return errors.Join(checkText("summary", a.Summary, maxSummary), checkQuestions(a.Questions, minQuestions, maxQuestions))
	})
	return work.Reply{Text: answer.Summary, Questions: answer.Questions}, err
}

func probe(ctx context.Context, r *reading) (work.Reply, error) {
	answer, err := ask(ctx, r, r.prompts.FollowUp, prompts.FollowUpSchema, func(a *prompts.FollowUps) error {
		a.Questions = slices.DeleteFunc(a.Questions, func(q work.Question) bool {
			return slices.ContainsFunc(r.request.Brief.Answers, func(d work.Decision) bool { return same(d.Question, q.Text) })
		})
		return checkQuestions(a.Questions, 0, maxFollowUps)
	})
	return work.Reply{Questions: answer.Questions}, err
}

func writePlan(ctx context.Context, r *reading) (work.Reply, error) {
	answer, err := ask(ctx, r, r.prompts.Plan, prompts.PlanSchema, func(a *prompts.Plan) error {
		return checkText("plan", a.Plan, maxReply)
	})
	return work.Reply{Text: answer.Plan}, err
}

func consult(ctx context.Context, r *reading) (work.Reply, error) {
	answer, err := ask(ctx, r, r.prompts.Consult, prompts.ConsultSchema, func(a *prompts.Consultation) error {
		if a.IsChange {
			a.Answer = ""
			return nil
		}
		return checkText("answer", a.Answer, maxReply)
	})
	return work.Reply{Text: answer.Answer, IsChange: answer.IsChange}, err
}

// checkQuestions reports every fault at once, since the agent gets only two more tries.
func checkQuestions(questions []work.Question, least, most int) error {
	if len(questions) < least || len(questions) > most {
		return fmt.Errorf("there are %d questions: ask %d to %d", len(questions), least, most)
	}
	var faults []error
	for i, q := range questions {
		name := fmt.Sprint("question ", i+1)
		faults = append(faults, checkText(name, q.Text, maxQuestion), checkText("the reason of "+name, q.Reason, maxReason), checkOptions(name, q))
		if slices.ContainsFunc(questions[:i], func(earlier work.Question) bool { return same(earlier.Text, q.Text) }) {
			faults = append(faults, fmt.Errorf("%s repeats an earlier one", name))
		}
	}
	return errors.Join(faults...)
}

func checkOptions(name string, q work.Question) error {
	if len(q.Options) < minOptions || len(q.Options) > maxOptions {
		return fmt.Errorf("%s has %d options: give %d to %d", name, len(q.Options), minOptions, maxOptions)
	}
	if q.Recommended < 0 || q.Recommended >= len(q.Options) {
		return fmt.Errorf("%s recommends option %d: give a position from 0 to %d", name, q.Recommended, len(q.Options)-1)
	}
	for i, option := range q.Options {
		if slices.ContainsFunc(q.Options[:i], func(earlier string) bool { return same(earlier, option) }) {
			return fmt.Errorf("%s offers %q twice", name, option)
		}
		if err := checkText("an option of "+name, option, maxOption); err != nil {
			return err
		}
	}
	return nil
}

func checkText(name, text string, limit int) error {
	if strings.TrimSpace(text) == "" {
		return fmt.Errorf("%s is empty", name)
	}
	if length := utf8.RuneCountInString(text); length > limit {
		return fmt.Errorf("%s has %d characters: keep it within %d", name, length, limit)
	}
	return nil
}

func same(a, b string) bool { return strings.EqualFold(prose.Line(a), prose.Line(b)) }
