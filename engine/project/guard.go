package project

import (
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/bmatcuk/doublestar/v4"

	"zoe/work"
)

const (
	// maxFindings keeps a verdict fit for a message and a prompt.
	maxFindings = 20
	// maxUnwanted is how many files of a dependency directory are read in case a person allows it.
	maxUnwanted = 500
)

var (
	dependencyDirs = []string{"node_modules", "bower_components", ".venv", "venv", "site-packages", ".tox", "vendor"}
	workflows      = []string{
		".github/workflows", ".github/actions", ".gitea/workflows", ".forgejo/workflows", "/.gitlab-ci.yml", "/.circleci",
		"/.buildkite", "/.woodpecker", "/.woodpecker.y*ml", "/.drone.yml", "/.travis.yml", "/Jenkinsfile",
		"/azure-pipelines.yml", "/bitbucket-pipelines.yml",
	}
	settings     = []string{ConfigPath, promptsDir, ralphyConfigPath}
	buildScripts = []string{
		"{package.json,Makefile,makefile,GNUmakefile,justfile,Cargo.toml,pyproject.toml,pytest.ini,tox.ini,setup.cfg,conftest.py,.npmrc}",
		"{jest,vitest,playwright,eslint}.config.*", "{.eslintrc,.mocharc,.golangci}*", "tsconfig*.json", "*.mk",
	}
)

// Attempt is the change that an agent left, and the terms it worked under.
type Attempt struct {
	Task               work.Task
	Checks, NeverTouch []string
	Changes            []Change
	// Before and After are the trees on either side of the change. After must be safe for concurrent use.
	Before, After fs.FS
	// HasSecret may be nil.
	HasSecret func([]byte) bool
	// LFS says that files go through Git LFS where .gitattributes asks for it.
	LFS bool
}

// Change is one changed path.
type Change struct {
	Path string
	// Status is A, M, D or T. A rename is a D and an A.
	Status    byte
	Submodule bool
	// Filter is the program that .gitattributes names for it, if any.
	Filter string
}

// Verdict says whether an attempt may land. Each reason is a clause that starts with a verb.
type Verdict struct {
	// Refusals stop it unless a person allows them.
	Refusals []string
	// Faults stop it in any case.
	Faults []string
	// Sensitive lists the existing tests and build scripts that it changed, for a reviewer.
	Sensitive []string
}

type inspection struct {
	Attempt
	Verdict
	// approved is the text in which a task may name a path. Evidence is not approved by anyone.
	approved string
	status   map[string]byte
}

// Inspect applies the guards. It reads each added or changed file once from After, and reads
// Before only for tests, build scripts and files that look wrong.
func Inspect(a Attempt) Verdict {
	in := &inspection{
		Attempt:  a,
		approved: strings.Join(append([]string{a.Task.Title, a.Task.Detail}, a.Task.Checks...), "\n"),
		status:   make(map[string]byte, len(a.Changes)),
	}
	for _, c := range a.Changes {
		in.status[c.Path] = c.Status
		in.guardPath(c)
	}
	kept := in.guardDependencies()
	in.guardTests(kept, in.guardContents(kept))
	in.guardChecks()
	slices.Sort(in.Sensitive)
	return Verdict{Refusals: bounded(in.Refusals), Faults: bounded(in.Faults), Sensitive: slices.Compact(in.Sensitive)}
}

func bounded(list []string) []string {
	if len(list) <= maxFindings {
		return list
	}
	return append(list[:maxFindings], fmt.Sprintf("has %d more findings besides", len(list)-maxFindings))
}

// refuse records a refusal, unless the task names the path.
func (in *inspection) refuse(name, format string, args ...any) {
	if reason := fmt.Sprintf(format, args...); !names(in.approved, name) && !slices.Contains(in.Refusals[max(len(in.Refusals)-maxFindings, 0):], reason) {
		in.Refusals = append(in.Refusals, reason)
	}
}

// names reports whether text holds the whole path, and not as part of a longer one.
func names(text, name string) bool {
	inPath := func(r rune) bool {
		return r < utf8.RuneSelf && (unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune("/._-", r))
	}
	for from := 0; ; from++ {
		at := strings.Index(text[from:], name)
		if at < 0 {
			return false
		}
		from += at
		before, _ := utf8.DecodeLastRuneInString(strings.TrimSuffix(text[:from], "./"))
		after, _ := utf8.DecodeRuneInString(strings.TrimPrefix(text[from+len(name):], "."))
		if !inPath(before) && !inPath(after) {
			return true
		}
	}
}

