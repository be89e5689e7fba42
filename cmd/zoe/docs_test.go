package main_test

import (
	"io/fs"
	"os"
	"path"
	"regexp"
	"strings"
	"testing"

	"zoe/internal/zoetest"
)

// readAll returns the project's files whose names end in a suffix, by path.
func readAll(t *testing.T, suffix string) map[string]string {
	t.Helper()
	root, files := os.DirFS("../.."), map[string]string{}
	err := fs.WalkDir(root, ".", func(name string, d fs.DirEntry, err error) error {
		if err == nil && d.IsDir() && (d.Name() == "node_modules" || name != "." && d.Name()[0] == '.') {
			return fs.SkipDir
		}
		if err == nil && strings.HasSuffix(name, suffix) {
			var text []byte
			text, err = fs.ReadFile(root, name)
			files[name] = string(text)
		}
		return err
	})
	if err != nil || len(files) == 0 {
		t.Fatalf("found %d files: %v", len(files), err)
	}
	return files
}

func TestTheManualNamesOnlyTestsAndPagesThatExist(t *testing.T) {
	t.Parallel()
	var tests strings.Builder
	for _, source := range readAll(t, "_test.go") {
		tests.WriteString(source)
	}
	pages := readAll(t, ".md")
	for name, text := range pages {
		if name != "README.md" && path.Dir(name) != "docs" {
			continue
		}
		for _, test := range regexp.MustCompile("`((?:Test|Benchmark)[A-Z]\\w+)`").FindAllStringSubmatch(text, -1) {
			if !strings.Contains(tests.String(), "func "+test[1]+"(") {
				t.Errorf("%s names %s, which does not exist", name, test[1])
			}
		}
		for _, link := range regexp.MustCompile(`\]\(([\w./-]+\.md)`).FindAllStringSubmatch(text, -1) {
			if pages[path.Join(path.Dir(name), link[1])] == "" {
				t.Errorf("%s links to %s, which does not exist", name, link[1])
			}
		}
	}
}

func TestTheManualListsEveryCommandAndBuildFlag(t *testing.T) {
	t.Parallel()
	z, manual := zoetest.New(t), readAll(t, "docs/cli.md")["docs/cli.md"]
	commands := regexp.MustCompile(`(?m)^  ([a-z]+)  `).FindAllStringSubmatch(z.Expect(0, "--help").Stdout, -1)
	flags := regexp.MustCompile(` (--[a-z-]+) `).FindAllStringSubmatch(z.Expect(0, "build", "--help").Stdout, -1)
	if len(commands) == 0 || len(flags) == 0 {
		t.Fatal("the help lists no commands or no flags")
	}
	for _, command := range commands {
		if !strings.Contains(manual, "`zoe "+command[1]) {
			t.Errorf("docs/cli.md lacks zoe %s", command[1])
		}
	}
	for _, flag := range flags {
		if flag[1] != "--help" && !strings.Contains(manual, "`"+flag[1]) {
			t.Errorf("docs/cli.md lacks %s", flag[1])
		}
	}
}
