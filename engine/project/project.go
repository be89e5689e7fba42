// Package project reads what a repository says about itself (rules, checks, memory) and judges
// whether an attempt's changes respect it. Files come from an fs.FS of a commit, never a workspace.
package project

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"

	"zoe/engine/prd"
	"zoe/internal/clip"
)

// The files that a repository may have.
const (
	ConfigPath   = ".zoe/config.yaml"
	MemoryDir    = ".zoe/memory"
	ProgressPath = ".ralphy/progress.txt"

	promptsDir       = ".zoe/prompts"
	ralphyConfigPath = ".ralphy/config.yaml"
)

const (
	maxFileBytes = 2 << 20
	// maxAgentsMD bounds what every prompt repeats.
	maxAgentsMD = 32 << 10
)

// Project is a repository's settings and memory.
type Project struct {
	Rules      []string
	AgentsMD   string
	NeverTouch []string
	// Setup and Checks are as configured, or else as detected.
	Setup  string
	Checks []string
	// Source is the file that gave Checks, and empty if they were detected.
	Source string
	// Guidance is what a person put at the top of ralphy's progress file.
	Guidance string
	// Lessons are oldest first.
	Lessons []string
	// Prompts holds .zoe/prompts/NAME.md by NAME.
	Prompts map[string]string

	setupConfigured bool
	// failed maps the titles that ralphy only ever logged as failures to their line.
	failed map[string]int
}

// Load reads a repository's files, all of which are optional.
func Load(fsys fs.FS) (*Project, error) {
	p := &Project{}
	for _, load := range []func(fs.FS) error{p.loadConfig, p.loadAgentsMD, p.loadProgress, p.loadMemory, p.loadPrompts} {
		if err := load(fsys); err != nil {
			return nil, err
		}
	}
	return p, nil
}

// ChecksFor returns the task file's own checks, or else the repository's.
func (p *Project) ChecksFor(f *prd.File) []string {
	if len(f.Verify) > 0 {
		return f.Verify
	}
	return p.Checks
}

// SetupFor returns the set-up command for a build of f. A project that npm checks may have no
// dependencies yet, or no package.json, and still needs them installed once a task adds some.
func (p *Project) SetupFor(f *prd.File) string {
	usesNpm := func(check string) bool {
		calls, _ := splitScript(".", check)
		return slices.ContainsFunc(calls, func(c call) bool { return c.dir == "." && (c.words[0] == "npm" || c.words[0] == "npx") })
	}
	if p.Setup == "" && !p.setupConfigured && slices.ContainsFunc(p.ChecksFor(f), usesNpm) {
		return "if grep -qsi dependencies package.json; then " + npmInstall + "; fi"
	}
	return p.Setup
}

func (p *Project) loadAgentsMD(fsys fs.FS) error {
	text, _, err := readText(fsys, "AGENTS.md")
	if p.AgentsMD = strings.TrimSpace(text); len(p.AgentsMD) > maxAgentsMD {
		p.AgentsMD = clip.Head(p.AgentsMD, maxAgentsMD) + "\n\n(Cut short. Read AGENTS.md for the rest.)"
	}
	return err
}

func (p *Project) loadPrompts(fsys fs.FS) error {
	names, err := markdownFiles(fsys, promptsDir)
	for _, name := range names {
		text, _, err := readText(fsys, name)
		if err != nil {
			return err
		}
		if p.Prompts == nil {
			p.Prompts = map[string]string{}
		}
		p.Prompts[strings.TrimSuffix(path.Base(name), ".md")] = text
	}
	return err
}

// markdownFiles lists a directory that may not exist.
func markdownFiles(fsys fs.FS, dir string) ([]string, error) {
	entries, err := fs.ReadDir(fsys, dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("listing %s: %w", dir, err)
	}
	var names []string
	for _, entry := range entries {
		if !entry.IsDir() && path.Ext(entry.Name()) == ".md" {
			names = append(names, path.Join(dir, entry.Name()))
		}
	}
	return names, nil
}

// readText reads the first maxFileBytes of a file that may not exist, with plain line ends.
func readText(fsys fs.FS, name string) (text string, found bool, err error) {
	// Opening a pipe that an agent left behind would never return.
	info, err := fs.Stat(fsys, name)
	if err == nil && !info.Mode().IsRegular() {
		return "", false, nil
	}
	f, err := fsys.Open(name)
	if errors.Is(err, fs.ErrNotExist) {
		return "", false, nil
	}
	if err != nil {
		return "", false, fmt.Errorf("reading %s: %w", name, err)
	}
	defer f.Close()
	data, err := io.ReadAll(io.LimitReader(f, maxFileBytes))
	if err != nil {
		return "", false, fmt.Errorf("reading %s: %w", name, err)
	}
	return plainText(data), true, nil
}

func plainText(data []byte) string {
	return strings.ReplaceAll(strings.TrimPrefix(string(data), "\ufeff"), "\r\n", "\n")
}

// textOf is for files that only inform a guess, where an unreadable one counts as absent.
func textOf(fsys fs.FS, name string) string {
	text, _, _ := readText(fsys, name)
	return text
}

func has(fsys fs.FS, names ...string) bool {
	for _, name := range names {
		if _, err := fs.Stat(fsys, name); err == nil {
			return true
		}
	}
	return false
}
