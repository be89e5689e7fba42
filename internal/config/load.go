package config

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Load reads the process environment, a .env file and the zoe.yaml beside it. An empty envFile
// means the user's own, which need not exist. The current directory's .env is never read: it
// belongs to the project being built.
func Load(envFile string) (*Config, error) {
	path, err := EnvPath(envFile)
	if err != nil {
		return nil, err
	}
	env, err := readEnv(path)
	missing := errors.Is(err, fs.ErrNotExist)
	if missing && envFile != "" {
		return nil, fmt.Errorf("%s does not exist: check --env-file, or write it with `zoe setup`", path)
	}
	if err != nil && !missing {
		return nil, err
	}
	env.overlay(os.Environ())

	c := Default("")
	c.Dir, c.Env = filepath.Dir(path), env.values
	if !missing {
		c.Files = append(c.Files, path)
	}
	if err := c.loadYAML(env); err != nil {
		return nil, err
	}
	if err := c.apply(env); err != nil {
		return nil, err
	}
	return c, nil
}

// EnvPath returns the absolute path of the .env file that Load reads.
func EnvPath(envFile string) (string, error) {
	if envFile != "" {
		return filepath.Abs(envFile)
	}
	dir, err := userDir(os.Getenv, "XDG_CONFIG_HOME", ".config")
	if err != nil {
		return "", err
	}
	return filepath.Join(dir, ".env"), nil
}

// userDir is Zoe's folder in one of the XDG base directories.
func userDir(getenv func(string) string, variable, underHome string) (string, error) {
	if base := getenv(variable); filepath.IsAbs(base) {
		return filepath.Join(base, "zoe"), nil
	}
	if home := getenv("HOME"); filepath.IsAbs(home) {
		return filepath.Join(home, underHome, "zoe"), nil
	}
	return "", fmt.Errorf("neither HOME nor %s is an absolute path: set one of them", variable)
}

func (c *Config) loadYAML(env *environment) error {
	named := env.path("ZOE_CONFIG")
	path := cmp.Or(named, filepath.Join(c.Dir, "zoe.yaml"))
	text, err := readText(path)
	switch {
	case errors.Is(err, fs.ErrNotExist) && named != "":
		return env.fault("ZOE_CONFIG", fmt.Errorf("%s does not exist", named))
	case errors.Is(err, fs.ErrNotExist):
		misnamed := filepath.Join(c.Dir, "zoe.yml")
		if _, err := os.Stat(misnamed); err == nil {
			return fmt.Errorf("%s is not read; rename it to zoe.yaml", misnamed)
		}
		return nil
	case err != nil:
		return err
	}
	c.Files = append(c.Files, path)
	return c.decodeYAML(path, text)
}

// readText reads a file as an editor on any system may have saved it.
func readText(path string) (string, error) {
	raw, err := os.ReadFile(path)
	if err != nil {
		return "", fmt.Errorf("reading settings: %w", err)
	}
	text, _, err := transform.String(unicode.BOMOverride(unicode.UTF8.NewDecoder()), string(raw))
	if err != nil {
		return "", fmt.Errorf("decoding %s: %w", path, err)
	}
	return strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text), nil
}

// absolute resolves "~" and "$HOME" against home, and a relative path against dir.
func absolute(path, dir, home string) string {
	if first, rest, _ := strings.Cut(path, "/"); first == "~" || first == "$HOME" || first == "${HOME}" {
		return filepath.Join(home, rest)
	}
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(dir, path)
}
