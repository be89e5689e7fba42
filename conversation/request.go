package conversation

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"zoe/internal/clip"
	"zoe/internal/prose"
	"zoe/work"
)

// request starts a draft from a person's message.
func (t *turn) request(m Message) {
	c := m.command()
	kind, text := cmp.Or(t.Kind, Idea), m.Text
	if c.opens() || c.Name == "review" {
		kind, text = Kind(c.Name), c.Args
	}
	repo, text := cutRepo(text, m.Repos)
	first := call{Kind: work.Interview}
	switch {
	case givenFile(m, c):
		kind, first = GivenPRD, call{Kind: work.LoadPRD}
	case kind == GivenPRD && (text == "" || isPath(text)):
		first = call{Kind: work.LoadPRD, Path: cmp.Or(bare(text), "PRD.md")}
	case kind == GivenPRD:
		kind, text = Idea, "Build "+text
	case kind == SmallTask:
		first.Kind = work.Scope
	case kind == Review:
		if first = parseReview(text); first.Target == "" {
			t.tell("What should I review? Name a pull request, a build or a commit range, as in `review 41`, `review main..feature security` or `review 41 with codex`.")
			return
		}
	}
	if !t.keepFiles(m.Files) {
		return
	}
	if t.Phase == "" && m.Threaded && (kind == Idea || kind == SmallTask) {
		t.Unread.Before = m.ID
	}
	t.Phase, t.Kind, t.Touched, t.Prompts = Drafting, kind, t.env.Now, nil
	t.out.Counted = true
	switch kind {
	case GivenPRD:
		if first.Path == "" {
			text = m.Files[0].Name
		}
		text = "Build " + cmp.Or(first.Path, text)
	case Review:
		text = "Review " + first.Target
	}
	t.Brief.Idea, t.Title = text, clip.Runes(prose.Line(cmp.Or(text, "New request")), 80)
	if text == "" {
		t.open(&prompt{Kind: askIdea, Awaiting: []string{m.Key()},
			Heading: "What should I build? Describe it in a sentence or two, or type `help` to see what else I do."})
		return
	}
	t.Opening = &first
	t.findRepo(repo)
}

func isPath(text string) bool {
	return len(strings.Fields(text)) == 1 && strings.ContainsAny(bare(text), "./")
}

// givenFile reports whether a message hands over a task file, rather than background for an idea.
func givenFile(m Message, c Command) bool {
	if len(m.Files) != 1 || c.opens() && c.Name != string(GivenPRD) {
		return false
	}
	file := strings.ToLower(m.Files[0].Name)
	return slices.Contains([]string{".md", ".markdown", ".yaml", ".yml", ".json"}, path.Ext(file)) &&
		(m.Text == "" || c.opens() || strings.Contains(file, "prd"))
}

// reload replaces a given PRD with the file that a later message names or carries.
func (t *turn) reload(m Message, c Command) {
	if !t.may(toTakePart) {
		return
	}
	load := call{Kind: work.LoadPRD}
	if len(m.Files) == 0 {
		load.Path = bare(c.Args)
	}
	for _, p := range t.find(func(p *prompt) bool { return p.Kind == askPRD }) {
		t.close(p, t.by("Replaced"))
	}
	t.Brief.Feedback, t.Unread.Files = nil, m.Files
	t.draft(load)
}
