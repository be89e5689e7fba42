//go:build soak

package main_test

import (
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"zoe/chat"
	"zoe/internal/chattest"
	"zoe/internal/githubtest"
)

const (
	// A click can be lost, so it is made again after clickPatience. What is typed never is.
	clickPatience = 6 * time.Second
	// silenceLimit outlasts the minute after which Zoe retries a fault by itself.
	silenceLimit = 150 * time.Second
	visitLimit   = 15 * time.Minute
)

// visit is a story as it is played in one thread. Its people see only what the chat and the forge show.
type visit struct {
	*story
	soak   *soak
	room   *room
	dice   *rand.Rand
	person chat.Person
	root   chattest.Message

	// orders are the commands still to be answered, and ordered the message that gave the first.
	orders  []order
	ordered *chattest.Message
	// acted is when a prompt was last answered, and typed whether that was in words.
	acted map[string]time.Time
	typed map[string]bool
	// approved holds each PRD that the requester said yes to.
	approved []string
	revised  string
}

// order is a command for a build, and how Zoe's answer starts.
type order struct{ say, answer string }

func (s *soak) newVisit(r *room, st *story, seed uint64) *visit {
	v := &visit{story: st, soak: s, room: r, dice: rand.New(rand.NewPCG(seed, 0)), acted: map[string]time.Time{}, typed: map[string]bool{}}
	v.person = oneOf(v.dice, r.ana, r.bob)
	if st.steers {
		v.orders = append(v.orders, order{"steer never print " + githubtest.Token, "Noted, for every later prompt."})
	}
	if st.pauses {
		v.orders = append(v.orders, order{"pause", "Paused. The agents"}, order{"resume", "Resumed."})
	}
	if st.followsUp {
		v.orders = append(v.orders, order{"changes: add an epilogue", "Added as F"})
	}
	if st.ending == cancelled {
		v.orders = append(v.orders, order{"cancel", "Cancelled."})
	}
	if st.parks {
		v.orders = slices.Insert(v.orders, 0, order{"start", "Started."})
	}
	return v
}

func (v *visit) think(most time.Duration) {
	select {
	case <-time.After(time.Duration(v.dice.Int64N(int64(most)))):
	case <-v.soak.t.Context().Done():
	}
}

func (v *visit) thread() []chattest.Message { return v.room.Posted(chattest.InThread(v.root)) }

func (v *visit) transcript() string {
	return chattest.Transcript(v.room.Messages(chattest.InThread(v.root)))
}

func isCard(m chattest.Message) bool { return strings.Contains(m.Text, " · branch zoe/") }

func (v *visit) play() {
	v.think(8 * time.Second)
	v.root = v.room.Mention(v.person, v.room.dev, v.opening+" tell "+v.name)
	lastWord := map[ending]string{
		mergedInChat: "was merged into", mergedOnSite: "was merged into", closedOnSite: "was closed without a merge",
		cancelled: "Cancelled.", rejected: "Nothing was built",
	}[v.ending]
	for !v.soak.t.Failed() {
		v.think(1500 * time.Millisecond)
		thread := v.thread()
		if slices.ContainsFunc(thread, chattest.Containing(lastWord)) {
			v.soak.count("requests: "+string(v.ending), 1)
			return
		}
		latest := v.root.At
		if len(thread) > 0 {
			latest = thread[len(thread)-1].At
		}
		if time.Since(latest) > silenceLimit || time.Since(v.root.At) > visitLimit {
			v.soak.t.Errorf("%s on %s never reached its end (%s):\n%s", v.name, v.room.Platform(), v.ending, v.transcript())
			return
		}
		if i := slices.IndexFunc(thread, isCard); i >= 0 {
			v.giveOrders(thread)
		}
		for _, m := range openPrompts(thread) {
			if !v.typed[m.ID] && time.Since(v.acted[m.ID]) > clickPatience {
				v.answer(m)
			}
		}
	}
}

// openPrompts leaves out the first copy of a prompt that Telegram shows twice, which keeps its buttons.
func openPrompts(thread []chattest.Message) (open []chattest.Message) {
	for i, m := range thread {
		heading, _, _ := strings.Cut(m.Text, "\n")
		repeats := func(later chattest.Message) bool {
			return m.Place.Platform == chat.Telegram && strings.HasPrefix(later.Text, heading)
		}
		if len(m.Buttons) > 0 && !isCard(m) && !slices.ContainsFunc(thread[i+1:], repeats) {
			open = append(open, m)
		}
	}
	return open
}

// giveOrders types the next command once the last has been answered.
func (v *visit) giveOrders(thread []chattest.Message) {
	heard := func(text string) bool {
		return slices.ContainsFunc(thread, func(m chattest.Message) bool { return m.At.After(v.ordered.At) && strings.Contains(m.Text, text) })
	}
	switch {
	case len(v.orders) == 0:
	case v.ordered == nil:
		if v.dice.IntN(3) == 0 {
			m := v.say(v.root, v.orders[0].say)
			v.ordered = &m
			v.soak.count("people: "+strings.TrimSuffix(strings.Fields(v.orders[0].say)[0], ":"), 1)
		}
	case heard(v.orders[0].answer):
		v.orders, v.ordered = v.orders[1:], nil
	case strings.HasPrefix(v.orders[0].say, "changes") && heard("typed before my latest message"):
		v.ordered = nil
	}
}

