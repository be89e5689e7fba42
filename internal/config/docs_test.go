package config

import (
	"fmt"
	"os"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func readFromRoot(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile("../../" + path)
	must(t, err)
	return string(text)
}

func matches(pattern, text string) (found []string) {
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1) {
		found = append(found, match[1])
	}
	return found
}

func sameSet(t *testing.T, where string, want, got []string) {
	t.Helper()
	if diff := cmp.Diff(slices.Sorted(slices.Values(want)), slices.Sorted(slices.Values(got))); diff != "" {
		t.Errorf("%s is out of step with the code (-missing +unknown):\n%s", where, diff)
	}
}

func TestExampleListsEveryVariableAndChangesNothing(t *testing.T) {
	example := readFromRoot(t, ".env.example")
	sameSet(t, ".env.example", Variables(), matches(`(?m)^(\w+)=`, example))
	dir := settle(t, "", "")
	before := load(t)
	must(t, os.WriteFile(dir+"/.env", []byte(example), 0o600))
	if after := load(t); !reflect.DeepEqual(before, after) {
		t.Error("an unedited copy changes the settings")
	}
}

// leafKeys lists a type's keys as the manual spells them, such as "agents.NAME.model".
func leafKeys(t reflect.Type, key string) (keys []string) {
	switch {
	case t.Kind() == reflect.Struct:
		for field := range t.Fields() {
			if name := yamlName(field); name != "-" {
				keys = append(keys, leafKeys(field.Type, strings.TrimPrefix(key+"."+name, "."))...)
			}
		}
		return keys
	case t.Kind() == reflect.Map:
		return leafKeys(t.Elem(), key+".NAME")
	case t.Kind() == reflect.Slice && t.Elem().Kind() == reflect.Struct:
		return leafKeys(t.Elem(), key+"[]")
	}
	return []string{key}
}

func TestManualListsEverySettingWithItsDefault(t *testing.T) {
	manual := readFromRoot(t, "docs/configuration.md")
	sameSet(t, "the manual's list of variables", Variables(), matches("(?m)^\\| `([A-Z_]+)` ", manual))
	_, keys, _ := strings.Cut(manual, "## zoe.yaml")
	sameSet(t, "the manual's list of keys", leafKeys(reflect.TypeFor[yamlFile](), ""), matches("(?m)^\\| `([a-z].*?)` ", keys))

	// Each default that the manual gives is loaded over no defaults at all.
	documented := Default("")
	documented.Limits = Limits{}
	limits := "limits:\n"
	for _, row := range regexp.MustCompile("(?m)^\\| `limits\\.(\\w+)\\.?(\\w*)` \\| `(.*?)`").FindAllStringSubmatch(manual, -1) {
		if row[2] != "" {
			row[3] = fmt.Sprintf("{%s: %s}", row[2], row[3])
		}
		limits += fmt.Sprintf("  %s: %s\n", row[1], row[3])
	}
	must(t, documented.decodeYAML("docs/configuration.md", limits))
	if diff := cmp.Diff(Default("").Limits, documented.Limits); diff != "" {
		t.Errorf("defaults (-code +manual):\n%s", diff)
	}

	settle(t, "", matches("(?s)```yaml\n(.*?)```", manual)[0])
	if c := load(t); len(c.Repos) != 2 {
		t.Errorf("the manual's example gives the repositories %v", c.Repos)
	}
}
