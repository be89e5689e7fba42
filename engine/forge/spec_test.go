//go:build real

package forge_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"zoe/internal/githubtest"
)

// notInSpec holds the calls that the cut-down description lacks.
var notInSpec = []string{"GET /pulls/{number}/comments", "GET /collaborators/{login}/permission"}

type parameter struct {
	Ref      string `json:"$ref"`
	Name, In string
}

type spec struct {
	Paths map[string]map[string]struct {
		Parameters []parameter
		Responses  map[string]struct {
			Ref string `json:"$ref"`
		}
	}
	Components struct{ Parameters map[string]parameter }

	mu       sync.Mutex
	compiler *jsonschema.Compiler
}

// TestRealGitHubCallsFitItsDescription holds Zoe's requests, and the test server's answers, against
// GitHub's OpenAPI description.
func TestRealGitHubCallsFitItsDescription(t *testing.T) {
	t.Parallel()
	text, err := os.ReadFile(filepath.Join(os.Getenv("ZOE_TEST_REFS"), "specs", "github-openapi.json"))
	if err != nil {
		t.Fatalf("set ZOE_TEST_REFS to the folder that holds specs/: %v", err)
	}
	d := &spec{compiler: jsonschema.NewCompiler()}
	if err := json.Unmarshal(text, d); err != nil {
		t.Fatal(err)
	}
	d.compiler.DefaultDraft(jsonschema.Draft4)
	for name, partial := range map[string]bool{"request.json": false, "answer.json": true} {
		document, _ := jsonschema.UnmarshalJSON(bytes.NewReader(text))
		tighten(document, partial)
		if err := d.compiler.AddResource(name, document); err != nil {
			t.Fatal(err)
		}
	}
	checked := func(t *testing.T) githubSite {
		s := newGitHub(t)
		t.Cleanup(func() {
			for _, call := range s.Calls() {
				if err := d.check(call); err != nil {
					t.Errorf("%s %s: %v", call.Method, call.URL, err)
				}
			}
		})
		return s
	}
	conform(t, func(t *testing.T) site { return checked(t) })
	githubQuirks(t, checked)
}

// tighten turns OpenAPI's nullable into JSON Schema and forbids unknown fields. With partial, fields
// may be missing: the test server sends only those that Zoe reads.
func tighten(node any, partial bool) {
	switch node := node.(type) {
	case []any:
		for _, child := range node {
			tighten(child, partial)
		}
	case map[string]any:
		if kind, ok := node["type"].(string); ok && node["nullable"] == true {
			node["type"] = []any{kind, "null"}
			if enum, ok := node["enum"].([]any); ok && !slices.Contains(enum, nil) {
				node["enum"] = append(enum, nil)
			}
		}
		if _, ok := node["properties"].(map[string]any); ok && node["type"] != nil && node["additionalProperties"] == nil {
			node["additionalProperties"] = false
		}
		if _, ok := node["required"].([]any); ok && partial {
			delete(node, "required")
		}
		for _, child := range node {
			tighten(child, partial)
		}
	}
}

func (d *spec) check(call githubtest.Call) error {
	if slices.Contains(notInSpec, call.Route) {
		return nil
	}
	method := strings.ToLower(call.Method)
	for path, operations := range d.Paths {
		pattern := strings.Replace(path, "refs/{ref}", "refs/.+", 1)
		pattern = regexp.MustCompile(`\{\w+\}`).ReplaceAllString(pattern, "[^/]+")
		operation, ok := operations[method]
		if !ok || !regexp.MustCompile("^/api/v3"+pattern+"$").MatchString(call.URL.EscapedPath()) {
			continue
		}
		for name := range call.URL.Query() {
			if !slices.ContainsFunc(operation.Parameters, func(p parameter) bool {
				if p.Ref != "" {
					p = d.Components.Parameters[filepath.Base(p.Ref)]
				}
				return p.In == "query" && p.Name == name
			}) {
				return fmt.Errorf("unknown parameter %s", name)
			}
		}
		at := "#/paths/" + strings.ReplaceAll(path, "/", "~1") + "/" + method
		if err := d.validate("request.json"+at+"/requestBody", call.Body); err != nil {
			return err
		}
		// Rules are the test's own text, and errors such as 401 are described for few calls.
		if call.Status/100 != 2 || strings.Contains(path, "/rules/") {
			return nil
		}
		if _, ok := operation.Responses[strconv.Itoa(call.Status)]; !ok {
			return fmt.Errorf("undescribed status %d", call.Status)
		}
		return d.validate(fmt.Sprint("answer.json", at, "/responses/", call.Status), call.Answer)
	}
	return errors.New("no such call")
}

func (d *spec) validate(at string, body []byte) error {
	if len(body) == 0 {
		return nil
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	schema, err := d.compiler.Compile(at + "/content/application~1json/schema")
	if err != nil {
		return err
	}
	value, err := jsonschema.UnmarshalJSON(bytes.NewReader(body))
	if err != nil {
		return err
	}
	return schema.Validate(value)
}
