package agent

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"zoe/engine/attempt"
	"zoe/internal/config"
	"zoe/work"
)

const (
	tailSize = 8 << 10
	// textSize bounds a command agent's answer.
	textSize     = 2 << 20
	activitySize = 80
)

// transcript is what an attempt's log has said so far. Its size does not depend on the log's.
type transcript struct {
	label      label
	cli        cli
	onActivity func(string)
	// out, if set, gets the readable log; tail always gets it.
	out    io.Writer
	outErr error
	tail   window
	plain  window
	stderr window
	lines  int
	gap    bool
	// worked is set once the model has answered at all.
	worked bool

	// The CLI's reader fills in the rest.
	text   string
	tokens map[string]tokens
	usd    float64
	// costed is set when usd is the CLI's own figure, and finished when it reported the end of its work.
	costed, finished bool
	// uncounted is set when some of the work is missing from the CLI's figures.
	uncounted bool
	// verdict is the CLI's own category for an error that its result goes on to describe.
	verdict FailureKind
	// trouble is the latest error event that no success has followed.
	trouble *trouble
	// gaveUp is the trouble for which Zoe stopped the agent, which may print more before it dies.
	gaveUp *trouble
	// dropped counts the replies in a row whose stream ended early.
	dropped int
	// limitEnds is set while the CLI says that a usage limit is in force.
	limitEnds time.Time
	// lastMessage is the id of the message counted last.
	lastMessage string
	// inDebugLog is set when the last line of stderr was part of the CLI's debug log.
	inDebugLog bool
	// pieces is a message that is still arriving.
	pieces []byte
}

// tokens counts one model's use. Input includes cached.
type tokens struct{ input, cached, output int64 }

func newTranscript(l label) *transcript {
	return &transcript{
		label: l, cli: cliNamed(l.CLI), tokens: map[string]tokens{},
		tail: window{size: tailSize}, plain: window{size: textSize}, stderr: window{size: tailSize},
	}
}

// follow reads the attempt to its end, which it brings forward if the agent cannot succeed.
func (t *transcript) follow(ctx context.Context, dir string) (attempt.Exit, error) {
	exit, err := attempt.Follow(ctx, dir, func(line attempt.Line) error {
		_ = t.add(line) // There is no out to fail.
		if t.trouble == nil || !t.trouble.hopeless || t.gaveUp != nil {
			return nil
		}
		t.gaveUp = t.trouble
		return attempt.Stop(dir)
	})
	if err != nil {
		return exit, fmt.Errorf("following the attempt in %s: %w", dir, err)
	}
	// bwrap shares its exit status with the program, so only its lone message tells them apart.
	if only := t.stderr.lines(); t.label.Confined && exit.Code == 1 && t.lines == 1 &&
		strings.HasPrefix(only, "bwrap: ") && !strings.HasPrefix(only, "bwrap: execvp") {
		return exit, sandboxFault(only)
	}
	return exit, nil
}

func (t *transcript) add(line attempt.Line) error {
	t.lines++
	switch {
	case line.Stream == attempt.Gap:
		t.gap = true
		t.say("[the middle of this long log was dropped]")
	case line.Stream == attempt.Stderr:
		text := string(line.Text)
		if t.cli.readStderr == nil || !t.cli.readStderr(t, text) {
			t.stderr.add(text)
			t.say(text)
		}
	case t.cli.read == nil || !bytes.HasPrefix(line.Text, []byte("{")) || !t.cli.read(t, line.Text):
		text := string(line.Text)
		if t.label.Agent != "" {
			t.plain.add(text)
		}
		t.say(text)
		t.report(text)
	}
	return t.outErr
}

// say adds to the readable log.
func (t *transcript) say(text string) {
	text = printable(text)
	t.tail.add(text)
	if t.out != nil && t.outErr == nil {
		_, t.outErr = io.WriteString(t.out, text+"\n")
	}
}

func (t *transcript) report(activity string) {
	if t.onActivity == nil {
		return
	}
	if activity = oneLine(activity, activitySize); activity != "" {
		t.onActivity(activity)
	}
}

// toolInput holds the arguments that say what a tool works on, under each CLI's names for them.
type toolInput struct {
	Command, Pattern, URL, Query, Path, FilePath string
	SnakeFilePath                                string `json:"file_path"`
}

// use notes that the agent called a tool.
func (t *transcript) use(tool string, in toolInput) {
	verb, found := map[string]string{
		"bash": "running", "run_shell_command": "running",
		"write": "editing", "edit": "editing", "write_file": "editing", "replace": "editing",
		"read": "reading", "read_file": "reading", "webfetch": "reading",
		"grep": "searching for", "grep_search": "searching for", "glob": "searching for",
	}[strings.ToLower(tool)]
	if !found {
		verb = "using " + tool
	}
	subject := cmp.Or(in.Command, in.Pattern, in.URL, in.Query, in.FilePath, in.SnakeFilePath, in.Path)
	if t.label.WorkDir != "" {
		subject = strings.ReplaceAll(subject, t.label.WorkDir+"/", "")
	}
	t.worked, t.trouble = true, nil
	activity := strings.TrimSpace(verb + " " + subject)
	t.say("> " + oneLine(activity, 300))
	t.report(activity)
}

// answer notes a message of the agent's. The last one is its final message.
func (t *transcript) answer(text string) {
	if strings.TrimSpace(text) != "" {
		t.text, t.worked, t.trouble = text, true, nil
		t.say(text)
	}
}

// fail notes an error event.
func (t *transcript) fail(e trouble) {
	if t.trouble != nil && t.trouble.message == e.message {
		e.repeats = t.trouble.repeats + 1
	} else {
		t.say("! " + oneLine(e.message, 500))
	}
	t.trouble = &e
}

func (t *transcript) count(model string, more tokens) {
	sum := t.tokens[model]
	t.tokens[model] = tokens{sum.input + more.input, sum.cached + more.cached, sum.output + more.output}
}

func (t *transcript) finalText() string {
	return strings.ToValidUTF8(strings.ReplaceAll(cmp.Or(t.text, t.plain.lines()), "\x00", ""), "\uFFFD")
}

// usage prefers the CLI's own cost, then the price table, and otherwise says that the cost is unknown.
func (t *transcript) usage(prices map[string]config.Price) work.Usage {
	u := work.Usage{USD: t.usd}
	for model, used := range t.tokens {
		u.InputTokens += used.input
		u.OutputTokens += used.output
		if t.costed || used == (tokens{}) {
			continue
		}
		price, listed := prices[model]
		if !listed {
			price, listed = prices[t.label.Model]
		}
		// A table with no price for cached input errs on the high side.
		cached := cmp.Or(price.Cached, price.Input)
		u.USD += (float64(used.input-used.cached)*price.Input + float64(used.cached)*cached + float64(used.output)*price.Output) / 1e6
		u.Estimated, u.Unknown = u.Estimated || listed, u.Unknown || !listed
	}
	refused := t.trouble != nil && !t.worked
	u.Unknown = u.Unknown || t.uncounted || !t.finished && !refused
	return u
}

// decode reads an event. A field of an unexpected type is left empty, so that one changed field in
// a new version of a CLI does not hide the rest.
func decode(line []byte, event any) bool {
	err := json.Unmarshal(line, event)
	_, mistyped := errors.AsType[*json.UnmarshalTypeError](err)
	return err == nil || mistyped
}
