package agent

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"zoe/internal/clip"
	"zoe/work"
)

const (
	maxAsks = 3
	// maxQuoted bounds the refused answer that is shown to the model again.
	maxQuoted = 64 << 10
	// maxFalseStarts keeps the search for JSON linear in text that is full of braces.
	maxFalseStarts = 200
)

// Ask runs a read-only job and gives accept the JSON in its answer, once that fits job.Schema. An answer
// that is refused is asked for again with the reason, at most twice. In the result, Text is the accepted
// JSON and Usage covers every run. If the agent fails, or never answers well, the error is a *Failure.
func (r *Runner) Ask(ctx context.Context, job Job, accept func(answer []byte) error) (Result, error) {
	schema, err := compileSchema(job.Schema)
	if err != nil {
		return Result{}, fmt.Errorf("reading the answer's schema: %w", err)
	}
	job.Workspace.ReadOnly = true
	var spent work.Usage
	for n, run := 1, job; ; n++ {
		result, err := r.Run(ctx, run)
		spent = spent.Add(result.Usage)
		result.Usage = spent
		if err != nil {
			return result, err
		} else if result.Failure != nil {
			return result, result.Failure
		}
		answer, refusal := findAnswer(result.Text, schema)
		if refusal == nil {
			refusal = accept(answer)
		}
		if refusal == nil {
			result.Text = string(answer)
			return result, nil
		}
		if n == maxAsks {
			message := fmt.Sprintf("%s gave no usable answer in %d tries: %s", job.Agent, maxAsks, oneLine(refusal.Error(), 400))
			result.Failure = &Failure{Kind: Crash, Message: message}
			return result, result.Failure
		}
		run.Dir = filepath.Join(job.Dir, "again-"+strconv.Itoa(n))
		run.Prompt = fmt.Sprintf("%s\n\n# Your last answer was refused\n\nThe reason:\n%s\n\nThe answer:\n%s\n\nCorrect it, and give the whole answer again.",
			job.Prompt, clip.Head(refusal.Error(), maxQuoted), clip.Head(result.Text, maxQuoted))
	}
}

func compileSchema(source []byte) (*jsonschema.Resolved, error) {
	var schema jsonschema.Schema
	if err := json.Unmarshal(source, &schema); err != nil {
		return nil, err
	}
	return schema.Resolve(nil)
}

// findAnswer returns the last JSON object in text that fits the schema: models put prose and code
// fences around their answer. Otherwise it says what is wrong with the longest.
func findAnswer(text string, schema *jsonschema.Resolved) ([]byte, error) {
	refusal, longest := errors.New("it holds no complete JSON object"), 0
	for _, candidate := range slices.Backward(jsonObjects(text)) {
		var value object
		err := json.Unmarshal(candidate, &value)
		if err == nil {
			err = schema.Validate(value)
		}
		if err == nil {
			return candidate, nil
		}
		if len(candidate) > longest {
			refusal, longest = fmt.Errorf("it does not fit the schema: %w", err), len(candidate)
		}
	}
	return nil, refusal
}

// jsonObjects returns the outermost objects. The inside of a broken one is skipped, so that a part
// of a truncated answer is never taken for the whole.
func jsonObjects(text string) []json.RawMessage {
	var found []json.RawMessage
	for falseStarts := 0; falseStarts < maxFalseStarts; {
		start := strings.IndexByte(text, '{')
		if start < 0 {
			break
		}
		text = text[start:]
		var raw json.RawMessage
		err := json.NewDecoder(strings.NewReader(text)).Decode(&raw)
		if syntax, broken := errors.AsType[*json.SyntaxError](err); broken {
			text = text[max(1, syntax.Offset-1):]
			falseStarts++
			continue
		} else if err != nil {
			break
		}
		found, text = append(found, raw), text[len(raw):]
	}
	return found
}
