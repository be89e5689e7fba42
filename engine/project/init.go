package project

import (
	"bytes"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"zoe/internal/prose"
)

// Config writes a .zoe/config.yaml that states what p holds, whether detected or taken from ralphy.
func (p *Project) Config() []byte {
	var out bytes.Buffer
	out.WriteString("# Zoe reads this file from the commit that a build starts on.\n")
	section := func(key, comment, example string, values []string) {
		fmt.Fprintf(&out, "\n# %s\n", comment)
		if len(values) == 0 {
			fmt.Fprintf(&out, "%s:\n  # - %s\n", key, example)
			return
		}
		fmt.Fprintf(&out, "%s:\n", key)
		for _, value := range values {
			fmt.Fprintf(&out, "  - %s\n", quote(value))
		}
	}
	var setup []string
	if p.Setup != "" {
		setup = []string{p.Setup}
	}
	section("setup", "Prepares a fresh checkout. With no entry, Zoe uses the usual command, if any.", "npm ci", setup)
	section("checks", "Must pass before a task is ticked, unless the task file lists its own.", "make test", p.Checks)
	section("rules", "Given to every agent. `zoe rule add TEXT` adds one.", "Write a test for each fix", p.Rules)
	section("never_touch", "Paths that a task may change only if it names them.", `"migrations/**"`, p.NeverTouch)
	return out.Bytes()
}

// quote writes text as a YAML value on one line.
func quote(text string) string {
	node := yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: text}
	if strings.ContainsAny(text, "\n\u0085\u2028\u2029") {
		node.Style = yaml.DoubleQuotedStyle
	}
	out, _ := yaml.Marshal(&node) // a string always encodes
	return strings.TrimSpace(string(out))
}

// AddRule returns .zoe/config.yaml with one more rule, or unchanged if it has that rule.
// It inserts a line where it can, since encoding the file again would lose its blank lines.
func AddRule(src []byte, rule string) ([]byte, error) {
	if rule = prose.Line(strings.ToValidUTF8(rule, "")); rule == "" {
		return nil, errors.New("the rule is empty; give its text")
	}
	want, err := parseConfig(plainText(src))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", ConfigPath, err)
	}
	if slices.Contains(want.Rules, rule) {
		return src, nil
	}
	want.Rules = append(want.Rules, rule)
	var doc yaml.Node
	if err := yaml.Unmarshal(src, &doc); err != nil {
		return nil, fmt.Errorf("%s: %w", ConfigPath, err)
	}
	for _, edit := range []func([]byte, *yaml.Node, texts) []byte{insertRule, encodeRules} {
		out := edit(src, &doc, want.Rules)
		if got, err := parseConfig(plainText(out)); err == nil && reflect.DeepEqual(got, want) {
			return out, nil
		}
	}
	return nil, fmt.Errorf(`%s: the rule cannot be added without changing the rest; add it under "rules:" by hand`, ConfigPath)
}

// findRules returns the top-level keys and values, and the index of the key "rules" or -1.
func findRules(doc *yaml.Node) (fields []*yaml.Node, at int) {
	if len(doc.Content) > 0 {
		fields = doc.Content[0].Content
	}
	for i := 0; i < len(fields); i += 2 {
		if fields[i].Value == "rules" {
			return fields, i
		}
	}
	return fields, -1
}

// insertRule adds the last of rules as a line, which suits a list written one item a line.
func insertRule(src []byte, doc *yaml.Node, rules texts) []byte {
	newline := "\n"
	if bytes.Contains(src, []byte("\r\n")) {
		newline = "\r\n"
	}
	lines := slices.Collect(strings.Lines(string(src)))
	if last := len(lines) - 1; last >= 0 && !strings.HasSuffix(lines[last], "\n") {
		lines[last] += newline
	}
	indent, end := "  ", len(lines)
	if fields, at := findRules(doc); at < 0 {
		lines, end = append(lines, "rules:"+newline), end+1
	} else {
		if list := fields[at+1]; len(list.Content) > 0 {
			indent = strings.Repeat(" ", list.Column-1)
		}
		if at+2 < len(fields) {
			end = min(end, fields[at+2].Line-1)
		}
		for end > fields[at].Line && (strings.TrimSpace(lines[end-1]) == "" || strings.TrimSpace(lines[end-1])[0] == '#') {
			end--
		}
	}
	return []byte(strings.Join(slices.Insert(lines, end, indent+"- "+quote(rules[len(rules)-1])+newline), ""))
}

// encodeRules writes the whole file again, comments included, for a list such as "rules: [a, b]".
func encodeRules(_ []byte, doc *yaml.Node, rules texts) []byte {
	fields, at := findRules(doc)
	if at < 0 {
		return nil
	}
	key, old := fields[at], fields[at+1]
	list := &yaml.Node{Kind: yaml.SequenceNode, HeadComment: old.HeadComment, FootComment: old.FootComment, Content: old.Content}
	key.LineComment += old.LineComment
	for _, rule := range rules[min(len(old.Content), len(rules)-1):] {
		list.Content = append(list.Content, &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: rule})
	}
	fields[at+1] = list
	var out bytes.Buffer
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	if err := errors.Join(encoder.Encode(doc), encoder.Close()); err != nil {
		return nil
	}
	return out.Bytes()
}
