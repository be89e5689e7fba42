package planner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"zoe/work"
)

const maxSlug = 40

// load proposes a task file that a person named or attached.
func (p *Planner) load(ctx context.Context, r work.Request) (work.Reply, error) {
	b, err := p.openBase(ctx, r.Repo, r.Base)
	if err != nil {
		return work.Reply{}, err
	}
	d := draftFor(r)
	if r.Upload != nil {
		extension := path.Ext(r.Upload.Name)
		if d.PRD, err = p.Store.Upload(ctx, r.Upload.ID); err != nil {
			return work.Reply{}, missingUpload(*r.Upload, err)
		}
		d.Path, err = freePath(b.files, "."+cmp.Or(slug(extension), "md"), strings.TrimSuffix(r.Upload.Name, extension))
	} else {
		d.Path, d.PRD, err = readTaskFile(b.files, r.Path)
	}
	if err != nil {
		return work.Reply{}, err
	}
	proposal, err := p.propose(ctx, b, d)
	if err != nil {
		return work.Reply{}, err
	}
	if len(unticked(proposal.Tasks)) == 0 {
		return work.Reply{}, errors.New("every task in that file is ticked already: untick or add the ones to build")
	}
	return work.Reply{Proposal: &proposal}, nil
}

// draftFor leaves a pull request to a shell's own flag, and asks for one in chat.
func draftFor(r work.Request) Draft {
	return Draft{Repo: r.Repo, Base: r.Base, Agent: r.Agent, PR: r.Origin.Platform != ""}
}

func missingUpload(u work.Upload, err error) error {
	return fmt.Errorf("reading the attachment %q: %w; send it again", u.Name, err)
}

// readTaskFile takes a directory to mean the PRD.md in it.
func readTaskFile(files fs.FS, typed string) (name string, content []byte, err error) {
	name = path.Clean(strings.TrimLeft(typed, "/"))
	if !fs.ValidPath(name) {
		return "", nil, fmt.Errorf("%q is outside the repository: give a path from its root, such as docs/PRD.md", typed)
	}
	if info, err := fs.Stat(files, name); err == nil && info.IsDir() {
		name = path.Join(name, "PRD.md")
	}
	content, err = fs.ReadFile(files, name)
	if errors.Is(err, fs.ErrNotExist) {
		err = fmt.Errorf("the base branch has no file %q: check the path, push the file, or attach it to your message", name)
	}
	return name, content, err
}

// freePath returns projects/<slug>/PRD<extension>, in a directory that the repository lacks. The
// slug comes from the first of titles that yields one.
func freePath(files fs.FS, extension string, titles ...string) (string, error) {
	var stem string
	for _, title := range titles {
		stem = cmp.Or(stem, slug(title))
	}
	stem = cmp.Or(stem, "change")
	entries, err := fs.ReadDir(files, "projects")
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", fmt.Errorf("listing projects/: %w", err)
	}
	taken := map[string]bool{}
	for _, entry := range entries {
		// Names that differ only in case collide on macOS.
		taken[strings.ToLower(entry.Name())] = true
	}
	dir := stem
	for n := 2; taken[dir]; n++ {
		dir = fmt.Sprintf("%s-%d", stem, n)
	}
	return path.Join("projects", dir, "PRD"+extension), nil
}

// slug keeps the ASCII letters and digits of a title, so it is empty for one in another script.
func slug(title string) string {
	plain := strings.Map(func(r rune) rune {
		switch {
		case unicode.IsMark(r):
			return -1
		case r <= unicode.MaxASCII && (unicode.IsLetter(r) || unicode.IsDigit(r)):
			return unicode.ToLower(r)
		}
		return ' '
	}, norm.NFKD.String(title))
	joined := strings.Join(strings.Fields(plain), "-")
	return strings.TrimSuffix(joined[:min(len(joined), maxSlug)], "-")
}
