package discordtest

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"zoe/internal/chattest"
)

// undescribed is the one call of Zoe's that the cut-down description leaves out.
const undescribed = "GET /applications/@me"

var pathParameter = regexp.MustCompile(`\{[^}]+\}`)

type operation struct {
	Parameters  []struct{ Name string } `json:"parameters"`
	RequestBody json.RawMessage         `json:"requestBody"`
}

type description struct {
	Paths    map[string]map[string]json.RawMessage `json:"paths"`
	file     string
	compiler *jsonschema.Compiler
}

// CheckSpecs implements chattest.Server, with Discord's OpenAPI description.
func (s *Server) CheckSpecs(t testing.TB, dir string) {
	t.Helper()
	d := description{file: filepath.Join(dir, "discord-openapi.json"), compiler: jsonschema.NewCompiler()}
	source, err := os.ReadFile(d.file)
	if err == nil {
		err = json.Unmarshal(source, &d)
	}
	if err != nil {
		t.Fatalf("reading Discord's API description: %v", err)
	}
	for _, r := range s.Requests() {
		if err := d.check(r); err != nil && r.Method != undescribed {
			t.Errorf("%s: %v", r.Method, err)
		}
	}
}

func (d description) check(r chattest.Request) error {
	method, path, _ := strings.Cut(r.Method, " ")
	method = strings.ToLower(method)
	for template, operations := range d.Paths {
		if matched, _ := filepath.Match(pathParameter.ReplaceAllString(template, "*"), path); !matched || operations[method] == nil {
			continue
		}
		var op operation
		if err := json.Unmarshal(operations[method], &op); err != nil {
			return err
		}
		for name := range r.Params {
			if !slices.Contains(op.Parameters, struct{ Name string }{name}) {
				return fmt.Errorf("unknown query parameter %q", name)
			}
		}
		if op.RequestBody == nil && len(r.Body) == 0 {
			return nil
		}
		pointer := "#/paths/" + url.PathEscape(strings.ReplaceAll(template, "/", "~1")) + "/" + method + "/requestBody/content/application~1json/schema"
		schema, err := d.compiler.Compile(d.file + pointer)
		if err != nil {
			return err
		}
		body, err := jsonschema.UnmarshalJSON(bytes.NewReader(r.Body))
		if err != nil {
			return err
		}
		return schema.Validate(body)
	}
	return fmt.Errorf("no such operation in %s", filepath.Base(d.file))
}
