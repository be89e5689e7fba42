package conversation

import (
	"strings"

	"zoe/internal/clip"
	"zoe/internal/prose"
	"zoe/work"
)

const (
	maxMessageBytes = 64 << 10
	maxFiles        = 10
)

func (m Message) apply(t *turn) {
	t.from, m.Text = m.Sender, strings.TrimSpace(m.Text)
	c, awaited := m.command(), t.awaiting(m.Person)
	// A word that could start a sentence is a command only when no sentence is awaited.
	sentence := c.Name == "" && c.Picks == nil || c.opens() || c.Args != "" && (c.Name == "review" || c.Name == "steer" || c.Name == "answer")
	// Before there is a build, "split T2" or "retry" can only be the text that was asked for.
	if awaited != nil && t.Phase != Building && m.Named == nil && t.offering(c) == nil {
		sentence = sentence || c.Args != "" || c.controls() && c.Name != wordCancel
	}
	switch {
	case !m.Addressed && (t.refusal(toRead) != "" || t.Phase == Ended && len(t.Prompts) == 0):
	case len(m.Text) > maxMessageBytes:
		t.tell("That message is longer than %d KB, so I did not read it. Attach it as a file.", maxMessageBytes>>10)
	case t.Phase == "" && m.Requests():
		t.request(m)
	case awaited != nil && sentence:
		t.fill(awaited, m)
	case m.Named != nil && m.Named.ID != t.ID:
		t.errand(*m.Named, c)
	case c.Name == "help" || c.Name == "start" && c.Args == "" && t.Phase != Building && t.Place.Direct:
		t.tell("%s", help(t.Phase))
	case !t.may(toRead):
	case c.Name == "status":
		t.report(m, c)
	case c.Name == wordCancel && t.Phase == Drafting:
		t.cancel()
	case c.Name != wordCancel && c.Name != "answer" && c.Name != "steer" && t.typedAnswer(m, c):
	case m.Build != nil && t.buildCommand(m, c):
	case !sentence && c.Args == "":
		t.nothingWaits(m, c)
	case m.Addressed:
		t.remark(m, c)
	}
}

// Requests reports whether the message would start a request where there is none.
func (m Message) Requests() bool {
	c := m.command()
	if m.Named != nil || len(m.Files) == 0 && isCourtesy(m.Text) {
		return false
	}
	return m.Addressed && (c.Name == "" && c.Picks == nil || c.opens() || c.Name == "review" || c.Name == wordChanges && c.Args != "")
}

// words is the message's text, or a stand-in when it only carries files.
func (m Message) words() string {
	if m.Text == "" && len(m.Files) > 0 {
		return "See the attached " + m.Files[0].Name + "."
	}
	return m.Text
}

// nothingWaits answers a command that has nothing to act on.
func (t *turn) nothingWaits(m Message, c Command) {
	switch {
	case !m.Addressed && c.Name != wordApprove && c.Name != wordReject:
	case t.Phase == Drafting && (c.controls() || c.inspects()):
		t.tell("There is no build yet. %s", t.waitingFor())
	case t.Phase == Drafting:
		t.tell("Nothing is waiting for that answer. %s", t.waitingFor())
	case t.Phase == Building:
		t.tell("Nothing is waiting for that answer. Type `status` to see where the build stands.")
	case c.controls() || c.inspects():
		t.tell("There is no build here. Add a build's id, as in %s. `status` lists the ids.", prose.Code(c.Name+" ID"))
	case t.Place.Direct:
		t.tell("Nothing here is waiting for an answer. Tell me what to build, or type `help`.")
	default:
		t.tell("Nothing here is waiting for an answer. Answer in the request's own thread, or type `help`.")
	}
}

// remark takes text that is for Zoe and is not a command.
func (t *turn) remark(m Message, c Command) {
	text := m.words()
	question := t.first(askQuestion)
	asking := t.find(func(p *prompt) bool { _, ok := p.choice(wordOther); return ok && p.Kind == askHold && p.Command == "" })
	switch {
	case t.Phase != Drafting && t.Phase != Building && isCourtesy(text):
		t.tell("Tell me what to build whenever you like, or type `help` to see what I do.")
	case t.Phase != Drafting && t.Phase != Building:
		t.nothingWaits(m, c)
	case text == "":
		t.status(false)
	case c.Name == string(Idea):
		t.tell("This conversation is still about **%s**. Start a new thread for another request, or `cancel` this one first.", plain(t.Title))
	case t.Repo.Source == "":
		t.nameRepo(m)
	case t.Kind == Review && t.Phase == Drafting:
		t.tell("%s", t.waitingFor())
	case !t.keepFiles(m.Files):
	case t.Kind == GivenPRD && t.Phase == Drafting && (givenFile(m, c) || c.Name == string(GivenPRD) && isPath(c.Args)):
		t.reload(m, c)
	case isQuestion(text):
		t.consult(text)
	case question != nil:
		t.freeAnswer(m, question, text)
	case len(asking) == 1:
		t.freeAnswer(m, asking[0], text)
	default:
		t.consult(text)
	}
}

func (t *turn) freeAnswer(m Message, p *prompt, text string) {
	if !m.saw(p.ID) {
		t.tell(tooEarly)
		return
	}
	other, _ := p.choice(wordOther)
	t.choose(p, other, text)
}

// consult has a model answer a remark, or find that it asks for a change.
func (t *turn) consult(text string) {
	need := toTakePart
	if t.Phase == Building {
		need = toApprove
	}
	t.aside(call{Kind: work.Consult, Text: text, Refusal: t.refusal(need)}, "Let me look at that.")
}

func (t *turn) consulted(c call, reply work.Reply) {
	switch {
	case !reply.IsChange:
		t.tell("%s", reply.Text)
	case c.Refusal != "":
		t.tell("I read that as a change. %s", c.Refusal)
	case t.Phase == Building && c.Build == "":
		t.tell("That change came too late: the PRD was approved without it. To add it to the build, send %s.", prose.Code("changes: "+clip.Runes(c.Text, 200)))
	case t.Phase == Building:
		t.send(work.Command{Build: t.ID, Verb: work.Change, Text: c.Text})
	case t.Phase == Drafting:
		t.revise(c.Text)
	}
}

func (t *turn) cancel() {
	if !t.may(toTakePart) {
		return
	}
	t.audit(wordCancel, "", t.Title)
	t.end(t.by("Cancelled"))
	t.say("Cancelled. Nothing was built.")
}
