package pull

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode"

	"zoe/engine/forge"
	"zoe/engine/review"
	"zoe/internal/clip"
	"zoe/work"
)

const maxComment = 8000

var (
	addressed = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?i)^(?:[/@]zoe(?:[:,\s]|$)|zoe[:,])\s*`) })
	// unseen matches what a person did not write or cannot see: quoted lines and HTML comments.
	unseen = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?s:<!--.*?-->)|(?m:^ {0,3}>.*\n?)`) })
)

// request returns what a comment asks for, or nothing if it only agrees or is meant for other people.
func request(c forge.Comment) string {
	text := strings.TrimSpace(unseen().ReplaceAllString(c.Body, ""))
	if prefix := addressed().FindString(text); prefix != "" {
		return text[len(prefix):]
	}
	words := strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return !unicode.IsLetter(r) })
	asks := slices.ContainsFunc(words, func(word string) bool {
		return !slices.Contains(strings.Fields("lgtm looks good great nice work to me thanks thank you ok okay agreed ship it done"), word)
	})
	if !asks || c.Kind == forge.Remark || c.Kind == forge.Approval {
		return ""
	}
	return text
}

// hear turns new requests from people with write access into one task for each person.
func (s *step) hear(ctx context.Context) error {
	quiet, _ := s.readings.get(s.Build.ID, s.pr.Activity)
	if quiet.count >= quietReadings && time.Since(quiet.at) < rereadAfter {
		return nil
	}
	comments, err := s.forge.Comments(ctx, s.pull.Number)
	if err != nil {
		return err
	}
	var authors []string
	requests := map[string][]forge.Comment{}
	for _, c := range comments {
		if c.Bot || strings.HasPrefix(c.Body, forge.Mark) || request(c) == "" || slices.Contains(s.pull.Heard, c.ID) {
			continue
		}
		if requests[c.Author] == nil {
			authors = append(authors, c.Author)
		}
		requests[c.Author] = append(requests[c.Author], c)
		s.pull.Heard = append(s.pull.Heard, c.ID)
	}
	for _, author := range authors {
		may, err := s.forge.CanWrite(ctx, author)
		var text string
		switch {
		case errors.Is(err, forge.ErrAccessHidden):
			text = fmt.Sprintf("%s commented on PR %d, but %v, so Zoe takes no action. `zoe doctor` has the fix.", author, s.pull.Number, err)
		case err != nil:
			return err
		case !may:
			text = fmt.Sprintf("%s commented on PR %d. They have no write access, so Zoe takes no action.", author, s.pull.Number)
		default:
			text = fmt.Sprintf("%s asked for changes on PR %d (%s). Working on them.", author, s.pull.Number, work.Count(len(requests[author]), "comment"))
			s.followUp(author, requests[author])
		}
		// However much a stranger writes, the thread hears of them once.
		if told := "@" + author; may || !slices.Contains(s.pull.Heard, told) {
			s.emit(work.Event{Kind: work.Info, Text: text, URL: webLink(requests[author][0].URL)})
			if !may {
				s.pull.Heard = append(s.pull.Heard, told)
			}
		}
	}
	if len(authors) == 0 {
		quiet.count++
		s.readings.put(s.Build.ID, quiet)
	}
	return nil
}

func (s *step) followUp(author string, comments []forge.Comment) {
	var asked, quotes []string
	for _, c := range comments {
		text := clip.Head(request(c), maxComment)
		if c.Path != "" {
			text = "At " + review.Place(work.Finding{File: c.Path, Line: c.Line}) + ": " + text
		}
		asked = append(asked, text)
		if quoted := unseen().FindAllString(c.Body, -1); len(quoted) > 0 {
			quotes = append(quotes, clip.Head(strings.Join(quoted, ""), maxComment))
		}
	}
	s.note("working on comments from %s", author)
	s.out.Tasks = append(s.out.Tasks, work.Task{
		Kind: work.FollowUp, Title: fmt.Sprintf("Address comments from %s on PR %d", author, s.pull.Number),
		Detail: strings.Join(asked, "\n\n"), Evidence: strings.Join(quotes, "\n\n"),
	})
}
