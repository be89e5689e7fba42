package conversation

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"zoe/chat"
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
		first = call{Kind: work.LoadPRD, Path: cmp.Or(strings.Trim(text, "`"), "PRD.md")}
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
	return len(strings.Fields(text)) == 1 && strings.ContainsAny(text, "./")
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
		load.Path = strings.Trim(c.Args, "`")
	}
	for _, p := range t.find(func(p *prompt) bool { return p.Kind == askPRD }) {
		t.close(p, t.by("Replaced"))
	}
	t.Brief.Feedback, t.Unread.Files = nil, m.Files
	t.draft(load)
}

// cutRepo takes "repo:NAME" or "--repo NAME" out of a request, or "in NAME" off its front.
func cutRepo(text string, repos []Access) (repo, rest string) {
	words := strings.Fields(text)
	for i, word := range words {
		if named, found := strings.CutPrefix(word, "repo:"); found && named != "" {
			return named, strings.TrimSpace(strings.Replace(text, word, "", 1))
		}
		if i+1 == len(words) {
			break
		}
		next := strings.TrimRight(words[i+1], ":,.")
		known := slices.ContainsFunc(repos, func(a Access) bool { return strings.EqualFold(a.Name, next) })
		switch {
		case word == "--repo" || i == 0 && known && strings.EqualFold(word, "in"):
			before, after, _ := strings.Cut(text, word)
			_, after = cutWord(strings.TrimSpace(after))
			return next, strings.TrimSpace(before + after)
		case known && word == "in" && i+2 == len(words):
			return next, text
		}
	}
	return "", text
}

// findRepo starts the work if the repository is clear, and otherwise asks.
func (t *turn) findRepo(named string) {
	var allowed []string
	for _, a := range t.from.Repos {
		if strings.EqualFold(a.Name, named) || named == "" && (a.Default || len(t.from.Repos) == 1) {
			t.begin(a)
			return
		}
		if a.has(Request) {
			allowed = append(allowed, a.Name)
		}
	}
	switch {
	case len(t.from.Repos) == 0:
		t.offerRetry(nil, "I have no repository to work in. Set `ZOE_REPO` to a path or a git URL, or list `repos` in zoe.yaml, and restart me. Your request is kept.")
	case len(allowed) == 0:
		t.end("")
		t.tell("%s", t.from.lacks(Request, Repo{}))
	case len(allowed) == 1 && named == "":
		t.findRepo(allowed[0])
	default:
		p := &prompt{Kind: askRepo, Heading: "Which repository is this for?"}
		if named != "" {
			p.Heading = fmt.Sprintf("I know no repository called %s. Which one is this for?", prose.Code(clip.Runes(named, 100)))
		}
		p.Choices, p.Body = poll(allowed, func(_ int, name string) string { return plain(name) })
		if len(allowed) > maxOptions {
			p.Body += "\n\nFor any other, send me its name."
		}
		t.open(p)
	}
}

func (t *turn) chooseRepo(p *prompt, c choice) {
	t.close(p, fmt.Sprintf("**%s**, %s", plain(c.Value), t.by("chosen")))
	t.findRepo(c.Value)
}

// nameRepo takes a repository's name as the answer to its poll.
func (t *turn) nameRepo(m Message) {
	p := t.first(askRepo)
	if p == nil || !slices.ContainsFunc(m.Repos, func(a Access) bool { return strings.EqualFold(a.Name, m.Text) }) {
		t.tell("%s", t.waitingFor())
		return
	}
	t.choose(p, choice{Value: m.Text}, "")
}

func (t *turn) begin(a Access) {
	if !a.has(Request) {
		t.end("")
		t.tell("%s", t.from.lacks(Request, a.Repo))
		return
	}
	t.Repo = a.Repo
	first := *t.Opening
	t.Opening = nil
	t.draft(first)
}

// parseReview reads "[PR] TARGET [with AGENT] [focus]".
func parseReview(args string) call {
	c := call{Kind: work.Review}
	var focus []string
	words := strings.Fields(args)
	for i := 0; i < len(words); i++ {
		word, next := words[i], ""
		if i+1 < len(words) {
			next = words[i+1]
		}
		switch {
		case word == "--agent" && next != "", strings.EqualFold(word, "with") && isAgent(next):
			c.Agent = strings.ToLower(next)
			i++
		case strings.HasPrefix(word, "--") && isAgent(word[2:]):
			c.Agent = strings.ToLower(word[2:])
		case c.Target == "" && focus == nil && strings.EqualFold(word, "pr") && isTarget(next):
		case c.Target == "" && focus == nil && strings.EqualFold(word, "build") && isName(next):
			c.Target = next
			i++
		case c.Target == "" && focus == nil && isTarget(word):
			c.Target = strings.TrimPrefix(word, "#")
		default:
			focus = append(focus, word)
		}
	}
	c.Text = strings.Join(focus, " ")
	return c
}

func isAgent(word string) bool {
	return slices.Contains(work.KnownAgents(), strings.ToLower(word))
}

func isTarget(word string) bool {
	number := strings.TrimPrefix(word, "#")
	return number != "" && strings.Trim(number, "0123456789") == "" ||
		strings.Contains(word, "://") || strings.Contains(strings.Trim(word, "."), "..") ||
		strings.HasPrefix(word, "HEAD") || isName(word) && strings.ContainsAny(word, "0123456789")
}

// isName reports whether a word has the shape of a build's id or of a commit.
func isName(word string) bool {
	return len(word) == 8 && strings.Trim(word, "abcdefghijklmnopqrstuvwxyz234567") == "" ||
		len(word) >= 7 && strings.Trim(word, "0123456789abcdef") == ""
}

func (f Fetched) apply(t *turn) {
	if t.Phase != Drafting {
		return
	}
	t.Unread.Files = slices.DeleteFunc(t.Unread.Files, func(a chat.Attachment) bool { return slices.Contains(f.Of.Files, a) })
	if f.Of.Before != "" {
		t.Unread.Before, t.Brief.Earlier = "", f.Earlier
	}
	i := slices.IndexFunc(t.Calls, func(c call) bool { return c.Held })
	if i >= 0 && t.Calls[i].Kind == work.LoadPRD && t.Calls[i].Path == "" && t.Unread.Empty() {
		if len(f.Problems) > 0 || len(f.Uploads) == 0 {
			load := t.Calls[i]
			t.Calls, t.Unread = slices.Delete(t.Calls, i, i+1), f.Of
			t.offerRetry(&load, plain(strings.Join(f.Problems, "\n")))
			return
		}
		t.Calls[i].Upload, f.Uploads = &f.Uploads[len(f.Uploads)-1], nil
	}
	t.Brief.Uploads = append(t.Brief.Uploads, f.Uploads...)
	for _, problem := range f.Problems {
		t.say("%s I am going on without it.", plain(problem))
	}
	if i >= 0 && t.Unread.Empty() {
		t.Calls[i].Held = false
		t.submit(t.Calls[i])
	}
}

// Fetching reports whether a call is held until State.Unread has been fetched.
func (s State) Fetching() bool {
	return slices.ContainsFunc(s.Calls, func(c call) bool { return c.Held })
}
