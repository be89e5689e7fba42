package conversation

import (
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"zoe/chat"
	"zoe/work"
)

func TestMain(m *testing.M) {
	// Set before the flags are parsed, so that the command line can ask for other sequences.
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

// witness works out from outside what has been approved. It knows only what people did and what
// was posted, and never reads the state.
type witness struct {
	*script
	needsPlan bool
	// gate is the post of the gate that stands, at its index in posts; plan and prd are as last shown.
	gate         Post
	gateAt       int
	plan, prd    string
	approvedPlan string
	replies      int
}

// observe checks one step. approves says whether an approver clicked or typed approval of w.gate.
func (w *witness) observe(approves bool) {
	isPlan := strings.Contains(w.gate.Message.Text, "Gate 1")
	if approves && isPlan {
		w.approvedPlan = w.plan
	}
	if b := w.last.Build; b != nil {
		switch {
		case !approves || isPlan || len(w.builds) > 1:
			w.t.Fatalf("a build without an approval of Gate 2:\n%s", transcript(w.posts))
		case b.Spec.PRD != w.prd:
			w.t.Fatalf("built %q, but showed %q", b.Spec.PRD, w.prd)
		case w.needsPlan && (w.approvedPlan == "" || b.Spec.Plan != w.approvedPlan || !strings.HasSuffix(b.Spec.PRD, "from "+w.approvedPlan)):
			w.t.Fatalf("built %+v, but the approved plan is %q:\n%s", b.Spec, w.approvedPlan, transcript(w.posts))
		}
	}
	for i, p := range w.last.Posts {
		switch text := p.Message.Text; {
		case p.Mode == Rewrite && PromptOf(p.Slot) == PromptOf(w.gate.Slot):
			w.gate = Post{}
		case p.Message.File != nil && p.Message.File.Name == "PRD.md":
			w.prd = string(p.Message.File.Data)
		case strings.HasPrefix(text, "**Plan**"):
			_, w.plan, _ = strings.Cut(text, "\n\n")
			w.approvedPlan = ""
		case strings.HasPrefix(text, "**Gate") && p.Mode == "" && PromptOf(p.Slot) != PromptOf(w.gate.Slot):
			w.gate, w.gateAt = p, len(w.posts)-len(w.last.Posts)+i
		}
		for _, b := range p.Message.Buttons {
			if len(b.ID) > 48 || b.Typed == "" {
				w.t.Fatalf("button %+v is too long or has no typed equal", b)
			}
		}
	}
	if s := w.state; s.Phase == Drafting && len(s.Prompts) == 0 && !slices.ContainsFunc(s.Calls, call.drafts) {
		w.t.Fatalf("the draft waits for nothing:\n%s", transcript(w.posts))
	}
}

func (w *witness) answer(t *rapid.T, r work.Request) work.Reply {
	w.replies++
	switch {
	case rapid.IntRange(0, 9).Draw(t, "fault") == 9:
		return work.Reply{Error: "overloaded"}
	case r.Kind == work.Interview:
		return work.Reply{Questions: questions[:rapid.IntRange(0, 2).Draw(t, "questions")]}
	case r.Kind == work.WritePlan:
		return work.Reply{Text: fmt.Sprint("plan ", w.replies)}
	case r.Kind == work.Consult:
		return work.Reply{Text: "because", IsChange: rapid.Bool().Draw(t, "change")}
	case r.Kind == work.Probe:
		return work.Reply{}
	}
	return proposal(fmt.Sprintf("prd %d from %s", w.replies, r.Brief.Plan))
}

// recent favours the newest few of n things, without which few sequences would get far.
func recent(t *rapid.T, n int) int {
	return n - 1 - rapid.OneOf(rapid.Just(0), rapid.IntRange(0, min(n-1, 4)), rapid.IntRange(0, n-1)).Draw(t, "age")
}

func (w *witness) act(t *rapid.T) {
	from := rapid.SampledFrom([]Sender{ana, ben, ana, rita, merger, nobody}).Draw(t, "person")
	approver := from.Name == "ana" || from.Name == "ben"
	var buttons []chat.Button
	for _, p := range w.posts {
		for _, b := range slices.Backward(p.Message.Buttons) {
			buttons = append(buttons, b)
		}
	}
	switch action := rapid.SampledFrom([]string{"reply", "click", "type", "reply", "click", "type", "wait"}).Draw(t, "action"); {
	case w.state.Fetching():
		w.step(Fetched{Of: w.state.Unread, Uploads: []work.Upload{{ID: "u"}}})
		w.observe(false)
	case action == "reply" && len(w.requests) > 0:
		r := w.requests[recent(t, len(w.requests))]
		w.step(Reply{ID: r.ID, Reply: w.answer(t, r)})
		w.observe(false)
	case action == "click" && len(buttons) > 0:
		b := buttons[recent(t, len(buttons))]
		approves := approver && strings.HasPrefix(b.Label, "Approve") && slices.Contains(w.gate.Message.Buttons, b)
		w.press(from, b.ID, rapid.SampledFrom([]string{"", "some words"}).Draw(t, "form"))
		w.observe(approves)
	case action == "wait":
		w.now = w.now.Add(2 * time.Hour)
		w.step(Tick{})
		w.observe(false)
	default:
		text := rapid.SampledFrom([]string{
			"approve", "A", "recommended", "retry", "批准", "later", "back", "changes: smaller", "changes", "1B 2A", "why?", "approve it all",
			"status", "start", "resume", "build other.md", "spec more", "merge", "", "reject", "cancel",
		}).Draw(t, "text")
		w.unposted = rapid.SampledFrom([]int{0, 0, 0, 1, 3}).Draw(t, "unposted")
		w.unposted = min(w.unposted, len(w.posts))
		word := text == "approve" || text == "批准" || text == "later" && strings.Contains(w.gate.Message.Text, "Gate 2")
		approves := approver && word && w.gate.Slot != "" && w.gateAt < len(w.posts)-w.unposted
		w.step(w.message(from, text, rapid.Bool().Draw(t, "addressed")))
		w.observe(approves)
	}
}

func TestNoBuildWithoutApprovalOfTheCurrentRevisions(t *testing.T) {
	for _, opening := range []string{"spec a limiter", "do fix the typo", "build PRD.md"} {
		t.Run(opening, func(t *testing.T) {
			t.Parallel()
			built := 0
			rapid.Check(t, func(t *rapid.T) {
				w := &witness{script: newScript(t, rita).mention(rita, opening), needsPlan: strings.HasPrefix(opening, "spec")}
				for range 80 {
					w.act(t)
				}
				built += len(w.builds)
			})
			if built < 10 {
				t.Errorf("only %d sequences reached a build, which proves little", built)
			}
		})
	}
}

func FuzzMessage(f *testing.F) {
	for _, seed := range []string{"1C 2B", "/Approve", "changes: x", "review PR #1 with", "spec --repo", "in api", "answer T1", "0A 300B", "repo: \xff", "skip é"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		newScript(t, ana).mention(ana, text)
		atQuestion(t, ana).mention(ana, text)
		building(t, ana).hold(work.Hold{ID: "h", Task: "T1", Text: text, Verbs: []work.Verb{work.Answer}, Options: []string{text}}).mention(ana, text)
		if s := atGate2(t, ana).mention(ana, text); len(s.builds) > 0 && !slices.Contains([]string{wordApprove, wordLater}, Parse(text).Name) {
			t.Errorf("%q passed Gate 2", text)
		}
	})
}
