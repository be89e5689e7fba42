package project

import (
	"io/fs"
	"path"
	"slices"
	"strings"

	"zoe/internal/prose"
)

// makefileNames are in the order in which make looks for them.
var makefileNames = []string{"GNUmakefile", "makefile", "Makefile"}

// makefile is as much of a Makefile as can be read without running make.
type makefile struct {
	// name is empty if there is no Makefile.
	name  string
	first string
	rules map[string]*makeRule
	// variables holds every assignment to each name.
	variables map[string]string
	// open is set when includes or patterns may give targets that are not in rules.
	open bool
}

type makeRule struct {
	needs, recipe []string
}

func readMakefile(fsys fs.FS, dir string, names ...string) makefile {
	if len(names) == 0 {
		names = makefileNames
	}
	for _, name := range names {
		if text, found, _ := readText(fsys, path.Join(dir, name)); found {
			return parseMakefile(path.Join(dir, name), text)
		}
	}
	return makefile{}
}

func parseMakefile(name, text string) makefile {
	m := makefile{name: name, rules: map[string]*makeRule{}, variables: map[string]string{}}
	var current []*makeRule
	for line := range strings.SplitSeq(strings.ReplaceAll(text, "\\\n", " "), "\n") {
		words := strings.Fields(line)
		if len(words) == 0 || words[0][0] == '#' {
			continue
		}
		if line[0] == '\t' {
			for _, r := range current {
				r.recipe = append(r.recipe, strings.Join(words, " "))
			}
			continue
		}
		line, _, _ = strings.Cut(line, "#")
		at := strings.IndexAny(line, ":=")
		switch {
		case strings.HasSuffix(words[0], "include"):
			m.open = true
		case at < 0:
		case strings.HasPrefix(strings.TrimLeft(line[at:], ":"), "="):
			if left := strings.Fields(strings.TrimRight(line[:at], "+?!")); len(left) > 0 {
				m.variables[left[len(left)-1]] += strings.TrimSpace(strings.TrimLeft(line[at:], ":=")) + "\n"
			}
			current = nil
		default:
			current = m.addRule(strings.Fields(line[:at]), strings.TrimLeft(line[at:], ":"))
		}
	}
	return m
}

func (m *makefile) addRule(targets []string, rest string) []*makeRule {
	needs, recipe, inline := strings.Cut(rest, ";")
	var rules []*makeRule
	for _, target := range targets {
		m.open = m.open || target == "%" || target == ".DEFAULT" || target[0] == '$'
		if m.first == "" && target[0] != '.' {
			m.first = target
		}
		if m.rules[target] == nil {
			m.rules[target] = &makeRule{}
		}
		r := m.rules[target]
		r.needs = append(r.needs, strings.Fields(needs)...)
		if inline {
			r.recipe = append(r.recipe, prose.Line(recipe))
		}
		rules = append(rules, r)
	}
	return rules
}

func (m *makefile) defaultGoal() string {
	if goals := strings.Fields(m.variables[".DEFAULT_GOAL"]); len(goals) > 0 {
		return goals[len(goals)-1]
	}
	return m.first
}

// isStep tells a step of a check, such as "lint", from a file that is built, whose rule changes
// with every new source file.
func (m *makefile) isStep(target string) bool {
	r, phony := m.rules[target], m.rules[".PHONY"]
	isFile := func(name string) bool { return strings.ContainsAny(name, "./$") }
	return r != nil && (phony != nil && slices.Contains(phony.needs, target) || !isFile(target) && !slices.ContainsFunc(r.needs, isFile))
}
