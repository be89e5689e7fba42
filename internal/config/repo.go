package config

import (
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"unicode"
)

// ResolveRepo names a repository given as a path or a URL, and makes a path absolute.
func ResolveRepo(source, dir, home string) (Repo, error) {
	repo := Repo{Source: source}
	err := repo.resolve(dir, home)
	return repo, err
}

func (r *Repo) resolve(dir, home string) error {
	if r.Source == "" || r.Source[0] == '-' {
		return errors.New("give the repository's source, a path or a git URL")
	}
	// Git's own rule: a colon before any slash means another machine.
	if before, _, found := strings.Cut(r.Source, ":"); !found || strings.Contains(before, "/") {
		r.Source = absolute(r.Source, dir, home)
	}
	if r.Name == "" {
		path := strings.TrimRight(strings.TrimSuffix(strings.TrimRight(r.Source, "/"), ".git"), "/")
		r.Name = strings.Join(strings.Fields(path[strings.LastIndexAny(path, "/:")+1:]), "-")
	}
	if r.Name == "" || strings.ContainsFunc(r.Name, unicode.IsSpace) {
		return errors.New("give the repository a name of one word, which people can type in chat")
	}
	return nil
}

func (c *Config) checkRepos(doc *document) error {
	named, defaults := map[string]bool{}, map[string]string{}
	for i := range c.Repos {
		repo, key := &c.Repos[i], fmt.Sprintf("repos[%d]", i)
		if err := repo.resolve(filepath.Dir(doc.file), c.Env["HOME"]); err != nil {
			return doc.fault(key, err)
		}
		if named[strings.ToLower(repo.Name)] {
			return doc.fault(key, fmt.Errorf("two repositories are named %q: give one another name", repo.Name))
		}
		named[strings.ToLower(repo.Name)] = true

		err := doc.each(key+".channels", repo.Channels, func(channel string) error {
			if other, taken := defaults[channel]; taken {
				return fmt.Errorf("%s already has %s as its default: list a channel once", channel, other)
			}
			defaults[channel] = repo.Name
			return checkKey(channel)
		})
		if err != nil {
			return err
		}
		if err := checkRoles(doc, key+".roles.", repo.Roles); err != nil {
			return err
		}
	}
	return nil
}

func checkRoles(doc *document, prefix string, roles map[string][]string) error {
	for _, role := range slices.Sorted(maps.Keys(roles)) {
		if !slices.Contains([]string{"request", "approve", "merge", "admin"}, role) {
			return doc.fault(prefix+role, errors.New("unknown role; use one of request, approve, merge, admin"))
		}
		if err := doc.each(prefix+role, roles[role], checkKey); err != nil {
			return err
		}
	}
	return nil
}
