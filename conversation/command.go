package conversation

import (
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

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
	// The adapters take off the ASCII punctuation that follows a mention.
	text = unquote(strings.TrimSpace(strings.TrimLeft(text, "，：、")))
	if word := answerWord(text); word != "" {
		return Command{Name: word}
	}
	if head, rest := cutAt(text, isColon); head != text {
		if word := answerWord(head); word == wordChanges || word == wordOther || word == wordReject {
			return Command{Name: word, Args: rest}
		}
	}
	if picks := parsePicks(text); picks != nil {
		return Command{Picks: picks}
	}
	if c := (Command{Name: strings.TrimRight(keyword(text), "? ")}); c.Name == "help" || c.inspects() {
		return c
	}
	word, args := cutAt(text, func(r rune) bool { return unicode.IsSpace(r) || r == '：' })
	c, fields := Command{Name: strings.TrimSuffix(keyword(word), ":"), Args: args}, strings.Fields(args)
	if !fits(c.Name, fields) {
		return Command{}
	}
	if c.inspects() || c.controls() && c.Name != "steer" && c.Name != "answer" {
		for i, field := range fields {
			fields[i] = bare(narrow(field))
		}
		c.Args = join(" ", fields...)
	}
	return c
}

func answerWord(text string) string {
	switch word := prose.Line(strings.ReplaceAll(keyword(text), ",", " ")); word {
	case wordApprove, wordLater, wordReject, wordChanges, wordBack, wordOther, wordRecommended, wordMerge:
		return word
	case "批准", "approve and build":
		return wordApprove
	case "approve later", "approve start later":
		return wordLater
	case "拒绝":
		return wordReject
	case "change", "request changes":
		return wordChanges
	case "back to plan":
		return wordBack
	case "use all recommendations":
		return wordRecommended
	case "stop":
		return "pause"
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

// parsePicks reads "B", "b)", "1C 2B" or "1. c, 2: b".
func parsePicks(text string) []Pick {
	rest := strings.ToUpper(keyword(text))
	var picks []Pick
	for rest != "" {
		digits := rest[:len(rest)-len(strings.TrimLeft(rest, "0123456789"))]
		if digits != "" {
			rest = strings.TrimLeft(rest[len(digits):], ".:) ")
		}
		if rest == "" || rest[0] < 'A' || rest[0] > 'Z' {
			return nil
		}
		letter := rest[:1]
		rest = strings.TrimLeft(rest[1:], "),; ")
		number, err := strconv.ParseUint(digits, 10, 8)
		if alone := digits == "" && picks == nil && rest == ""; !alone && (err != nil || number == 0) {
			return nil
		}
		picks = append(picks, Pick{int(number), letter})
	}
	return picks
}

func cutWord(text string) (word, rest string) { return cutAt(text, unicode.IsSpace) }

// cutAt splits text around its first separator.
func cutAt(text string, separator func(rune) bool) (head, rest string) {
	i := strings.IndexFunc(text, separator)
	if i < 0 {
		return text, ""
	}
	_, size := utf8.DecodeRuneInString(text[i:])
	return text[:i], strings.TrimSpace(text[i+size:])
}

// BuildID returns the argument that could be a build's id, for the caller to look up.
func (c Command) BuildID() string {
	if !c.controls() && !c.inspects() && c.Name != "review" {
		return ""
	}
	id, _ := cutWord(c.Args)
	return keyword(id)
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
