// Package prompts words everything that Zoe asks of an agent, and reads the answers.
//
// A prompt is a series of templates. Those in templates/ hold instructions, and a repository may
// replace them. Those whose names start with an underscore carry the project's rules, the material
// and the form of the answer, which Zoe depends on, so they cannot be replaced.
package prompts

import (
	"embed"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"sync"
	"text/template"

	"zoe/internal/prose"
)

//go:embed all:templates
var files embed.FS

var builtIn = sync.OnceValues(func() (*template.Template, error) {
	entries, err := fs.ReadDir(files, "templates")
	if err != nil {
		return nil, fmt.Errorf("listing prompts: %w", err)
	}
	root := template.New("").Funcs(template.FuncMap{"fence": prose.Block, "bullets": bullets})
	for _, entry := range entries {
		text, err := fs.ReadFile(files, "templates/"+entry.Name())
		if err != nil {
			return nil, fmt.Errorf("reading prompt: %w", err)
		}
		if _, err := root.New(strings.TrimSuffix(entry.Name(), ".md")).Parse(string(text)); err != nil {
			return nil, fmt.Errorf("parsing prompt: %w", err)
		}
	}
	return root, nil
})

// Set is the prompts for one repository. It is safe for concurrent use.
type Set struct {
	builtIn   *template.Template
	overrides map[string]*template.Template
}

// New returns the built-in prompts with a repository's overrides, which are keyed by name.
func New(overrides map[string]string) (*Set, error) {
	root, err := builtIn()
	if err != nil {
		return nil, err
	}
	s := &Set{builtIn: root, overrides: map[string]*template.Template{}}
	for _, name := range slices.Sorted(maps.Keys(overrides)) {
		if strings.EqualFold(name, "README") {
			continue
		}
		if s.overrides[name], err = override(root, name, overrides[name]); err != nil {
			return nil, fmt.Errorf("reading .zoe/prompts/%s.md: %w", name, err)
		}
	}
	return s, nil
}

// override parses text in a copy of root, so that what it defines reaches no other template.
func override(root *template.Template, name, text string) (*template.Template, error) {
	if names := replaceable(root); !slices.Contains(names, name) {
		return nil, fmt.Errorf("no prompt has that name; rename it to one of %s", strings.Join(names, ", "))
	}
	own, err := root.Clone()
	if err != nil {
		return nil, err
	}
	if _, err := own.AddParseTree("default", root.Lookup(name).Tree); err != nil {
		return nil, err
	}
	return own.New(name + ".md").Parse(text)
}

func replaceable(root *template.Template) []string {
	var names []string
	for _, t := range root.Templates() {
		if t.Name() != "" && !strings.HasPrefix(t.Name(), "_") {
			names = append(names, t.Name())
		}
	}
	slices.Sort(names)
	return names
}

// render joins the project's rules and the named templates. Every prompt is made here, so data
// always has the fields Rules and AgentsMD.
func (s *Set) render(data any, names ...string) (string, error) {
	var sections []string
	for _, name := range slices.Concat([]string{"_project"}, names) {
		t, overridden := s.overrides[name]
		if !overridden {
			t = s.builtIn.Lookup(name)
		}
		if t == nil {
			return "", fmt.Errorf("no prompt is named %s", name)
		}
		var section strings.Builder
		if err := t.Execute(&section, data); err != nil {
			if overridden {
				return "", fmt.Errorf("filling in .zoe/prompts/%s.md: %w", name, err)
			}
			return "", fmt.Errorf("filling in the %s prompt: %w", name, err)
		}
		if text := strings.TrimSpace(section.String()); text != "" {
			sections = append(sections, text)
		}
	}
	return strings.Join(sections, "\n\n") + "\n", nil
}

// bullets writes a list, keeping an item of several lines inside its bullet.
func bullets(items []string) string {
	lines := make([]string, len(items))
	for i, item := range items {
		lines[i] = "- " + strings.ReplaceAll(strings.TrimSpace(item), "\n", "\n  ")
	}
	return strings.Join(lines, "\n")
}
