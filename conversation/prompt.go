package conversation

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"zoe/chat"
	"zoe/internal/prose"
	"zoe/work"
)

type promptKind string

const (
	askIdea     promptKind = "idea"
	askRepo     promptKind = "repo"
	askQuestion promptKind = "question"
	askPlan     promptKind = "plan" // Gate 1
	askPRD      promptKind = "prd"  // Gate 2
	askReason   promptKind = "reason"
	askRetry    promptKind = "retry"
	askHold     promptKind = "hold"
	askCrash    promptKind = "crash" // nothing is held, since the engine is already trying again
	askMerge    promptKind = "merge"
)

// prompt is a message that waits for an answer. Only an open prompt can be answered, by a click or
// by typing, and its id is never used again: that is what voids old buttons.
type prompt struct {
	ID   string     `json:"id"`
	Kind promptKind `json:"kind"`
	// Heading stays when the prompt is closed, and Body makes way for the outcome.
	Heading string   `json:"heading"`
	Body    string   `json:"body,omitempty"`
	Choices []choice `json:"choices,omitempty"`
	// About introduces a copy that is sent in private, away from the thread.
	About string `json:"about,omitempty"`
	// Copies are where it has been posted.
	Copies []Address `json:"copies"`
	// Awaiting holds the people whose next message is their answer.
	Awaiting []string `json:"awaiting,omitempty"`
	// Due is when a gate's reminder goes out, or when a reason is no longer awaited.
	Due time.Time `json:"due,omitzero"`

	// Subject is what it is about: a revision's digest, a hold's id or a commit.
	Subject string `json:"subject,omitempty"`
	Task    string `json:"task,omitempty"`
	// Call is what Retry makes again.
	Call *call `json:"call,omitempty"`
	// Command is an answer that the engine has yet to accept. The prompt is closed meanwhile.
	Command string `json:"command,omitempty"`
}

// choice is one button, and the word that equals it.
type choice struct {
	Word  string     `json:"word"`
	Label string     `json:"label"`
	Style chat.Style `json:"style,omitempty"`
	Form  string     `json:"form,omitempty"`
	// Value is the option behind a letter.
	Value string `json:"value,omitempty"`
}

// maxOptions leaves room for two more buttons within Discord's 25.
const maxOptions = 20

// poll returns lettered choices, and the lines that spell out their labels.
func poll(options []string, label func(i int, option string) string) ([]choice, string) {
	var choices []choice
	var lines []string
	for i, option := range options[:min(len(options), maxOptions)] {
		letter := string(rune('A' + i))
		choices = append(choices, choice{Word: letter, Label: letter, Value: option})
		lines = append(lines, fmt.Sprintf("**%s.** %s", letter, label(i, option)))
	}
	return choices, strings.Join(lines, "\n")
}

// isForBuild reports whether the prompt's answer is a command to the engine.
func (p *prompt) isForBuild() bool {
	return p.Kind == askHold || p.Kind == askCrash || p.Kind == askMerge
}

func (c choice) isLetter() bool { return len(c.Word) == 1 }

func (p *prompt) choice(word string) (choice, bool) {
	i := slices.IndexFunc(p.Choices, func(c choice) bool { return c.Word == word })
	if i < 0 {
		return choice{}, false
	}
	return p.Choices[i], true
}

// typedFor names the task too, since several tasks can be held at once.
func (p *prompt) typedFor(c choice) string {
	if c.isLetter() || c.Word == wordCancel || !(Command{Name: c.Word}).controls() {
		return c.Word
	}
	return join(" ", c.Word, p.Task)
}

// typed lists the typed equals of the prompt's buttons.
func (p *prompt) typed() string {
	var words []string
	for _, c := range p.Choices {
		if !c.isLetter() {
			words = append(words, prose.Code(p.typedFor(c)))
		} else if c.Word == "A" {
			words = append(words, "a letter")
		}
	}
	return prose.List(words, "or")
}

func (p *prompt) text(to Address, ending string) string {
	if to.Person == "" {
		return paragraphs(p.Heading, ending)
	}
	return paragraphs(p.About, p.Heading, ending)
}

func (p *prompt) slot(copyIndex int) string { return fmt.Sprintf("%s/%d", p.ID, copyIndex) }

