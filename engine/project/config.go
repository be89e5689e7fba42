package project

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"go.yaml.in/yaml/v3"

	"zoe/engine/internal/yamldoc"
	"zoe/internal/prose"
)

// config is .zoe/config.yaml. A nil Setup or Checks leaves them to detection.
type config struct {
	Setup      *texts `yaml:"setup"`
	Checks     *texts `yaml:"checks"`
	Rules      texts  `yaml:"rules"`
	NeverTouch texts  `yaml:"never_touch"`
}

var configKeys = []string{"setup", "checks", "rules", "never_touch"}

// ralphyConfig is the part of .ralphy/config.yaml that Zoe uses.
type ralphyConfig struct {
	Project    struct{ Language, Framework, Description texts }
	Commands   struct{ Test, Lint, Build texts }
	Rules      texts
	Boundaries struct {
		NeverTouch texts `yaml:"never_touch"`
	}
}

// texts is one text or a list of them.
type texts []string

func (t *texts) UnmarshalYAML(n *yaml.Node) error {
	items := []*yaml.Node{n}
	if n.Kind == yaml.SequenceNode {
		items = n.Content
	}
	for _, item := range items {
		if item.Kind == yaml.AliasNode {
			item = item.Alias
		}
		text := item.Value
		switch {
		case item.Tag == "!!null":
			continue
		case item != n && isSentenceWithColon(item):
			text = item.Content[0].Value + ": " + item.Content[1].Value
		case item.Kind != yaml.ScalarNode:
			return fmt.Errorf("line %d: expected text or a list of texts; put quotes around text that starts with a symbol", item.Line)
		}
		if text = strings.TrimSpace(text); text != "" {
			*t = append(*t, text)
		}
	}
	return nil
}

// isSentenceWithColon recognises "- Use one style: tabs", which YAML takes for a mapping.
// A one-word key is more likely a label, as in "- test: npm test".
func isSentenceWithColon(n *yaml.Node) bool {
	return n.Kind == yaml.MappingNode && len(n.Content) == 2 && n.Content[1].Kind == yaml.ScalarNode &&
		n.Style&yaml.FlowStyle == 0 && strings.Contains(n.Content[0].Value, " ")
}

func (p *Project) loadConfig(fsys fs.FS) error {
	name, parse := ConfigPath, parseConfig
	if !has(fsys, name) {
		if has(fsys, ".zoe/config.yml") {
			return errors.New(".zoe/config.yml is not read; rename it to " + ConfigPath)
		}
		name, parse = ralphyConfigPath, parseRalphyConfig
	}
	text, _, err := readText(fsys, name)
	if err != nil {
		return err
	}
	c, err := parse(text)
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	for _, glob := range c.NeverTouch {
		if !doublestar.ValidatePattern(glob) {
			return fmt.Errorf("%s: never_touch has the broken pattern %q; close its bracket or brace", name, glob)
		}
	}
	p.Rules, p.NeverTouch = c.Rules, c.NeverTouch
	if c.Setup == nil || c.Checks == nil {
		p.Setup, p.Checks = detect(fsys)
	}
	if c.Setup != nil {
		p.Setup, p.setupConfigured = strings.Join(*c.Setup, " && "), true
	}
	if c.Checks != nil {
		p.Checks, p.Source = *c.Checks, name
	}
	return nil
}

// parseConfig refuses unknown keys: a misspelt never_touch would otherwise protect nothing.
func parseConfig(text string) (c config, err error) {
	root, err := decodeYAML(text, &c)
	if err != nil {
		return c, err
	}
	for i := 0; i < len(root.Content); i += 2 {
		if key := root.Content[i]; !slices.Contains(configKeys, key.Value) {
			return c, fmt.Errorf("line %d: unknown key %q; the keys are %s", key.Line, key.Value, strings.Join(configKeys, ", "))
		}
	}
	return c, nil
}

func parseRalphyConfig(text string) (config, error) {
	var r ralphyConfig
	if _, err := decodeYAML(text, &r); err != nil {
		return config{}, err
	}
	c := config{Rules: r.Rules, NeverTouch: r.Boundaries.NeverTouch}
	about := slices.Concat(r.Project.Language, r.Project.Framework, r.Project.Description)
	// ralphy writes "Unknown" for a language that it did not detect.
	if about = slices.DeleteFunc(about, func(text string) bool { return text == "Unknown" }); len(about) > 0 {
		c.Rules = append(c.Rules, "About this project: "+strings.Join(about, "; "))
	}
	if checks := slices.Concat(r.Commands.Test, r.Commands.Lint, r.Commands.Build); len(checks) > 0 {
		c.Checks = &checks
	}
	return c, nil
}

// decodeYAML fills target from a file's one mapping, and returns that mapping.
func decodeYAML[T config | ralphyConfig](text string, target *T) (*yaml.Node, error) {
	root, err := yamldoc.Decode([]byte(text))
	switch {
	case err != nil || root == nil:
		return &yaml.Node{}, err
	case root.Kind != yaml.MappingNode:
		return nil, fmt.Errorf(`line %d: expected keys, such as "rules:"`, root.Line)
	}
	if err := root.Decode(target); err != nil {
		return nil, errors.New(prose.Line(strings.TrimPrefix(err.Error(), "yaml: unmarshal errors:")))
	}
	return root, nil
}
