package conversation

import (
	"fmt"
	"time"

	"zoe/chat"
	"zoe/work"
)

// Env is what a step needs to know beyond its event.
type Env struct {
	Now time.Time
	// Reminder is how long a gate waits before its one reminder; zero for none.
	Reminder time.Duration
	// PublicURL is the dashboard's address, if people in chat can reach it.
	PublicURL string
}

// Step returns the state that follows an event, and what to do about it. It leaves s unchanged.
func Step(s State, e Event, env Env) (State, Effects) {
	t := &turn{State: s.clone(), env: env, from: Sender{Here: s.Place}}
	e.apply(t)
	if t.Phase == "" {
		t.Phase = Ended
	}
	return t.State, t.out
}

// turn is one step in the making.
type turn struct {
	State
	env Env
	// from has only Here set when no person caused the event.
	from Sender
	out  Effects
}

func (t *turn) post(p Post) { t.out.Posts = append(t.out.Posts, p) }

func (t *turn) home() Address { return Address{Place: t.Place} }

func (t *turn) private() Address {
	return Address{Place: chat.Place{Platform: t.Place.Platform}, Person: t.Requester.ID}
}

// say posts in the conversation's own thread.
func (t *turn) say(format string, args ...any) {
	t.post(Post{To: t.home(), Message: chat.Message{Text: fmt.Sprintf(format, args...)}})
}

// tell answers the sender where they wrote or clicked.
func (t *turn) tell(format string, args ...any) {
	t.post(Post{To: Address{Place: t.from.Here}, Message: chat.Message{Text: fmt.Sprintf(format, args...)}})
}

func (t *turn) nextID() string {
	t.Serial++
	return fmt.Sprintf("%s-%d", t.ID, t.Serial)
}

func (t *turn) origin() work.Origin {
	return work.Origin{Platform: string(t.Place.Platform), Conversation: t.ID, Requester: t.Requester.Key()}
}

func (t *turn) audit(action, revision, detail string) {
	t.out.Decisions = append(t.out.Decisions, Decision{t.from.Key(), action, revision, detail})
}

// end stops a draft. Its open prompts are rewritten with the outcome.
func (t *turn) end(outcome string) {
	for len(t.Prompts) > 0 {
		t.close(t.Prompts[0], outcome)
	}
	t.withdraw(func(call) bool { return true })
	t.Phase, t.Unread = Ended, Fetch{}
	t.forgetDraft()
	t.Brief = work.Brief{}
}

func (t *turn) forgetDraft() { t.Opening, t.Proposal, t.Questions, t.Polls = nil, nil, nil, nil }

func (Tick) apply(t *turn) {
	if t.Phase == Drafting && !t.env.Now.Before(t.Touched.Add(abandonAfter)) {
		t.end("Closed without an answer.")
		t.say("Nobody has answered for 14 days, so I closed this request. Nothing was built. Ask again to start afresh.")
		return
	}
	for _, p := range t.find(func(p *prompt) bool { return !p.Due.IsZero() && !t.env.Now.Before(p.Due) }) {
		p.Due = time.Time{}
		if p.Kind == askReason {
			t.drop(p)
			continue
		}
		t.post(Post{To: t.home(), Message: chat.Message{
			Mention: t.Requester.ID,
			Text:    fmt.Sprintf("A reminder: %s is still waiting for a decision. Type %s.", gateName(p), p.typed()),
		}})
	}
}

func (r Recap) apply(t *turn) {
	t.from.Build = r.Build
	t.say("Picking up where we left off: **%s**", plain(t.Title))
	t.Lost = true
	t.status(true)
}

func (m Moved) apply(t *turn) {
	t.Place.Channel, t.Place.Thread, t.Card = m.Channel, "", ""
	for i := range t.Calls {
		t.Calls[i].Here = t.Place
	}
	for _, p := range t.find(func(p *prompt) bool { return p.Command == "" }) {
		t.post(t.show(p, t.home()))
	}
}
