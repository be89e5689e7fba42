package conversation

import (
	"testing"

	"zoe/chat"
	"zoe/work"
)

func TestBuildCommands(t *testing.T) {
	for text, want := range map[string]work.Command{
		"start": {Verb: work.Start}, "Pause": {Verb: work.Pause}, "resume": {Verb: work.Resume}, "cancel": {Verb: work.Cancel},
		"retry": {Verb: work.Retry}, "skip T2": {Verb: work.Skip, Task: "T2"}, "done T2": {Verb: work.Done, Task: "T2"}, "raise": {Verb: work.Raise},
		"steer use the Redis client": {Verb: work.Steer, Text: "use the Redis client"}, "changes: add a header": {Verb: work.Change, Text: "add a header"},
	} {
		want.By = "slack:ana"
		building(t, ana).types(ana, text).commanded(want).types(rita, text).said("approve role").inert()
	}
}

func TestPeopleTalkingAreLeftAlone(t *testing.T) {
	for _, text := range []string{"skip it", "done deal", "do it", "review it later", "spec looks fine", "answer me", "a", "start over", "status quo", "merge", "later", "done", "fix"} {
		building(t, ana).types(ana, text).silent()
	}
	building(t, ana).types(nobody, "cancel").silent()
}

func TestLookingAtABuild(t *testing.T) {
	s := building(t, ana).types(rita, "logs T2")
	if got := s.request(work.ShowLogs); got.Build != "c1" || got.Task != "T2" {
		t.Errorf("request = %+v", got)
	}
	s.reply(work.ShowLogs, work.Reply{File: &work.File{Name: "T2.log", Text: "ok"}}).said("file T2.log")
	s.types(ana, "diff").reply(work.ShowDiff, work.Reply{Error: "nothing has landed"}).said("nothing has landed")
	if got := s.mention(ana, "review with gemini error paths").request(work.Review); got.Target != "c1" || got.Agent != "gemini" || got.Text != "error paths" {
		t.Errorf("request = %+v", got)
	}
	s.types(ana, "status").said("0/2", "[dashboard](<https://zoe.example/builds/c1>)")
}

func TestCardButtonsFollowTheBuild(t *testing.T) {
	s := building(t, ana).click(rita, "Pause").inert().click(ana, "Pause").commanded(work.Command{Verb: work.Pause, By: "slack:ana"})
	s.update(func(b *work.Build) { b.State = work.Paused }).said("[Resume][Cancel]").click(ana, "Pause").said("out of date").inert()
	s.update(func(*work.Build) {}).silent().press(ana, "c1.card.merge", "").inert()
}

