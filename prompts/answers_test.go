package prompts_test

import (
	"bytes"
	"encoding/json"
	"reflect"
	"testing"

	"github.com/google/go-cmp/cmp"

	"zoe/prompts"
)

// strictSchema has only the keywords that Codex's strict mode is known to take.
type strictSchema struct {
	Type, Description    string
	Enum, Required       []string
	AdditionalProperties *bool
	Properties           map[string]strictSchema
	Items                *strictSchema
}

func TestSchemasAreStrictAndMatchTheirTypes(t *testing.T) {
	t.Parallel()
	for answer, source := range map[reflect.Type][]byte{
		reflect.TypeFor[prompts.Interview]():    prompts.InterviewSchema,
		reflect.TypeFor[prompts.FollowUps]():    prompts.FollowUpSchema,
		reflect.TypeFor[prompts.Plan]():         prompts.PlanSchema,
		reflect.TypeFor[prompts.PRD]():          prompts.PRDSchema,
		reflect.TypeFor[prompts.Consultation](): prompts.ConsultSchema,
		reflect.TypeFor[prompts.Parts]():        prompts.SplitSchema,
	} {
		decoder := json.NewDecoder(bytes.NewReader(source))
		decoder.DisallowUnknownFields()
		var schema strictSchema
		if err := decoder.Decode(&schema); err != nil {
			t.Fatalf("%s: %v", answer, err)
		}
		checkSchema(t, schema, answer)
	}
}

func checkSchema(t *testing.T, schema strictSchema, of reflect.Type) {
	t.Helper()
	types := map[reflect.Kind]string{
		reflect.Struct: "object", reflect.Slice: "array", reflect.String: "string", reflect.Int: "integer", reflect.Bool: "boolean",
	}
	if schema.Type != types[of.Kind()] {
		t.Fatalf("%s has the schema type %q", of, schema.Type)
	}
	if of.Kind() == reflect.Slice {
		checkSchema(t, *schema.Items, of.Elem())
	}
	if of.Kind() != reflect.Struct {
		return
	}
	var names []string
	for field := range of.Fields() {
		names = append(names, field.Tag.Get("json"))
		checkSchema(t, schema.Properties[field.Tag.Get("json")], field.Type)
	}
	if diff := cmp.Diff(names, schema.Required); diff != "" || len(schema.Properties) != len(names) {
		t.Errorf("%s does not require exactly its properties: %s", of, diff)
	}
	if schema.AdditionalProperties == nil || *schema.AdditionalProperties {
		t.Errorf("%s allows further properties", of)
	}
}
