package pull

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"zoe/engine/forge"
	"zoe/internal/clip"
	"zoe/internal/prose"
	"zoe/work"
)

const (
	maxTitle = 200
	endMark  = forge.Mark + "end -->"
)

func (s *step) startMark() string { return forge.Mark + "build " + s.Build.ID + " -->" }

// open looks before it opens, since a crash may have lost the answer to an earlier request.
func (s *step) open(ctx context.Context) error {
	found, err := s.forge.Find(ctx, s.Build.Branch)
	if err != nil {
		return err
	}
	// Anyone may open one from a pushed branch, into any base.
	i := slices.IndexFunc(found, func(p forge.Pull) bool { return !p.Closed && p.Base == s.BaseBranch })
	if i < 0 {
		// Any other counts only if it is this build's: a branch's name can be used again.
		i = slices.IndexFunc(found, func(p forge.Pull) bool { return strings.Contains(p.Body, s.startMark()) })
	}
	if i >= 0 {
		if s.pr = found[i]; !strings.Contains(s.pr.Body, s.startMark()) {
			if err := s.forge.Describe(ctx, s.pr.Number, strings.TrimSpace(s.pr.Body+"\n\n"+s.description())); err != nil {
				return err
			}
		}
	} else {
		title := prose.Line(cmp.Or(s.Spec.Title, s.Build.Title, s.Build.Branch))
		body := s.description()
		s.pr, err = s.forge.Open(ctx, forge.Pull{Branch: s.Build.Branch, Base: s.BaseBranch, Title: clip.Head(title, maxTitle), Body: body})
		if err != nil {
			return err
		}
		s.pull.Described = work.Digest(body)
	}
	s.pull.Number, s.pull.URL, s.pull.Base, s.out.Wait = s.pr.Number, s.pr.URL, s.pr.Base, 0
	s.note("waiting for CI")
	s.emit(work.Event{Kind: work.Info, Text: fmt.Sprintf("PR %d is open against %s. Watching CI.", s.pr.Number, s.pr.Base)})
	return nil
}

// describe brings Zoe's part of the description up to date, and leaves what people wrote around it.
func (s *step) describe(ctx context.Context) error {
	ours := s.description()
	if work.Digest(ours) == s.pull.Described {
		return nil
	}
	s.pull.Described = work.Digest(ours)
	before, rest, started := strings.Cut(s.pr.Body, s.startMark())
	_, after, ended := strings.Cut(rest, endMark)
	if body := before + ours + after; started && ended && body != s.pr.Body {
		return s.forge.Describe(ctx, s.pull.Number, body)
	}
	return nil
}
