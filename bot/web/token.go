package web

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"zoe/internal/config"
)

// Token returns the dashboard's token: the configured one, or else one kept in the data
// directory. It is empty only where the operator has turned it off.
func Token(cfg *config.Config) (string, error) {
	if cfg.HTTP.Open || cfg.HTTP.Token != "" {
		return cfg.HTTP.Token, nil
	}
	path := filepath.Join(cfg.Home, "dashboard-token")
	stored, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		if err = createToken(path); err == nil {
			stored, err = os.ReadFile(path)
		}
	}
	if err != nil {
		return "", fmt.Errorf("keeping the dashboard's token: %w", err)
	}
	token := strings.TrimSpace(string(stored))
	if token == "" {
		return "", fmt.Errorf("%s is empty: delete it, and Zoe generates a new token", path)
	}
	return token, nil
}

// createToken links a finished file into place, so that two processes agree on one token.
func createToken(path string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	draft := path + "." + rand.Text()
	defer os.Remove(draft)
	if err := os.WriteFile(draft, []byte(rand.Text()+"\n"), 0o600); err != nil {
		return err
	}
	if err := os.Link(draft, path); !errors.Is(err, fs.ErrExist) {
		return err
	}
	return nil
}

// Link returns the dashboard's address. With a token, opening it signs a browser in.
func Link(cfg config.HTTP, token string) string {
	link := cfg.PublicURL + "/"
	if cfg.PublicURL == "" {
		host, port, _ := net.SplitHostPort(cfg.Addr)
		if host == "" || net.ParseIP(host).IsUnspecified() {
			host = "localhost"
		}
		link = "http://" + net.JoinHostPort(host, port) + "/"
	}
	if token != "" {
		link += "?token=" + url.QueryEscape(token)
	}
	return link
}
