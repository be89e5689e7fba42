package sandbox

import (
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

const (
	// pathVariables name certificates and package directories, which are mounted too.
	pathVariables = "SSL_CERT_FILE SSL_CERT_DIR NODE_EXTRA_CA_CERTS REQUESTS_CA_BUNDLE CURL_CA_BUNDLE GIT_SSL_CAINFO " +
		"PIP_CERT PIP_FIND_LINKS CARGO_HTTP_CAINFO NIX_SSL_CERT_FILE npm_config_cafile NPM_CONFIG_CAFILE"

	goVariables = "GOPROXY GOPRIVATE GONOPROXY GOSUMDB GONOSUMDB GOINSECURE GOTOOLCHAIN GOFLAGS CGO_ENABLED"

	// passedVariables reach every agent and check.
	passedVariables = pathVariables + " " + goVariables + " PATH HOME USER LOGNAME LANG LANGUAGE LC_ALL LC_CTYPE TZ " +
		"HTTP_PROXY HTTPS_PROXY ALL_PROXY NO_PROXY http_proxy https_proxy all_proxy no_proxy " +
		"GOROOT CC CXX JAVA_HOME RUSTUP_HOME RUSTUP_TOOLCHAIN " +
		"NVM_DIR VOLTA_HOME npm_config_registry NPM_CONFIG_REGISTRY COREPACK_NPM_REGISTRY " +
		"PYENV_ROOT PYENV_VERSION VIRTUAL_ENV CONDA_PREFIX ASDF_DATA_DIR PIP_INDEX_URL PIP_EXTRA_INDEX_URL PIP_TRUSTED_HOST UV_DEFAULT_INDEX UV_INDEX_URL"

	// unconfinedVariables also pass when the sandbox is off, where the user's own directories are in use.
	unconfinedVariables = "TMPDIR XDG_CACHE_HOME XDG_CONFIG_HOME XDG_DATA_HOME XDG_STATE_HOME GOPATH GOCACHE GOMODCACHE CARGO_HOME"
)

// Environ returns the environment that both agents and checks get in w.
func (s *Sandbox) Environ(w Workspace) map[string]string {
	env := map[string]string{"TERM": "dumb", "NO_COLOR": "1", "GIT_TERMINAL_PROMPT": "0", "PYTHONDONTWRITEBYTECODE": "1"}
	if s.cfg.Sandbox.Off {
		Pass(env, s.cfg.Env, strings.Fields(passedVariables+" "+unconfinedVariables))
	} else {
		maps.Copy(env, s.settings())
		Pass(env, s.cfg.Env, strings.Fields(passedVariables))
		s.confine(env, w)
	}
	Pass(env, s.cfg.Env, s.cfg.Sandbox.Env)
	if w.Venv != "" && !w.ReadOnly {
		env["VIRTUAL_ENV"], env["PATH"] = w.Venv, filepath.Join(w.Venv, "bin")+":"+env["PATH"]
	}
	return env
}

// confine points tools at directories that exist inside.
func (s *Sandbox) confine(env map[string]string, w Workspace) {
	env["HOME"] = s.host().home
	if slices.Contains(s.host().systemSecrets, systemGitConfig) {
		env["GIT_CONFIG_NOSYSTEM"] = "1" // Git stops at settings that it cannot read.
	}
	if !w.cached() {
		return
	}
	for name, dir := range map[string]string{
		"XDG_CACHE_HOME": "cache", "XDG_DATA_HOME": "data", "GOPATH": "go", "CARGO_HOME": "cargo", "GRADLE_USER_HOME": "gradle",
		"npm_config_cache": "npm", "YARN_GLOBAL_FOLDER": "yarn", "BUN_INSTALL_CACHE_DIR": "bun",
	} {
		env[name] = filepath.Join(w.Cache, dir)
	}
	// Poetry and Pipenv make an environment for each path, and never remove one.
	if w.Scratch != "" {
		env["POETRY_VIRTUALENVS_PATH"], env["WORKON_HOME"] = w.Scratch, w.Scratch
	}
	// Go makes its module cache read-only, which would defeat clearing up.
	env["GOFLAGS"] = strings.TrimSpace(env["GOFLAGS"] + " -modcacherw")
	env["PATH"] += ":" + filepath.Join(w.Cache, "go", "bin")
	// With a read-only Python, pip installs for the user. Moving that place would hide what the
	// user has installed there already.
	if own, _ := filepath.Glob(filepath.Join(env["HOME"], ".local", "lib", "python3*")); len(own) == 0 {
		env["PYTHONUSERBASE"] = filepath.Join(w.Cache, "python")
		env["PATH"] += ":" + filepath.Join(w.Cache, "python", "bin")
	}
}

// Pass copies the named variables that are set.
func Pass(to, from map[string]string, names []string) {
	for _, name := range names {
		if value := from[name]; value != "" {
			to[name] = value
		}
	}
}

// packageSettings reads where packages come from out of the tools' files in HOME, which are not
// mounted because they also hold tokens. An address with a login in it is left out.
func packageSettings(env map[string]string) map[string]string {
	configDir := env["XDG_CONFIG_HOME"]
	if configDir == "" {
		configDir = filepath.Join(env["HOME"], ".config")
	}
	goKeys := map[string]string{}
	for name := range strings.FieldsSeq(goVariables) {
		goKeys[name] = name
	}
	settings := map[string]string{}
	for file, variables := range map[string]map[string]string{
		filepath.Join(configDir, "go", "env"):       goKeys,
		filepath.Join(configDir, "pip", "pip.conf"): {"index-url": "PIP_INDEX_URL", "trusted-host": "PIP_TRUSTED_HOST"},
		filepath.Join(env["HOME"], ".npmrc"):        {"registry": "NPM_CONFIG_REGISTRY"},
	} {
		if !filepath.IsAbs(file) {
			continue
		}
		data, _ := os.ReadFile(file)
		for line := range strings.Lines(string(data)) {
			key, value, _ := strings.Cut(line, "=")
			if name := variables[strings.TrimSpace(key)]; name != "" && !strings.Contains(value, "@") {
				settings[name] = strings.TrimSpace(value)
			}
		}
	}
	return settings
}

// Secrets returns the values that pass to checks and yet must stay out of logs and commits:
// passwords in addresses, and the operator's variables that are named like a secret.
func (s *Sandbox) Secrets() []string {
	return SecretsIn(s.cfg.Env, append(strings.Fields(passedVariables), s.cfg.Sandbox.Env...))
}

// SecretsIn returns the secrets among the named variables.
func SecretsIn(env map[string]string, names []string) []string {
	var secrets []string
	for _, name := range names {
		for word := range strings.SplitSeq(strings.ToUpper(name), "_") {
			switch word {
			case "KEY", "APIKEY", "TOKEN", "SECRET", "PASSWORD", "HEADERS":
				secrets = append(secrets, env[name])
			}
		}
		if address, err := url.Parse(env[name]); err == nil {
			if password, found := address.User.Password(); found {
				secrets = append(secrets, password)
			}
		}
	}
	return secrets
}
