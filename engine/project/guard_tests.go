package project

import (
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"
)

var (
	testName = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^tests?[._-]|[._-](?:tests?|spec)\.\w+$|[a-z\d]Tests?\.\w+$|\.bats$`)
	})
	// testCase captures a test's name in Go, Python, JavaScript, Ruby, Rust, Java and Bats.
	testCase = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?m)^func ((?:Test|Fuzz)\w*)|^[ \t]*(?:async )?def (test\w*)|` +
			`^[ \t]*(?:await )?@?(?:it|test)(?:\.only|\.concurrent)?[( ]\s*["'` + "`" + `](.*?)["'` + "`" + `]|` +
			`^[ \t]*(?:#\[(?:\w+::)?test\]|@Test\b)[^(]*?(\w+)\(`)
	})
	sourceExts = strings.Fields(".go .js .jsx .mjs .cjs .ts .tsx .mts .cts .py .rb .rs .java .kt .scala .cs .php .c .cc .cpp .swift .ex .exs .dart .lua .pl .sh .bash .bats")
)

// isTest tells tests from their fixtures and snapshots.
func isTest(name string) bool {
	base := path.Base(name)
	if !slices.Contains(sourceExts, path.Ext(base)) || base == "__init__.py" || inDir(name, "testdata", "fixtures", "__fixtures__") || inDir(name, dependencyDirs...) {
		return false
	}
	// Go runs only files with this ending, wherever they are.
	if path.Ext(base) == ".go" {
		return strings.HasSuffix(base, "_test.go")
	}
	return testName().MatchString(base) || inDir(name, "test", "tests", "__tests__", "spec", "e2e")
}

func testCases(text string) []string {
	var cases []string
	for _, m := range testCase().FindAllStringSubmatch(text, -1) {
		cases = append(cases, strings.Join(m[1:], ""))
	}
	return cases
}

func statements(text string) []string {
	var lines []string
	for line := range strings.Lines(text) {
		if line = strings.TrimSpace(line); len(line) > len("});") {
			lines = append(lines, line)
		}
	}
	return lines
}

// pool counts things that a change added and that nothing has been matched with yet.
type pool map[string]int

func (p pool) add(items []string) {
	for _, item := range items {
		p[item]++
	}
}

// take removes the items that the pool has, and returns the others.
func (p pool) take(items []string) (missing []string) {
	for _, item := range items {
		if p[item] > 0 {
			p[item]--
		} else {
			missing = append(missing, item)
		}
	}
	return missing
}

// guardTests refuses the loss of a test. One that moved to another test file is not lost, and nor
// is one that was renamed within its file.
func (in *inspection) guardTests(changes []Change, now map[string]string) {
	type loss struct {
		Change
		text string
		// gone are the cases that left the file, and gained is how many came into it.
		gone   []string
		gained int
	}
	var losses []loss
	cases, lines := pool{}, pool{}
	for _, c := range changes {
		if !isTest(c.Path) {
			continue
		}
		var old string
		if c.Status != 'A' {
			old = textOf(in.Before, c.Path)
		}
		had := pool{}
		had.add(testCases(old))
		gained := had.take(testCases(now[c.Path]))
		cases.add(gained)
		lines.add(statements(now[c.Path]))
		gone := slices.DeleteFunc(testCases(old), func(name string) bool { return len(had.take([]string{name})) > 0 })
		if len(gone) > len(gained) || len(statements(old)) > 0 && len(statements(now[c.Path])) == 0 || c.Status == 'D' {
			losses = append(losses, loss{c, old, gone, len(gained)})
		}
	}
	for _, l := range losses {
		missing := cases.take(l.gone)
		old := statements(l.text)
		// A file without named cases has moved if most of its lines have.
		lost := len(missing) > l.gained || len(l.gone) == 0 && 2*len(lines.take(old)) > len(old)
		switch {
		case lost && l.Status == 'D':
			in.refuse(l.Path, "deletes the test %s", l.Path)
		case lost && len(missing) > 0:
			in.refuse(l.Path, "deletes the test %q from %s", missing[0], l.Path)
		case lost:
			in.refuse(l.Path, "empties the test %s", l.Path)
		}
	}
}