// say types in the thread, whether or not Zoe is there to hear it. Some messages are delivered twice.
func (v *visit) say(under chattest.Message, text string) chattest.Message {
	m, event := v.room.Write(chattest.Post{From: v.person, Under: &under, Text: text})
	if text == "approve" || text == "later" {
		v.consent(m.At)
	}
	v.room.Deliver(event)
	if v.dice.IntN(5) == 0 {
		v.room.Deliver(event)
	}
	if v.soak.isDown() {
		v.soak.count("people: typed while Zoe was down", 1)
	}
	return m
}

// consent records that the requester has approved the PRD of the last Gate 2 before a time, if any.
func (v *visit) consent(at time.Time) {
	var posted, gated string
	for _, m := range v.thread() {
		switch {
		case m.At.After(at):
		case len(m.Files) > 0:
			posted = string(m.Files[0].Data)
		case strings.HasPrefix(m.Text, "Gate 2"):
			gated = posted
		}
	}
	if gated == "" {
		return
	}
	v.approved = append(v.approved, gated)
	if err := os.WriteFile(filepath.Join(v.dir, "approved"), nil, 0o644); err != nil {
		v.soak.t.Error(err)
	}
}

// choose clicks a button, once or twice, or types its equal if one is given.
func (v *visit) choose(m chattest.Message, label, equal string) {
	first := v.acted[m.ID].IsZero()
	v.acted[m.ID] = time.Now()
	// After a click that may yet arrive, the same word could answer the next prompt.
	if equal != "" && first && v.dice.IntN(2) == 0 {
		v.typed[m.ID] = true
		v.say(m, equal)
		v.soak.count("people: typed answers", 1)
		return
	}
	if strings.HasPrefix(m.Text, "Gate 2") {
		v.consent(m.At)
	}
	v.room.Click(v.person, m, label)
	v.soak.count("people: clicks", 1)
	if v.dice.IntN(4) == 0 {
		v.room.Click(v.person, m, label)
		v.soak.count("people: double clicks", 1)
	}
}

func (v *visit) answer(m chattest.Message) {
	has := func(label string) bool { return chattest.WithButton(label)(m) }
	switch {
	case has("Use all"):
		if v.dice.IntN(2) == 0 {
			v.choose(m, "Use all", "recommended")
		} else {
			v.choose(m, "B", "b")
		}
	case has("Approve"):
		v.decide(m)
	case has("Merge"):
		v.conclude(m)
	case strings.Contains(m.Text, " follows."):
		// Zoe is already trying again.
	default:
		for _, label := range []string{"A", "Raise and continue", "Retry"} {
			if b, _ := m.Button(label); b.Label == label {
				v.choose(m, label, "")
				return
			}
		}
		v.soak.t.Errorf("%s was asked what no fault here accounts for:\n%s", v.name, v.transcript())
	}
}

func (v *visit) decide(gate chattest.Message) {
	last := strings.HasPrefix(gate.Text, "Gate 2")
	switch {
	case v.stranger && last:
		eve := v.room.Person("eve")
		v.room.Click(eve, gate, "Approve and build")
		v.room.Reply(eve, gate, "approve")
		v.stranger, v.acted[gate.ID] = false, time.Now().Add(2*time.Second-clickPatience)
		v.soak.count("people: strangers", 1)
	case v.revises != "" && strings.HasPrefix(gate.Text, v.revises) && !strings.Contains(gate.Text, "(revision"):
		v.typed[gate.ID], v.revised = true, "one more part"
		v.say(gate, "changes: "+v.revised)
		v.soak.count("people: changes at a gate", 1)
	case !last:
		v.choose(gate, "Approve", "approve")
	case v.ending == rejected:
		v.typed[gate.ID] = true
		v.say(gate, "reject")
	case v.parks:
		v.choose(gate, "Approve, start later", "later")
	default:
		v.choose(gate, "Approve and build", "approve")
	}
}

// conclude ends a pull request that is ready, after leaving Zoe to watch it for a while.
func (v *visit) conclude(ready chattest.Message) {
	if len(v.orders) > 0 {
		return
	}
	v.think(4 * time.Second)
	if v.ending == mergedInChat {
		v.choose(ready, "Merge", "merge")
		return
	}
	for _, p := range v.soak.hub.Pulls() {
		switch {
		case p.Title != v.name || p.Closed || !strings.Contains(ready.Text, p.Head[:10]):
		case v.followsUp && v.soak.hub.Show(p.Head, v.name+"/F1.txt") == "":
		case v.ending == closedOnSite:
			v.soak.hub.Edit(p.Number, func(p *githubtest.Pull) { p.Closed = true })
		default:
			v.soak.hub.Merge(p.Number)
		}
	}
}