func TestHolds(t *testing.T) {
	failed := func(id, task string) work.Hold {
		return work.Hold{ID: id, Task: task, Text: task + " failed.", Verbs: []work.Verb{work.Retry, work.Skip, work.Allow, work.Cancel}}
	}
	asked := work.Hold{ID: "q", Task: "T1", Text: "Which port?", Verbs: []work.Verb{work.Answer, work.Skip}, Options: []string{"80", "8080"}}
	answer := func(text string) work.Command {
		return work.Command{Verb: work.Answer, Task: "T1", Hold: "q", Text: text, By: "slack:ana"}
	}
	t.Run("typed twice", func(t *testing.T) {
		building(t, ana).hold(failed("h1", "T1")).types(ana, "skip").commanded(work.Command{Verb: work.Skip, Task: "T1", Hold: "h1", By: "slack:ana"}).
			types(ana, "skip").inert().update(func(b *work.Build) { b.Holds = nil }).mention(ana, "skip").said("Which task").inert()
	})
	t.Run("several", func(t *testing.T) {
		building(t, ana).hold(failed("h1", "T1")).hold(failed("h2", "T2")).types(ana, "retry").said("name the task").inert().
			types(ana, "retry t2").commanded(work.Command{Verb: work.Retry, Task: "T2", Hold: "h2", By: "slack:ana"})
	})
	t.Run("of a task and of the build", func(t *testing.T) {
		building(t, ana).hold(failed("h1", "")).hold(failed("h2", "T2")).
			types(ana, "retry").commanded(work.Command{Verb: work.Retry, Hold: "h1", By: "slack:ana"})
	})
	t.Run("unseen", func(t *testing.T) {
		s := building(t, ana).mention(ana, "allow").inert().hold(failed("h1", "T1"))
		s.unposted = len(s.last.Posts)
		s.types(ana, "allow").said("does not count").inert()
	})
	t.Run("allowing takes an approver", func(t *testing.T) {
		building(t, rita).hold(failed("h1", "T1")).click(rita, "Allow").inert().
			click(rita, "Retry").commanded(work.Command{Verb: work.Retry, Task: "T1", Hold: "h1", By: "slack:rita"})
	})
	t.Run("refused", func(t *testing.T) {
		s := building(t, ana).hold(failed("h1", "T1")).click(ana, "Skip")
		s.update(func(*work.Build) {}, work.Event{Kind: work.Refused, Command: s.commands[0].ID, Text: "Not now."}).said("Not now.", "[Retry]").
			click(ana, "Retry").commanded(work.Command{Verb: work.Retry, Task: "T1", Hold: "h1", By: "slack:ana"})
	})
	t.Run("answered elsewhere", func(t *testing.T) {
		building(t, ana).hold(failed("h1", "T1")).update(func(b *work.Build) { b.Holds = nil }).said("No longer waiting", "rewrite to ana").click(ana, "Retry").inert()
	})
	t.Run("an agent's question", func(t *testing.T) {
		building(t, ana).hold(asked).said("**B.** 8080", "[A][B][Other…][Skip]").types(ana, "b").commanded(answer("8080"))
		building(t, ana).hold(asked).mention(ana, "use 443").commanded(answer("use 443"))
		building(t, ana).hold(asked).mention(ana, "answer T1 A").commanded(answer("80"))
		building(t, ana).hold(asked).click(ana, "Other…").types(ana, "any").commanded(answer("any"))
	})
}

func ready(t tester) *script {
	return building(t, ana).update(func(b *work.Build) { b.State, b.Pull = work.Ready, &work.Pull{Number: 41, Ready: "abc"} },
		work.Event{Kind: work.PRReady, Text: "PR 41 is ready.", Commit: "abc"})
}

func TestMergeTakesItsOwnRole(t *testing.T) {
	ready(t).click(member("root", Admin), "Merge").said("user role slack:root merge api").inert().types(ana, "merge").inert().
		click(merger, "Merge").commanded(work.Command{Verb: work.MergePR, Text: "abc", By: "slack:meg"}).click(merger, "Merge").inert()
}

func TestAPushVoidsMerge(t *testing.T) {
	ready(t).update(func(b *work.Build) { b.Pull.Ready = "" }).said("has changed since").click(merger, "Merge").inert()

	// The click can come before the update does.
	s := ready(t)
	s.build.Pull.Ready = "def"
	if s.click(merger, "Merge").said("out of date"); len(s.commands) > 0 {
		t.Errorf("commands = %+v", s.commands)
	}
}

func TestAChangeOutlivesTheCommitThatItWasTypedUnder(t *testing.T) {
	s := ready(t)
	s.build.Pull.Ready = ""
	s.types(ana, "changes: also log it").commanded(work.Command{Verb: work.Change, Text: "also log it", By: "slack:ana"})
}

func TestRequestsAfterTheBuildBecomeChanges(t *testing.T) {
	want := work.Command{Verb: work.Change, Text: "also log it", By: "slack:ana"}
	s := ready(t)
	s.press(ana, s.button("Request changes"), "also log it").commanded(want)
	ready(t).mention(ana, "also log it").reply(work.Consult, work.Reply{IsChange: true}).commanded(want)
	building(t, rita).mention(rita, "also log it").reply(work.Consult, work.Reply{IsChange: true}).said("approve role").inert()
}

func TestCommandsForAnotherBuild(t *testing.T) {
	named := func(from Sender, text, repo string) *script {
		s := newScript(t, from)
		m := s.message(from, text, true)
		m.Named = &work.Build{ID: "b7", Title: "Other", Repo: repo}
		return s.step(m)
	}
	named(ana, "skip b7 T2", api.Source).commanded(work.Command{Build: "b7", Verb: work.Skip, Task: "T2", By: "slack:ana"})
	named(rita, "cancel b7", api.Source).inert()
	named(ana, "diff b7", "/srv/secret").said("request role").inert()
	named(rita, "review b7 security", api.Source).reply(work.Review, work.Reply{Text: "No findings."}).said("No findings.")
}