// matches applies a pattern as .gitignore would: without a slash it matches at any depth, and a
// directory covers all that is under it.
func matches(pattern, name string) bool {
	pattern = strings.TrimSuffix(strings.ReplaceAll(pattern, `\`, "/"), "/")
	if !strings.Contains(pattern, "/") {
		pattern = "**/" + pattern
	}
	return doublestar.MatchUnvalidated(strings.TrimPrefix(strings.TrimPrefix(pattern, "./"), "/")+"/**", name+"/x")
}

func firstMatch(patterns []string, name string) string {
	if at := slices.IndexFunc(patterns, func(pattern string) bool { return matches(pattern, name) }); at >= 0 {
		return patterns[at]
	}
	return ""
}

func (in *inspection) guardPath(c Change) {
	verb := "changes"
	switch c.Status {
	case 'A':
		verb = "adds"
	case 'D':
		verb = "deletes"
	}
	switch pattern := firstMatch(in.NeverTouch, c.Path); {
	case pattern != "":
		in.refuse(c.Path, "%s %s, which never_touch protects (%s)", verb, c.Path, pattern)
	case firstMatch(workflows, c.Path) != "":
		in.refuse(c.Path, "%s the CI workflow %s", verb, c.Path)
	case firstMatch(settings, c.Path) != "":
		in.refuse(c.Path, "%s %s, which sets the rules and checks of later builds", verb, c.Path)
	case c.Submodule && c.Status != 'M' && c.Status != 'D':
		in.refuse(c.Path, "adds %s as a nested git repository, whose files would be left out; remove its .git", c.Path)
	case c.Status == 'A' && isKeyFile(c.Path):
		in.refuse(c.Path, "adds the key file %s", c.Path)
	}
	// Naming the path does not excuse these: the task's author expects the filter to run.
	switch {
	case c.Status == 'D':
	case c.Filter == "lfs" && !in.LFS:
		in.Refusals = append(in.Refusals, fmt.Sprintf("%s %s outside Git LFS, which is not installed here or is not used by the base", verb, c.Path))
	case strings.Contains(c.Filter, "crypt"):
		in.Refusals = append(in.Refusals, fmt.Sprintf("%s %s unencrypted, since Zoe does not run the filter %s", verb, c.Path, c.Filter))
	}
	if c.Status != 'A' && (isTest(c.Path) || firstMatch(buildScripts, c.Path) != "" || firstMatch(workflows, c.Path) != "") {
		in.Sensitive = append(in.Sensitive, c.Path)
	}
}

func isKeyFile(name string) bool {
	base := path.Base(name)
	return slices.Contains([]string{".env", ".env.local", ".env.production", ".netrc", "id_rsa", "id_dsa", "id_ecdsa", "id_ed25519"}, base) ||
		slices.Contains([]string{".key", ".p12", ".pfx", ".jks", ".keystore", ".ppk"}, path.Ext(base)) ||
		path.Ext(base) == ".pem" && !strings.Contains(base, "cert") && !strings.Contains(base, "pub")
}

// guardDependencies refuses new dependency directories, and returns the changes still to be read.
func (in *inspection) guardDependencies() []Change {
	var dirs []string
	added := map[string]int{}
	for _, c := range in.Changes {
		if dir := dependencyDir(c); dir != "" {
			if added[dir]++; added[dir] == 1 {
				dirs = append(dirs, dir)
			}
		}
	}
	unread := map[string]bool{}
	for _, dir := range dirs {
		// "vendor" without its slash is an ordinary word.
		if names(in.approved, dir+"/") || dir != "vendor" && names(in.approved, dir) || in.namesFileIn(dir) || has(in.Before, dir) {
			continue
		}
		reason := fmt.Sprintf("adds the dependency directory %s/; list it in .gitignore", dir)
		if unread[dir] = added[dir] > maxUnwanted; unread[dir] {
			in.Faults = append(in.Faults, reason)
		} else {
			in.Refusals = append(in.Refusals, reason)
		}
	}
	return slices.DeleteFunc(slices.Clone(in.Changes), func(c Change) bool { return unread[dependencyDir(c)] })
}

func (in *inspection) namesFileIn(dir string) bool {
	return strings.Contains(in.approved, dir+"/") && !slices.ContainsFunc(in.Changes, func(c Change) bool {
		return dependencyDir(c) == dir && !names(in.approved, c.Path)
	})
}

func dependencyDir(c Change) string {
	dir := enclosing(c.Path, dependencyDirs)
	// Below the root, "vendor" is as likely to be a shop's own code.
	if c.Status != 'A' || strings.HasSuffix(dir, "/vendor") && !inDir(c.Path, "node_modules") {
		return ""
	}
	return dir
}
