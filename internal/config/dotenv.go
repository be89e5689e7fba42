package config

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/joho/godotenv"
)

// environment holds the variables that have a value, and where each was set.
type environment struct {
	file   string
	values map[string]string
	// lines has the variables whose value comes from the file.
	lines map[string]int
}

// readEnv returns a usable, empty environment beside a read error.
func readEnv(path string) (*environment, error) {
	env := &environment{file: path, values: map[string]string{}, lines: map[string]int{}}
	text, err := readText(path)
	if err != nil {
		return env, err
	}
	for i, line := range strings.Split(text, "\n") {
		name, value, err := parseLine(line)
		if err != nil {
			return env, fmt.Errorf("%s:%d: %w", path, i+1, err)
		}
		if value != "" {
			env.values[name], env.lines[name] = value, i+1
		}
	}
	return env, nil
}

// parseLine reads NAME=value. The name is empty for a comment or a blank line.
func parseLine(line string) (name, value string, err error) {
	// godotenv would expand "$abc" in a token to nothing, so it never sees a dollar sign.
	const dollar = "\uF8FF"
	// The library's error quotes the line, which may hold a token.
	malformed := errors.New("write NAME=value on one line, and close any quote")
	line = strings.TrimSpace(line)
	if line == "" || line[0] == '#' {
		return "", "", nil
	}
	left, right, found := strings.Cut(line, "=")
	name = strings.TrimSpace(strings.TrimPrefix(left, "export "))
	if !found || !isVariableName(name) {
		return "", "", malformed
	}
	if rest := strings.TrimSpace(right); rest == "" || rest[0] == '#' && rest != right {
		return name, "", nil
	}
	pairs, err := godotenv.Unmarshal(name + "=" + strings.ReplaceAll(right, "$", dollar))
	if err != nil || len(pairs) != 1 {
		return "", "", malformed
	}
	return name, strings.TrimSpace(strings.ReplaceAll(pairs[name], dollar, "$")), nil
}

func isVariableName(name string) bool {
	const letters = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz_"
	return strings.IndexAny(name, letters) == 0 && strings.Trim(name, letters+"0123456789") == ""
}

// overlay lays the process environment over the file's. An empty value unsets a variable.
func (e *environment) overlay(environ []string) {
	for _, pair := range environ {
		name, value, _ := strings.Cut(pair, "=")
		delete(e.lines, name)
		if value == "" {
			delete(e.values, name)
			continue
		}
		e.values[name] = value
	}
}

func (e *environment) get(name string) string { return strings.TrimSpace(e.values[name]) }

// dir is what a relative path in a variable starts from.
func (e *environment) dir(name string) string {
	if e.lines[name] > 0 {
		return filepath.Dir(e.file)
	}
	dir, _ := os.Getwd() // without one the path stays relative, and opening it says why
	return dir
}

// path returns a variable as an absolute path, or "".
func (e *environment) path(name string) string {
	if e.get(name) == "" {
		return ""
	}
	return absolute(e.get(name), e.dir(name), e.get("HOME"))
}

// fault says where the variable was set.
func (e *environment) fault(name string, err error) error {
	if line := e.lines[name]; line > 0 {
		return fmt.Errorf("%s:%d: %s: %w", e.file, line, name, err)
	}
	return fmt.Errorf("%s in the environment: %w", name, err)
}
