package conversation

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/google/go-cmp/cmp"

	"zoe/chat"
	"zoe/work"
)

// tester is what both *testing.T and *rapid.T provide.
type tester interface {
	Helper()
	Fatalf(format string, args ...any)
}

var (
	thread = chat.Place{Platform: chat.Slack, Channel: "C1", Thread: "1"}
	api    = Repo{Name: "api", Source: "/srv/api"}

	ana    = member("ana", Request, Approve)
	ben    = member("ben", Request, Approve)
	rita   = member("rita", Request)
	merger = member("meg", Merge)
	nobody = member("eve")
)

func member(name string, roles ...Role) Sender {
	return Sender{Person: chat.Person{Platform: chat.Slack, ID: name, Name: name}, Here: thread, Repos: []Access{{Repo: api, Roles: roles}}}
}

// script drives one conversation as the bot would. The state goes through JSON at every step, as
// it would through a restart.
type script struct {
	t     tester
	state State
	now   time.Time
	build *work.Build
	// last holds the effects of the latest step, and the fields below those of all steps.
	last     Effects
	posts    []Post
	requests []work.Request
	builds   []Approved
	commands []work.Command
	// unposted is how many of the newest posts have yet to reach the platform.
	unposted int
}

func newScript(t tester, requester Sender) *script {
	return &script{t: t, now: time.Unix(1e9, 0).UTC(), state: State{ID: "c1", Place: requester.Here, Requester: requester.Person}}
}

func (s *script) marshal(state State) string {
	data, err := json.Marshal(state)
	if err != nil {
		s.t.Fatalf("encoding the state: %v", err)
	}
	return string(data)
}

func (s *script) step(e Event) *script {
	s.t.Helper()
	before := s.marshal(s.state)
	next, effects := Step(s.state, e, Env{Now: s.now, Reminder: time.Hour, PublicURL: "https://zoe.example"})
	if after := s.marshal(s.state); after != before {
		s.t.Fatalf("Step changed the state that it was given:\n%s", cmp.Diff(before, after))
	}
	s.state = State{}
	if err := json.Unmarshal([]byte(s.marshal(next)), &s.state); err != nil {
		s.t.Fatalf("decoding the state: %v", err)
	}
	s.last, s.posts = effects, append(s.posts, effects.Posts...)
	s.requests, s.commands = append(s.requests, effects.Requests...), append(s.commands, effects.Commands...)
	if effects.Build != nil {
		s.builds = append(s.builds, *effects.Build)
		s.build = &work.Build{ID: s.state.ID, Title: effects.Build.Spec.Title, Repo: api.Source, Branch: "zoe/c1", State: s.state.BuildState, Origin: effects.Build.Origin}
	}
	return s
}

func (s *script) message(from Sender, text string, addressed bool) Message {
	from.Build = s.build
	m := Message{Sender: from, ID: "9", Text: text, Addressed: addressed, Threaded: s.state.Phase != ""}
	for _, p := range s.posts[:len(s.posts)-s.unposted] {
		m.Seen = append(m.Seen, p.Slot)
	}
	return m
}

// mention types to Zoe, and types writes in the thread without addressing anyone.
func (s *script) mention(from Sender, text string, files ...chat.Attachment) *script {
	s.t.Helper()
	m := s.message(from, text, true)
	m.Files = files
	return s.step(m)
}

func (s *script) types(from Sender, text string) *script {
	s.t.Helper()
	return s.step(s.message(from, text, false))
}

// button returns the id of the newest button with a label.
func (s *script) button(label string) string {
	s.t.Helper()
	for _, p := range slices.Backward(s.posts) {
		if i := slices.IndexFunc(p.Message.Buttons, func(b chat.Button) bool { return b.Label == label }); i >= 0 {
			return p.Message.Buttons[i].ID
		}
	}
	s.t.Fatalf("no button %q in:\n%s", label, transcript(s.posts))
	return ""
}

func (s *script) press(from Sender, button, text string) *script {
	s.t.Helper()
	from.Build = s.build
	return s.step(Click{Sender: from, Button: button, Text: text})
}

func (s *script) click(from Sender, label string) *script {
	s.t.Helper()
	return s.press(from, s.button(label), "")
}

// request returns the newest request, which must be of a kind.
func (s *script) request(kind work.RequestKind) work.Request {
	s.t.Helper()
	if len(s.requests) == 0 || s.requests[len(s.requests)-1].Kind != kind {
		s.t.Fatalf("want a request for %s, got %+v after:\n%s", kind, s.requests, transcript(s.posts))
	}
	return s.requests[len(s.requests)-1]
}

func (s *script) reply(kind work.RequestKind, r work.Reply) *script {
	s.t.Helper()
	return s.step(Reply{ID: s.request(kind).ID, Reply: r})
}

// update changes the build and reports it.
func (s *script) update(change func(*work.Build), events ...work.Event) *script {
	s.t.Helper()
	change(s.build)
	return s.step(Update{Build: *s.build, Events: events})
}

