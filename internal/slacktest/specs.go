package slacktest

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

type methodSpec struct {
	Scope struct {
		Bot []string `json:"bot"`
	} `json:"scope"`
	Args struct {
		Required   []string                   `json:"required"`
		Properties map[string]json.RawMessage `json:"properties"`
	} `json:"args"`
}

// CheckSpecs implements chattest.Server: methods, argument names and scopes. Slack's reference does
// not describe blocks or events.
func (s *Server) CheckSpecs(t testing.TB, dir string) {
	t.Helper()
	var reference struct {
		Methods map[string]methodSpec `json:"methods"`
	}
	data, err := os.ReadFile(filepath.Join(dir, "slack-methods.json"))
	if err == nil {
		err = json.Unmarshal(data, &reference)
	}
	if err != nil {
		t.Fatalf("reading Slack's method reference: %v", err)
	}
	for _, r := range s.Requests() {
		spec, ok := reference.Methods[r.Method]
		if !ok && r.Method == "users.conversations" {
			continue // The copy of the reference leaves it out.
		}
		if !ok {
			t.Errorf("%s is not in Slack's reference", r.Method)
			continue
		}
		for _, name := range spec.Args.Required {
			if r.Params.Get(name) == "" {
				t.Errorf("%s lacks its argument %s", r.Method, name)
			}
		}
		for name := range r.Params {
			if spec.Args.Properties[name] == nil {
				t.Errorf("%s has no argument %s", r.Method, name)
			}
		}
		granted := func(scope string) bool { return strings.Contains(allScopes, scope) }
		if len(spec.Scope.Bot) > 0 && !slices.ContainsFunc(spec.Scope.Bot, granted) {
			t.Errorf("%s needs one of the scopes %v", r.Method, spec.Scope.Bot)
		}
	}
}
