package conversation

import (
	"fmt"
	"slices"
	"strings"

	"zoe/internal/clip"
	"zoe/internal/prose"
)

// cutRepo takes "repo:NAME" or "--repo NAME" out of a request, or "in NAME" off its front.
func cutRepo(text string, repos []Access) (repo, rest string) {
	words := strings.Fields(text)
	for i, word := range words {
		if label, named := cutAt(bare(word), isColon); strings.EqualFold(label, "repo") && named != "" {
			return bare(named), strings.TrimSpace(strings.Replace(text, word, "", 1))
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
	p, named := t.first(askRepo), bare(m.Text)
	if p == nil || !slices.ContainsFunc(m.Repos, func(a Access) bool { return strings.EqualFold(a.Name, named) }) {
		t.tell("%s", t.waitingFor())
		return
	}
	t.choose(p, choice{Value: named}, "")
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
