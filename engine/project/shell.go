package project

import (
	"io/fs"
	"path"
	"slices"
	"strings"
)

// call is one simple command of a script, and the directory that it runs in.
type call struct {
	dir   string
	words []string
}

// splitScript finds the simple commands in a shell script. plain is set when they are joined by
// nothing but &&, so that each one has to work.
func splitScript(dir, script string) (calls []call, plain bool) {
	plain = !strings.ContainsAny(strings.ReplaceAll(script, "&&", ""), ";|&$`(\n!")
	var words []string
	var word []rune
	var quote rune
	endWord := func() {
		if len(word) > 0 {
			words, word = append(words, string(word)), nil
		}
	}
	for _, r := range script + "\n" {
		switch {
		case r == quote:
			quote = 0
		case quote != 0:
			word = append(word, r)
		case r == '"' || r == '\'':
			quote = r
		case r == ' ' || r == '\t':
			endWord()
		case strings.ContainsRune(";|&()\n", r):
			endWord()
			if words = unwrap(words); len(words) == 2 && words[0] == "cd" {
				calls = append(calls, call{dir, words})
				dir = join(dir, words[1])
			} else if len(words) > 0 {
				calls = append(calls, call{dir, words})
			}
			words = nil
		default:
			word = append(word, r)
		}
	}
	return calls, plain
}

// unwrap removes what stands before the program that does the work.
func unwrap(words []string) []string {
	for len(words) > 0 {
		switch first := words[0]; {
		case strings.Contains(first, "="), slices.Contains([]string{"env", "exec", "time", "cross-env", "if", "then", "do", "!", "{"}, first):
			words = words[1:]
		case len(words) > 2 && (first == "timeout" || (first == "uv" || first == "poetry") && words[1] == "run"):
			words = words[2:]
		case len(words) > 2 && strings.HasPrefix(first, "python") && words[1] == "-m":
			words = words[2:]
		default:
			return words
		}
	}
	return nil
}

// join resolves a name against dir. For one outside the repository, the result is not a valid fs path.
func join(dir, name string) string {
	if name == "" || strings.ContainsAny(name[:1], "/~") || strings.ContainsAny(name, "$*?[") {
		return "/"
	}
	return path.Join(dir, name)
}

// operands returns the words after the program that are not options. dirFlags are the options
// that change directory.
func (c call) operands(dirFlags ...string) (dir string, operands []string) {
	dir = c.dir
	for i := 1; i < len(c.words) && c.words[i] != "--" && !strings.ContainsAny(c.words[i], "<>"); i++ {
		flag, value, attached := strings.Cut(c.words[i], "=")
		switch {
		case slices.Contains(dirFlags, flag) && attached:
			dir = join(dir, value)
		case slices.Contains(dirFlags, flag) && i+1 < len(c.words):
			i++
			dir = join(dir, c.words[i])
		case !attached && !strings.HasPrefix(flag, "-"):
			operands = append(operands, flag)
		}
	}
	return dir, operands
}

func (c call) hasFlag(prefixes ...string) bool {
	return slices.ContainsFunc(c.words[1:], func(word string) bool {
		return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(word, prefix) })
	})
}

// installsManifest reports whether the call installs what the nearest package.json lists.
func (c call) installsManifest() bool {
	_, operands := c.operands()
	return slices.Contains(packageManagers, c.words[0]) && len(operands) == 1 && (operands[0] == "ci" || operands[0] == "install") &&
		!c.hasFlag("--prefix", "--dir", "--cwd")
}

// packageScript returns the script of a package.json that the call runs. certain is false for
// "yarn lint", which may also be a built-in command or an installed program.
func (c call) packageScript() (dir, name string, certain bool) {
	tool := c.words[0]
	if !slices.Contains(packageManagers, tool) || c.hasFlag("-w", "--workspace", "--filter", "-F", "-r", "--recursive") {
		return "", "", false
	}
	dir, operands := c.operands("--prefix", "--dir", "-C", "--cwd")
	switch {
	case len(operands) == 0 || !fs.ValidPath(dir):
	case operands[0] == "run" || operands[0] == "run-script":
		if len(operands) > 1 && !strings.ContainsAny(operands[1], "/.") {
			return dir, operands[1], !c.hasFlag("--if-present") && (tool == "npm" || tool == "pnpm" || operands[1] == "test")
		}
	case tool != "bun" && (operands[0] == "test" || operands[0] == "t"):
		return dir, "test", true
	case tool == "pnpm" || tool == "yarn":
		return dir, operands[0], false
	}
	return "", "", false
}

// makeTargets returns the Makefile that a call to make reads, and the targets that it asks for.
func (c call) makeTargets(fsys fs.FS) (dir string, m makefile, targets []string, ok bool) {
	if c.words[0] != "make" && c.words[0] != "gmake" {
		return "", m, nil, false
	}
	var files []string
	if at := slices.Index(c.words, "-f"); at > 0 && at+1 < len(c.words) {
		files = []string{c.words[at+1]}
	}
	dir, targets = c.operands("-C", "--directory")
	if !fs.ValidPath(dir) {
		return "", m, nil, false
	}
	// A number is the argument of -j.
	targets = slices.DeleteFunc(targets, func(t string) bool { return slices.Contains(files, t) || strings.Trim(t, "0123456789") == "" })
	m = readMakefile(fsys, dir, files...)
	if len(targets) == 0 {
		targets = []string{m.defaultGoal()}
	}
	return dir, m, targets, true
}

var (
	packageManagers = []string{"npm", "pnpm", "yarn", "bun"}
	shells          = []string{"sh", "bash", "dash", "zsh", "source", "."}
	interpreters    = []string{"node", "tsx", "ts-node", "bun", "deno", "python", "python3", "ruby", "perl", "php"}
	scriptExts      = []string{".sh", ".bash", ".js", ".mjs", ".cjs", ".ts", ".py", ".rb", ".pl", ".php"}
)

// scriptFile returns the file of the repository that the call runs, if any. direct is set when no
// interpreter but the shell is named.
func (c call) scriptFile() (name string, direct bool) {
	_, operands := c.operands()
	switch program := path.Base(c.words[0]); {
	case slices.Contains(shells, program):
		if len(operands) > 0 && !c.hasFlag("-c", "-ec", "-lc", "-n") {
			name, direct = operands[0], true
		}
	case slices.Contains(interpreters, program):
		at := slices.IndexFunc(operands, func(word string) bool { return slices.Contains(scriptExts, path.Ext(word)) })
		if at >= 0 && !c.hasFlag("-c", "-e", "-m", "--check") {
			name = operands[at]
		}
	case strings.Contains(c.words[0], "/"):
		name, direct = c.words[0], true
	}
	if name = join(c.dir, name); !fs.ValidPath(name) {
		return "", false
	}
	return name, direct
}