// PromptOf returns the id of the prompt that a slot holds a copy of, or "".
func PromptOf(slot string) string {
	if id, _, found := strings.Cut(slot, "/"); found {
		return id
	}
	return ""
}

func (m Message) saw(promptID string) bool {
	return slices.ContainsFunc(m.Seen, func(slot string) bool { return PromptOf(slot) == promptID })
}

func buttonID(conversation, owner, word string) string {
	return conversation + "." + owner + "." + word
}

// OfButton returns the id of the conversation that posted a button.
func OfButton(button string) string {
	id, _, _ := strings.Cut(button, ".")
	return id
}

// open posts a prompt in the thread.
func (t *turn) open(p *prompt) {
	t.Serial++
	p.ID, p.Copies, p.Command = fmt.Sprintf("%d-%s", t.Serial, work.Digest(p.Subject + p.Heading)[:6]), nil, ""
	t.Prompts = append(t.Prompts, p)
	t.post(t.show(p, t.home()))
}

// show returns the post of one more copy of a prompt.
func (t *turn) show(p *prompt, to Address) Post {
	m := chat.Message{Text: p.text(to, p.Body), WantsReply: len(p.Choices) == 0}
	for _, c := range p.Choices {
		m.Buttons = append(m.Buttons, chat.Button{
			ID: buttonID(t.ID, p.ID, c.Word), Label: c.Label, Style: c.Style, Typed: p.typedFor(c), Form: c.Form,
		})
	}
	// The terminal shows each button's typed equal itself, and an interview explains it once.
	if len(p.Choices) > 0 && t.Place.Platform != chat.Terminal && (p.Kind != askQuestion || len(t.Polls) == 0) {
		m.Text += "\n\n_You can also type " + p.typed() + "._"
	}
	p.Copies = append(p.Copies, to)
	return Post{To: to, Message: m, Slot: p.slot(len(p.Copies) - 1)}
}

// settle rewrites every copy of a prompt to show its outcome, without buttons.
func (t *turn) settle(p *prompt, outcome string) {
	if len(p.Choices) == 0 || p.Command != "" {
		return
	}
	for i, to := range p.Copies {
		// A terminal prints an edit instead of making it, so once is enough.
		if t.Place.Platform == chat.Terminal && i < len(p.Copies)-1 {
			continue
		}
		t.post(Post{To: to, Slot: p.slot(i), Mode: Rewrite, Message: chat.Message{Text: p.text(to, outcome)}})
	}
	for _, key := range p.Awaiting {
		if _, id, _ := strings.Cut(key, ":"); key != t.from.Key() {
			t.post(Post{To: t.home(), Message: chat.Message{Mention: id, Text: "That has been settled meanwhile, so your next message is no longer its answer."}})
		}
	}
}

func (t *turn) close(p *prompt, outcome string) {
	t.settle(p, outcome)
	t.drop(p)
}

func (t *turn) drop(p *prompt) {
	t.Prompts = slices.DeleteFunc(t.Prompts, func(q *prompt) bool { return q == p })
}

// by words an outcome that the sender brought about.
func (t *turn) by(what string) string { return what + " by " + name(t.from.Person) + "." }

func (s State) find(match func(*prompt) bool) []*prompt {
	var found []*prompt
	for _, p := range s.Prompts {
		if match(p) {
			found = append(found, p)
		}
	}
	return found
}

// first returns the oldest open prompt of one of the kinds, or nil.
func (s State) first(kinds ...promptKind) *prompt {
	if found := s.find(func(p *prompt) bool { return slices.Contains(kinds, p.Kind) }); found != nil {
		return found[0]
	}
	return nil
}

// offering returns the prompts that a typed command could answer.
func (s State) offering(c Command) []*prompt {
	word, task := c.Name, ""
	if c.Picks != nil {
		word = "A"
	} else if c.controls() && c.Name != "answer" && c.Name != "steer" && c.Name != "raise" {
		task = c.Args
	}
	return s.find(func(p *prompt) bool {
		_, ok := p.choice(word)
		return ok && (task == "" || strings.EqualFold(task, p.Task))
	})
}

// awaiting returns the prompt that takes a person's next message, or nil.
func (s State) awaiting(person chat.Person) *prompt {
	if found := s.find(func(p *prompt) bool { return slices.Contains(p.Awaiting, person.Key()) }); found != nil {
		return found[len(found)-1]
	}
	return nil
}
