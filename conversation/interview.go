package conversation

import (
	"fmt"
	"slices"
	"strings"

	"zoe/chat"
	"zoe/internal/clip"
	"zoe/internal/prose"
	"zoe/work"
)

// interview takes the first questions, or the follow-ups.
func (t *turn) interview(c call, reply work.Reply) {
	if c.Kind == work.Interview && reply.Text != "" {
		t.say("%s", reply.Text)
	}
	t.Questions = append(t.Questions, reply.Questions...)
	t.Probed = c.Kind == work.Probe || len(t.Questions) == 0
	t.askNext()
}

func (t *turn) askNext() {
	n := len(t.Brief.Answers)
	switch {
	case n == len(t.Questions) && t.Probed:
		t.draft(call{Kind: work.WritePlan})
		return
	case n == len(t.Questions):
		t.draft(call{Kind: work.Probe})
		return
	}
	q := t.Questions[n]
	p := &prompt{Kind: askQuestion, Heading: t.questionHeading(n)}
	p.Choices, p.Body = poll(q.Options, func(i int, option string) string {
		if i != q.Recommended {
			return prose.Line(option)
		}
		return fmt.Sprintf("%s (%s)", prose.Line(option), join(": ", "recommended", strings.TrimSuffix(prose.Line(q.Reason), ".")))
	})
	p.Choices[q.Recommended].Style = chat.Primary
	p.Choices = append(p.Choices,
		choice{Word: wordOther, Label: "Other…", Form: "What would you like instead?"},
		choice{Word: wordRecommended, Label: "Use all recommendations"})
	t.open(p)
	t.Polls = append(t.Polls, p.ID)
}

func (t *turn) questionHeading(n int) string {
	return fmt.Sprintf("**Question %d of %d.** %s", n+1, len(t.Questions), clip.Runes(prose.Line(t.Questions[n].Text), 800))
}

func (t *turn) chosen(c choice) string {
	return fmt.Sprintf("**%s.** %s (%s)", c.Word, clip.Runes(prose.Line(c.Value), 500), name(t.from.Person))
}

// answerQuestion answers the open question.
func (t *turn) answerQuestion(c choice, text string) {
	p := t.first(askQuestion)
	switch {
	case c.Word == wordRecommended:
		t.takeRecommendations(p)
	case c.isLetter():
		t.close(p, t.chosen(c))
		t.record(c.Value)
	default:
		t.close(p, fmt.Sprintf("%s (%s)", brief(text, 500), name(t.from.Person)))
		t.record(text)
		n := len(t.Brief.Answers) - 1
		t.Brief.Answers[n].Offered = p.Body
	}
	t.askNext()
}

func (t *turn) record(answer string) {
	t.Brief.Answers = append(t.Brief.Answers, work.Decision{Question: t.Questions[len(t.Brief.Answers)].Text, Answer: answer})
}

// takeRecommendations also shows what was thereby decided for the questions never asked.
func (t *turn) takeRecommendations(p *prompt) {
	rest := t.Questions[len(t.Brief.Answers):]
	t.close(p, t.chosen(p.Choices[rest[0].Recommended]))
	var lines []string
	for _, q := range rest {
		t.record(q.Options[q.Recommended])
		lines = append(lines, fmt.Sprintf("- %s\n  → %s", prose.Line(q.Text), prose.Line(q.Options[q.Recommended])))
	}
	if len(lines) > 1 {
		t.say("For the rest, I took my recommendations:\n\n%s", join("\n", lines[1:]...))
	}
	t.Probed = true
}

// pickAnswers takes "B" or "1C 2B". An earlier answer can be corrected while the interview lasts,
// and a later question cannot be answered before it has been seen.
func (t *turn) pickAnswers(m Message, picks []Pick) {
	if !t.may(toTakePart) {
		return
	}
	open := len(t.Brief.Answers) + 1
	picks = slices.Clone(picks)
	slices.SortStableFunc(picks, func(a, b Pick) int { return a.Question - b.Question })
	var answer *Pick
	var unseen []string
	for _, pick := range picks {
		if pick.Question == 0 {
			pick.Question = open
		}
		switch {
		case pick.Question > open || !m.saw(t.Polls[pick.Question-1]):
			unseen = append(unseen, fmt.Sprint(pick.Question))
		case pick.Question < open:
			t.correct(pick)
		default:
			answer = &pick
		}
	}
	if unseen != nil {
		t.tell("I had not posted question %s when you typed that, so I took no answer for it.", prose.List(unseen, "or"))
	}
	if answer != nil {
		t.pick(t.first(askQuestion), answer.Letter)
	}
}

func (t *turn) correct(pick Pick) {
	n, option := pick.Question-1, int(pick.Letter[0]-'A')
	options := t.Questions[n].Options
	if option >= len(options) {
		t.tell("Question %d has no option %s.", pick.Question, pick.Letter)
		return
	}
	t.Brief.Answers[n].Answer, t.Brief.Answers[n].Offered = options[option], ""
	c := choice{Word: pick.Letter, Value: options[option]}
	t.settle(&prompt{ID: t.Polls[n], Heading: t.questionHeading(n), Choices: []choice{c}, Copies: []Address{t.home()}}, t.chosen(c))
}
