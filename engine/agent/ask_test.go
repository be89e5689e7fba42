package agent_test

import (
	"errors"
	"strings"
	"testing"

	"zoe/engine/agent"
)

func (s *site) ask(job agent.Job) (agent.Result, error) {
	job.Schema = []byte(questionSchema)
	return s.runner().Ask(s.Context(), job, func(answer []byte) error {
		if !strings.Contains(string(answer), "?") {
			return errors.New("that is no question")
		}
		return nil
	})
}

func TestAskRepeatsWithTheReasonAndSumsTheCost(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.write("bin/claude", `#!/bin/sh
(: > written) 2>/dev/null && exit 1
case $(cat) in
*"that is no question"*) answer='{"question":"Why?"}' ;;
*"missing properties"*) answer='{"question":"Because."}' ;;
*"The one thing to ask."*) answer='{}' ;;
esac
echo '{"type":"result","total_cost_usd":0.25,"structured_output":'"$answer}"`)
	job := s.job("claude")
	// The second time it re-attaches to all three runs, and each is still counted once.
	for range 2 {
		if result, err := s.ask(job); err != nil || result.Text != `{"question":"Why?"}` || result.Usage.USD != 0.75 || result.Usage.Unknown {
			t.Errorf("Ask = %+v, %v", result, err)
		}
	}
}

func TestAskFindsTheAnswerOrGivesUp(t *testing.T) {
	t.Parallel()
	for output, want := range map[string]string{
		"Use {braces} and {\"a\":1}:\n```json\n{\"question\": \"Why {not}?\"}\n```\nDone {": `{"question": "Why {not}?"}`,
		`{"question":"Draft?"} No: {"question":"Final?"}`:                                   `{"question":"Final?"}`,
		`{"cut": [{"question":"Inner?"}, {"quest`:                                           "no complete JSON object",
		`{"broken": [{"question":"Inner?"},]}`:                                              "no complete JSON object",
		`{"question": 7}`:                                                                   `want "string"`,
		strings.Repeat("{", 1<<18):                                                          "no usable answer in 3 tries",
	} {
		s := newSite(t)
		s.script(`cat "$1"`)
		job := s.job("script")
		job.Args = []string{s.write("output", output)}
		result, err := s.ask(job)
		if failure, failed := errors.AsType[*agent.Failure](err); failed {
			wantIn(t, failure.Message, want)
		} else if err != nil || result.Text != want {
			t.Errorf("%.40s: Ask = %q, %v", output, result.Text, err)
		}
	}
}

func TestAskReturnsTheAgentsFailure(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.script(`echo '{"question":"Why?"}'; exit 1`)
	_, err := s.ask(s.job("script"))
	if failure, failed := errors.AsType[*agent.Failure](err); !failed || failure.Kind != agent.Crash {
		t.Errorf("err = %v", err)
	}
}
