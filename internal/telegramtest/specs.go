package telegramtest

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// undescribed is the one call of Zoe's that the cut-down description leaves out.
const undescribed = "getFile"

type field struct {
	Name     string
	Types    []string
	Required bool
}

type description struct {
	Methods, Types map[string]struct{ Fields []field }
}

// CheckSpecs implements chattest.Server, with the description generated from Telegram's reference.
func (s *Server) CheckSpecs(t testing.TB, dir string) {
	t.Helper()
	var d description
	source, err := os.ReadFile(filepath.Join(dir, "telegram-bot-api.json"))
	if err == nil {
		err = json.Unmarshal(source, &d)
	}
	if err != nil {
		t.Fatalf("reading Telegram's API description: %v", err)
	}
	for _, r := range s.Requests() {
		method, known := d.Methods[r.Method]
		if !known {
			if r.Method != undescribed {
				t.Errorf("%s: no such method", r.Method)
			}
			continue
		}
		// In a form, a string travels bare and anything else as JSON.
		params := object{}
		for name := range r.Params {
			var value any = r.Params.Get(name)
			if !slices.ContainsFunc(method.Fields, func(f field) bool { return f.Name == name && slices.Contains(f.Types, "String") }) {
				_ = json.Unmarshal([]byte(r.Params.Get(name)), &value) // It stays a string, which is refused below.
			}
			params[name] = value
		}
		if err := d.checkFields(method.Fields, params); err != nil {
			t.Errorf("%s: %v", r.Method, err)
		}
	}
}

func (d description) checkFields(fields []field, values object) error {
	for name := range values {
		if !slices.ContainsFunc(fields, func(f field) bool { return f.Name == name }) {
			return fmt.Errorf("unknown field %s", name)
		}
	}
	for _, f := range fields {
		value, present := values[f.Name]
		if !present && f.Required {
			return fmt.Errorf("missing field %s", f.Name)
		}
		if present && !slices.ContainsFunc(f.Types, func(kind string) bool { return d.check(kind, value) == nil }) {
			return fmt.Errorf("%s is not %s: %w", f.Name, strings.Join(f.Types, " or "), d.check(f.Types[0], value))
		}
	}
	return nil
}

func (d description) check(kind string, value any) error {
	fits := false
	switch v := value.(type) {
	case string:
		fits = kind == "String"
	case bool:
		fits = kind == "Boolean"
	case float64:
		fits = kind == "Float" || kind == "Integer" && v == float64(int64(v))
	case object:
		if described, known := d.Types[kind]; known {
			return d.checkFields(described.Fields, v)
		}
	case []any:
		if element, ok := strings.CutPrefix(kind, "Array of "); ok {
			var errs []error
			for _, item := range v {
				errs = append(errs, d.check(element, item))
			}
			return errors.Join(errs...)
		}
	}
	if !fits {
		return fmt.Errorf("%v is no %s", value, kind)
	}
	return nil
}