func (s *script) hold(h work.Hold) *script {
	s.t.Helper()
	return s.update(func(b *work.Build) { b.State, b.Holds = work.Blocked, append(b.Holds, h) }, work.Event{Kind: work.NeedsYou, Text: h.Text, Hold: &h})
}

// said checks the posts of the latest step.
func (s *script) said(texts ...string) *script {
	s.t.Helper()
	for _, text := range texts {
		if got := transcript(s.last.Posts); !strings.Contains(got, text) {
			s.t.Fatalf("want %q in:\n%s", text, got)
		}
	}
	return s
}

// inert checks that the latest step did nothing but talk.
func (s *script) inert() *script {
	s.t.Helper()
	got := s.last
	got.Posts = slices.DeleteFunc(slices.Clone(got.Posts), func(p Post) bool { return p.Mode == "" && p.Message.Buttons == nil })
	if got.Build != nil || len(got.Posts)+len(got.Requests)+len(got.Commands)+len(got.Decisions)+len(got.Withdrawn) > 0 {
		s.t.Fatalf("want no effect, got %+v", got)
	}
	return s
}

func (s *script) silent() *script {
	s.t.Helper()
	if len(s.last.Posts) > 0 {
		s.t.Fatalf("want silence, got:\n%s", transcript(s.last.Posts))
	}
	return s.inert()
}

// commanded checks that the latest step sent exactly one command.
func (s *script) commanded(want work.Command) *script {
	s.t.Helper()
	if len(s.last.Commands) != 1 {
		s.t.Fatalf("want one command, got %+v and:\n%s", s.last.Commands, transcript(s.last.Posts))
	}
	got := s.last.Commands[0]
	want.ID = got.ID
	if want.Build == "" {
		want.Build = s.state.ID
	}
	if diff := cmp.Diff(want, got); diff != "" {
		s.t.Fatalf("command (-want +got):\n%s", diff)
	}
	return s
}

func transcript(posts []Post) string {
	var out strings.Builder
	for _, p := range posts {
		var marks []string
		if p.To.Person != "" {
			marks = append(marks, "to "+p.To.Person)
		} else if p.To == Webhooks {
			marks = append(marks, "to the webhooks")
		}
		if p.Message.File != nil {
			marks = append(marks, "file "+p.Message.File.Name)
		}
		if p.Message.Mention != "" {
			marks = append(marks, "pings "+p.Message.Mention)
		}
		fmt.Fprintf(&out, "%s\n%s\n", join(" ", "---", string(p.Mode), strings.Join(marks, ", ")), p.Message.Text)
		for _, b := range p.Message.Buttons {
			fmt.Fprintf(&out, "[%s]", b.Label)
		}
		if p.Message.Buttons != nil {
			out.WriteString("\n")
		}
	}
	return out.String()
}

var questions = []work.Question{
	{Text: "What happens when Redis is down?", Options: []string{"Let requests through", "Answer 503"}, Reason: "`src/cache.ts` already does"},
	{Text: "Who is limited?", Options: []string{"Each IP", "Each API key", "Both"}, Recommended: 1, Reason: "clients share IPs"},
}

func proposal(prd string) work.Reply {
	return work.Reply{Proposal: &work.Proposal{
		Spec: work.Spec{
			Title: "Rate limiter", Path: "projects/rate-limiter/PRD.md", PRD: prd, Setup: "npm ci", Checks: []string{"npm test", "npm run lint"},
			Settings: work.Settings{MaxRetries: 3, Budget: work.Budget{USD: 10, Time: 2 * time.Hour, Iterations: 20}},
		},
		Tasks: []work.Task{
			{ID: "T1", Title: "Add the counter"},
			{ID: "T2", Title: "Wire the middleware", After: []string{"T1"}, Checks: []string{"npm test -- limit"}},
		},
		Slots: 1, Vendors: []string{"Anthropic (claude)", "OpenAI (codex)"}, Unpriced: []string{"codex"},
	}}
}

func atQuestion(t tester, requester Sender) *script {
	t.Helper()
	return newScript(t, requester).mention(requester, "spec a rate limiter").
		reply(work.Interview, work.Reply{Text: "You want a rate limiter in api.", Questions: questions})
}

func atGate1(t tester, requester Sender) *script {
	t.Helper()
	return atQuestion(t, requester).types(requester, "recommended").reply(work.WritePlan, work.Reply{Text: "plan one"})
}

func atGate2(t tester, requester Sender) *script {
	t.Helper()
	return atGate1(t, requester).click(ben, "Approve").reply(work.WritePRD, proposal("prd one"))
}

func building(t tester, requester Sender) *script {
	t.Helper()
	return atGate2(t, requester).click(ben, "Approve and build").update(func(b *work.Build) { b.State, b.Total = work.Running, 2 })
}
