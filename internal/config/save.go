package config

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// Set checks a variable's value as Load would, and applies it.
func (c *Config) Set(name, value string) error {
	c.Env[name] = value
	for _, v := range c.variables(&environment{values: c.Env}) {
		if v.name == name {
			return v.set(value)
		}
	}
	return fmt.Errorf("%s is not a setting", name)
}

// Save sets one variable in a .env file, which it leaves readable by its owner alone. Every other
// line stays as it is.
func Save(path, name, value string) error {
	assignment, err := formatLine(name, value)
	if err != nil {
		return err
	}
	text, err := readText(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	var saved strings.Builder
	for line := range strings.Lines(text) {
		if other, _, _ := parseLine(line); other == name {
			line, assignment = assignment, "" // the first takes the value, and any repeat goes
		} else if !strings.HasSuffix(line, "\n") {
			line += "\n"
		}
		saved.WriteString(line)
	}
	if err := replaceFile(path, saved.String()+assignment); err != nil {
		return fmt.Errorf("saving %s: %w", path, err)
	}
	return nil
}

// formatLine uses the plainest spelling that reads back the same.
func formatLine(name, value string) (string, error) {
	for _, quote := range []string{"", "'", `"`} {
		line := name + "=" + quote + value + quote
		if _, read, _ := parseLine(line); read == value && (quote != "" || !strings.ContainsAny(value, " $#'\"")) && !strings.ContainsAny(value, "\r\n") {
			return line + "\n", nil
		}
	}
	return "", fmt.Errorf("the value of %s cannot be written on one line of .env: set it in the environment", name)
}

// replaceFile never leaves half a file, and writes through a symbolic link.
func replaceFile(path, text string) error {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	draft, err := os.CreateTemp(filepath.Dir(path), ".env-") // mode 0600
	if err != nil {
		return err
	}
	defer os.Remove(draft.Name())
	_, err = draft.WriteString(text)
	if err := errors.Join(err, draft.Sync(), draft.Close()); err != nil {
		return err
	}
	return os.Rename(draft.Name(), path)
}
