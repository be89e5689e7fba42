package conversation

import (
	"slices"
	"strconv"
	"strings"
	"unicode"

	"zoe/internal/prose"
)

// The words that answer a prompt. A build's verbs answer one too.
const (
	wordApprove     = "approve"
	wordLater       = "later"
	wordReject      = "reject"
	wordChanges     = "changes"
	wordBack        = "back"
	wordOther       = "other"
	wordRecommended = "recommended"
	wordMerge       = "merge"
	wordRetry       = "retry"
	wordCancel      = "cancel"
)

// Command is typed text, as far as it can be understood without a conversation.
type Command struct {
	// Name is empty for ordinary text.
	Name string
	// Args is what follows the name, as typed.
	Args string
	// Picks are the lettered answers that make up the text, as in "B" or "1C 2B".
	Picks []Pick
}

// Pick is one lettered answer. Question is 0 where no number was typed.
type Pick struct {
	Question int
	Letter   string
}

// Parse reads typed text. A word is a command only if what follows fits it, so that "fix the login
// page" and "approve, but drop the cache" stay ordinary text.
func Parse(text string) Command {
	text = strings.TrimSpace(text)
	if word := answerWord(text); word != "" {
		return Command{Name: word}
	}
	if head, rest, found := strings.Cut(text, ":"); found {
		if word := answerWord(head); word == wordChanges || word == wordOther {
			return Command{Name: word, Args: strings.TrimSpace(rest)}
		}
	}
	if picks := parsePicks(text); picks != nil {
		return Command{Picks: picks}
	}
	word, args := cutWord(strings.TrimPrefix(text, "/"))
	word = strings.TrimSuffix(strings.ToLower(word), ":")
	if !fits(word, strings.Fields(args)) {
		return Command{}
	}
	return Command{Name: word, Args: args}
}

func answerWord(text string) string {
	switch word := strings.ToLower(prose.Line(strings.TrimPrefix(text, "/"))); word {
	case wordApprove, wordLater, wordReject, wordChanges, wordBack, wordOther, wordRecommended, wordMerge:
		return word
	case "批准", "approve and build":
		return wordApprove
	case "approve later", "approve, start later":
		return wordLater
	case "拒绝":
		return wordReject
	case "change", "request changes":
		return wordChanges
	case "back to plan":
		return wordBack
	case "use all recommendations":
		return wordRecommended
	}
	return ""
}

func fits(word string, args []string) bool {
	switch word {
	case "spec", "build", "review", "steer", "answer":
		return true
	case "do":
		return len(args) == 0 || !slices.Contains([]string{"you", "we", "i", "they", "not"}, strings.ToLower(args[0]))
	case "user":
		return len(args) == 0 || len(args) <= 4 && slices.Contains([]string{"add", "remove", "list", "role"}, strings.ToLower(args[0]))
	case "help":
		return len(args) == 0
	case "status", "start", "pause", "resume", wordCancel, "diff", "raise", "fix", "waive":
		return len(args) <= 1
	case wordRetry, "skip", "done", "allow", "split", "logs":
		return len(args) <= 2
	}
	return false
}

func parsePicks(text string) []Pick {
	fields := strings.FieldsFunc(strings.ToUpper(text), func(r rune) bool { return unicode.IsSpace(r) || r == ',' })
	var picks []Pick
	for _, field := range fields {
		digits, letter := field[:len(field)-1], field[len(field)-1:]
		number, err := strconv.ParseUint(digits, 10, 8)
		alone := digits == "" && len(fields) == 1
		if letter < "A" || letter > "Z" || !alone && (err != nil || number == 0) {
			return nil
		}
		picks = append(picks, Pick{int(number), letter})
	}
	return picks
}

func cutWord(text string) (word, rest string) {
	if i := strings.IndexFunc(text, unicode.IsSpace); i >= 0 {
		return text[:i], strings.TrimSpace(text[i:])
	}
	return text, ""
}

// BuildID returns the argument that could be a build's id, for the caller to look up.
func (c Command) BuildID() string {
	if !c.controls() && !c.inspects() && c.Name != "review" {
		return ""
	}
	id, _ := cutWord(c.Args)
	return strings.ToLower(id)
}

// opens reports whether the command asks for something new to be built.
func (c Command) opens() bool {
	return c.Name == string(Idea) || c.Name == string(SmallTask) || c.Name == string(GivenPRD)
}

// controls reports whether the command is one of the verbs that a build obeys.
func (c Command) controls() bool {
	return slices.Contains([]string{
		"start", "pause", "resume", wordCancel, wordRetry, "skip", "done", "steer", "answer", "allow", "split", "raise", "fix", "waive",
	}, c.Name)
}

// inspects reports whether the command asks to see something of a build.
func (c Command) inspects() bool { return c.Name == "status" || c.Name == "logs" || c.Name == "diff" }

// command parses a message, and drops a reading that only looks like a command: "skip it" between
// two people, or "fix login" as a request. A named build's id is taken out of the arguments.
func (m Message) command() Command {
	c := Parse(m.Text)
	if m.Named != nil {
		_, c.Args = cutWord(c.Args)
		return c
	}
	if c.Args == "" || c.Name == "steer" || !c.controls() && !c.inspects() || c.Name == "answer" && m.Addressed {
		return c
	}
	first, more := cutWord(c.Args)
	takesTask := fits(c.Name, []string{"build", "task"})
	numbered := strings.ContainsAny(first, "0123456789") && c.Name != "fix"
	if numbered && (more == "" || c.Name == "answer") || more == "" && takesTask && m.Addressed && m.Build != nil {
		return c
	}
	return Command{}
}
