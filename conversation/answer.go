package conversation

import (
	"slices"
	"strings"

	"zoe/chat"
	"zoe/internal/prose"
	"zoe/work"
)

// StaleButton is the answer to a click on a prompt that is no longer open.
const StaleButton = "That button is out of date, so nothing changed. Type `status` to see where things stand."

const tooEarly = "That was typed before my latest message was posted, so it does not count. Have a look, and answer again."

func (c Click) apply(t *turn) {
	t.from = c.Sender
	owner, word, _ := strings.Cut(strings.TrimPrefix(c.Button, t.ID+"."), ".")
	if owner == cardSlot && c.Build != nil {
		t.clickCard(*c.Build, word)
		return
	}
	click := c.Key() + " " + owner
	for _, p := range t.find(func(p *prompt) bool { return p.ID == owner && p.Command == "" }) {
		if ch, ok := p.choice(word); ok {
			t.LastClick = click
			t.choose(p, ch, strings.TrimSpace(c.Text))
			return
		}
	}
	if click != t.LastClick || c.Text != "" {
		t.tell(StaleButton)
	}
}

// typedAnswer takes a typed equal of a button. It reports whether any prompt offers one.
func (t *turn) typedAnswer(m Message, c Command) bool {
	offering := t.offering(c)
	if offering == nil {
		return false
	}
	open := slices.DeleteFunc(offering, func(p *prompt) bool { return p.Command != "" })
	// A task's hold can be named, so the bare word is left for the newest prompt that cannot.
	if unnamed := slices.DeleteFunc(slices.Clone(open), func(p *prompt) bool { return p.Task != "" }); len(unnamed) > 0 {
		open = unnamed[len(unnamed)-1:]
	}
	switch {
	case len(open) == 0:
		t.tell("That has just been answered.")
	case len(open) > 1:
		t.tell("More than one thing is waiting for that. Use its buttons, or name the task, as in %s.", prose.Code(example(c, open[0])))
	case c.Picks != nil && open[0].Kind == askQuestion:
		t.pickAnswers(m, c.Picks)
	case !m.saw(open[0].ID):
		t.tell(tooEarly)
	case c.Picks != nil:
		t.pick(open[0], c.Picks[0].Letter)
	default:
		ch, _ := open[0].choice(c.Name)
		if ch.Form == "" {
			c.Args = ""
		}
		t.choose(open[0], ch, c.Args)
	}
	return true
}

func example(c Command, p *prompt) string {
	if c.Picks != nil {
		return join(" ", "answer", p.Task, c.Picks[0].Letter)
	}
	return join(" ", c.Name, p.Task)
}

func (t *turn) pick(p *prompt, letter string) {
	if ch, ok := p.choice(letter); ok {
		t.choose(p, ch, "")
		return
	}
	t.tell("There is no option %s. Type %s.", letter, p.typed())
}

func (p *prompt) right(c choice) right {
	switch {
	case p.isForBuild():
		return rightFor(c.verb(), work.Blocked)
	case c.Word == wordApprove || c.Word == wordLater:
		return toApprove
	case p.Kind == askRetry && p.Call != nil && !p.Call.drafts():
		return toRead
	}
	return toTakePart
}

// choose is the one way in which a prompt is answered, whether by a click or by typing.
func (t *turn) choose(p *prompt, c choice, text string) {
	if !t.may(p.right(c)) {
		return
	}
	if c.Form != "" && text == "" && c.Word != wordReject {
		t.await(p, c.Form)
		return
	}
	p.Awaiting = slices.DeleteFunc(p.Awaiting, func(key string) bool { return key == t.from.Key() })
	if c.Word == wordChanges && isQuestion(text) {
		t.consult(text)
		return
	}
	switch p.Kind {
	case askRepo:
		t.chooseRepo(p, c)
	case askQuestion:
		t.answerQuestion(c, text)
	case askPlan, askPRD:
		t.decide(p, c, text)
	case askRetry:
		t.retry(p, c)
	case askHold, askCrash, askMerge:
		t.answerBuild(p, c, text)
	}
}

// await asks for the text that a form would have taken.
func (t *turn) await(p *prompt, question string) {
	if !slices.Contains(p.Awaiting, t.from.Key()) {
		p.Awaiting = append(p.Awaiting, t.from.Key())
	}
	t.post(Post{To: Address{Place: t.from.Here}, Message: chat.Message{Text: question + " Your next message here is the answer.", WantsReply: true}})
}

// fill takes text that was awaited.
func (t *turn) fill(p *prompt, m Message) {
	switch {
	case p.Kind == askIdea:
		t.request(m)
	case p.Kind == askReason:
		t.drop(p)
		t.audit("reject: reason", p.Subject, m.Text)
		t.tell("Thank you, that is on record.")
	case t.keepFiles(m.Files):
		i := slices.IndexFunc(p.Choices, func(c choice) bool { return c.Form != "" })
		t.choose(p, p.Choices[i], m.words())
	}
}

func (c choice) verb() work.Verb {
	switch {
	case c.isLetter() || c.Word == wordOther:
		return work.Answer
	case c.Word == wordChanges:
		return work.Change
	}
	return work.Verb(c.Word)
}