func TestEngineTextStaysText(t *testing.T) {
	building(t, ana).update(func(*work.Build) {}, work.Event{Kind: work.CIFailed, Text: "# [x](y) <!channel> a_b", Tail: "```\n@everyone"}).
		said(`\# \[x\](y) \<!channel> a_b`, "````\n```\n@everyone\n````")
}

func TestRoute(t *testing.T) {
	private := ana
	private.Here = chat.Place{Platform: chat.Slack, Channel: "D1", Direct: true}
	named := func(id string, s *script) State { s.state.ID = id; return s.state }
	local := func(s *script) *script { s.state.Place = private.Here; return s }
	draft, running := named("draft", atGate1(t, private)), named("running", local(building(t, ana)))
	finished := named("finished", local(building(t, ana)).update(func(b *work.Build) { b.State = work.Finished }))
	elsewhere := named("elsewhere", atGate1(t, ana))
	held := named("held", building(t, ana).hold(work.Hold{ID: "h", Task: "T1", Verbs: []work.Verb{work.Retry}}))
	tests := []struct {
		text, want string
		recent     []State
	}{
		{"approve", "draft", []State{elsewhere, running, draft}},
		{"cancel", "draft", []State{running, draft}},
		{"pause", "running", []State{draft, running}},
		{"why?", "draft", []State{running, draft}},
		{"retry", "held", []State{running, held}},
		{"pause", "ask", []State{running, held}},
		{"diff", "finished", []State{finished}},
		{"a new idea", "", []State{elsewhere, held, finished}},
		{"approve", "", []State{elsewhere}},
	}
	for _, tt := range tests {
		got := ""
		if s, question := Route(tt.recent, Message{Sender: private, Text: tt.text, Addressed: true}); s != nil {
			got = s.ID
		} else if question != "" {
			got = "ask"
		}
		if got != tt.want {
			t.Errorf("%q went to %q, want %q", tt.text, got, tt.want)
		}
	}
}

func TestYields(t *testing.T) {
	in := func(state work.State) *script {
		return building(t, ana).update(func(b *work.Build) { b.State = state })
	}
	tests := []struct {
		s    *script
		text string
		want bool
	}{
		{atGate1(t, ana), "spec more", false},
		{atGate1(t, ana).types(ana, "cancel"), "another idea", true},
		{atGate1(t, ana).types(ana, "reject"), "too costly", false},
		{atGate1(t, ana).types(ana, "reject"), "spec more", true},
		{in(work.Running), "do more", false},
		{in(work.Finished), "also log it", false},
		{in(work.Finished), "do more", true},
		{in(work.Merged), "another idea", true},
		{in(work.Merged), "diff", false},
	}
	for i, tt := range tests {
		if got := tt.s.state.Yields(tt.s.message(ana, tt.text, true)); got != tt.want {
			t.Errorf("case %d, %q: Yields = %v", i, tt.text, got)
		}
	}
}

func TestResumingACancelledBuildTakesAnApprover(t *testing.T) {
	s := building(t, rita).update(func(b *work.Build) { b.State = work.Paused })
	s.types(rita, "resume").commanded(work.Command{Verb: work.Resume, By: "slack:rita"})
	s.update(func(b *work.Build) { b.State = work.Cancelled }).types(rita, "resume").said("approve role").inert()
}

func TestACrashThatIsBeingRetriedStillHasButtons(t *testing.T) {
	crashed := func() *script {
		return building(t, ana).update(func(*work.Build) {}, work.Event{Kind: work.Crashed, Task: "T1", Text: "T1 crashed."}).said("[Retry][Skip][Cancel]")
	}
	crashed().click(ana, "Skip").commanded(work.Command{Verb: work.Skip, Task: "T1", By: "slack:ana"})
	crashed().update(func(*work.Build) {}, work.Event{Kind: work.Landed, Task: "T1"}).said("No longer waiting").click(ana, "Skip").inert()
	crashed().hold(work.Hold{ID: "h", Task: "T1", Verbs: []work.Verb{work.Retry}}).
		types(ana, "retry").commanded(work.Command{Verb: work.Retry, Task: "T1", Hold: "h", By: "slack:ana"})
}
