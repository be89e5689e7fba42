package conversation

import (
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"zoe/chat"
	"zoe/work"
)

var rewrite = flag.Bool("update", false, "rewrite the golden transcript")

func TestTranscript(t *testing.T) {
	s := atQuestion(t, ana).click(ana, "A").click(ana, "Other…").types(ana, "Each user").
		reply(work.Probe, work.Reply{}).reply(work.WritePlan, work.Reply{Text: "Count in Redis."}).
		types(ana, "changes: use a sliding window").reply(work.WritePlan, work.Reply{Text: "Count in Redis, with a sliding window."}).
		types(ben, "批准").reply(work.WritePRD, proposal("# PRD")).click(ana, "Approve and build").
		update(func(b *work.Build) {
			b.State, b.Total, b.Landed, b.Elapsed, b.Usage.USD = work.Running, 2, 1, 14*time.Minute, 1.12
			b.Active = []work.Activity{{Task: "T2", Title: "Wire the middleware", Agent: "codex", Doing: "editing src/limit.ts"}}
		}, work.Event{Kind: work.TaskStarted, Text: "T1 started"}, work.Event{Kind: work.Landed, Text: "T1 landed: Add the counter (+61 -4, npm test passed)"}).
		hold(work.Hold{ID: "h1", Task: "T2", Text: "T2 failed 4 times.", Tail: "FAIL limit.test.ts", Verbs: []work.Verb{work.Retry, work.Skip, work.Cancel}}).
		types(ana, "retry").
		update(func(b *work.Build) {
			b.State, b.Holds, b.Active, b.Landed = work.Ready, nil, nil, 2
			b.Pull = &work.Pull{Number: 41, URL: "https://forge.example/api/pull/41", Ready: "0123456789abcdef"}
		}, work.Event{Kind: work.PRReady, Text: "PR 41 is ready: CI green.", URL: "https://forge.example/api/pull/41", Commit: "0123456789abcdef"}).
		click(merger, "Merge")
	const golden = "testdata/transcript.txt"
	got := transcript(s.posts)
	if *rewrite {
		if err := os.WriteFile(golden, []byte(got), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	want, err := os.ReadFile(golden)
	if diff := cmp.Diff(string(want), got); diff != "" {
		t.Errorf("transcript (%v) (-want +got):\n%s", err, diff)
	}
}

func TestFirstMessage(t *testing.T) {
	tests := []struct {
		text string
		want work.Request
	}{
		{"spec a limiter", work.Request{Kind: work.Interview, Brief: work.Brief{Idea: "a limiter"}}},
		{"fix #123", work.Request{Kind: work.Interview, Brief: work.Brief{Idea: "fix #123"}}},
		{"fix login", work.Request{Kind: work.Interview, Brief: work.Brief{Idea: "fix login"}}},
		{"build a limiter", work.Request{Kind: work.Interview, Brief: work.Brief{Idea: "Build a limiter"}}},
		{"spec repo:API a limiter", work.Request{Kind: work.Interview, Brief: work.Brief{Idea: "a limiter"}}},
		{"spec a limiter --repo api", work.Request{Kind: work.Interview, Brief: work.Brief{Idea: "a limiter"}}},
		{"do in api: fix the typo", work.Request{Kind: work.Scope, Brief: work.Brief{Idea: "fix the typo"}}},
		{"BUILD docs/tasks.yaml", work.Request{Kind: work.LoadPRD, Path: "docs/tasks.yaml", Brief: work.Brief{Idea: "Build docs/tasks.yaml"}}},
		{"Build `PRD.md`.", work.Request{Kind: work.LoadPRD, Path: "PRD.md", Brief: work.Brief{Idea: "Build PRD.md"}}},
		{"build something.", work.Request{Kind: work.Interview, Brief: work.Brief{Idea: "Build something."}}},
		{"Repo:api, a limiter", work.Request{Kind: work.Interview, Brief: work.Brief{Idea: "a limiter"}}},
		{"Review 41, with Codex.", work.Request{Kind: work.Review, Target: "41", Agent: "codex"}},
		{"build", work.Request{Kind: work.LoadPRD, Path: "PRD.md", Brief: work.Brief{Idea: "Build PRD.md"}}},
		{"review PR #41 with Codex for security", work.Request{Kind: work.Review, Target: "41", Agent: "codex", Text: "for security"}},
		{"review 4d79e64 logic", work.Request{Kind: work.Review, Target: "4d79e64", Text: "logic"}},
		{"review main..next --agent mine", work.Request{Kind: work.Review, Target: "main..next", Agent: "mine"}},
	}
	for _, tt := range tests {
		t.Run(tt.text, func(t *testing.T) {
			got := newScript(t, ana).mention(ana, tt.text).said("I am ").request(tt.want.Kind)
			tt.want.ID, tt.want.Repo = got.ID, api.Source
			tt.want.Origin = work.Origin{Platform: "slack", Conversation: "c1", Requester: "slack:ana"}
			if diff := cmp.Diff(tt.want, got); diff != "" {
				t.Errorf("request (-want +got):\n%s", diff)
			}
		})
	}
}

func TestLoneCommandsOpenNoRequest(t *testing.T) {
	for text, want := range map[string]string{
		"help": "spec <idea>", "status": "No build is under way", "pause": "There is no build here",
		"approve": "Nothing here is waiting", "B": "Nothing here is waiting", "review": "What should I review",
		strings.Repeat("long ", 20_000): "Attach it as a file",
	} {
		if s := newScript(t, ana).mention(ana, text).said(want).inert(); s.state.Live() {
			t.Errorf("%.20q left a live conversation", text)
		}
	}
}

func TestBadInputLosesNothing(t *testing.T) {
	t.Run("empty idea", func(t *testing.T) {
		newScript(t, ana).mention(ana, "do").said("What should I build?").types(ben, "hello").silent().
			types(ana, "fix the typo").request(work.Scope)
	})
	t.Run("no repository", func(t *testing.T) {
		early := Sender{Person: ana.Person, Here: thread, Everywhere: []Role{Admin}}
		s := newScript(t, ana).mention(early, "a limiter").said("ZOE_REPO").click(early, "Retry").said("ZOE_REPO").types(ana, "retry")
		if got := s.request(work.Interview).Brief.Idea; got != "a limiter" {
			t.Errorf("idea = %q", got)
		}
	})
	t.Run("unknown repository", func(t *testing.T) {
		newScript(t, ana).mention(ana, "spec repo:nope a limiter").said("no repository called `nope`", "**A.** api").
			mention(ana, "API").request(work.Interview)
	})
	t.Run("model error", func(t *testing.T) {
		s := atGate1(t, ana).click(ana, "Approve").reply(work.WritePRD, work.Reply{Error: "claude is not logged in: run `claude`"})
		s.said("stuck while writing the PRD", "not logged in").types(ana, "approve").inert().click(ana, "Retry")
		if got := s.request(work.WritePRD).Brief; got.Plan != "plan one" || len(got.Answers) != 2 {
			t.Errorf("the retry's brief = %+v", got)
		}
	})
	t.Run("unusable answer", func(t *testing.T) {
		newScript(t, ana).mention(ana, "x y").reply(work.Interview, work.Reply{Questions: []work.Question{{Text: "?"}}}).said("incomplete", "[Retry]")
	})
	t.Run("large file", func(t *testing.T) {
		newScript(t, ana).mention(ana, "see", chat.Attachment{Name: "big.png", Size: chat.MaxFileSize + 1}).said("over 20 MB").inert()
	})
}

func TestChoosingARepository(t *testing.T) {
	with := func(repos ...Access) Sender { return Sender{Person: ana.Person, Here: thread, Repos: repos} }
	web, roles := Repo{Name: "web", Source: "/srv/web"}, []Role{Request}
	both := with(Access{Repo: api, Roles: roles}, Access{Repo: web, Roles: roles})
	byDefault := with(Access{Repo: api, Roles: roles}, Access{Repo: web, Roles: roles, Default: true})
	onlyWeb := with(Access{Repo: api}, Access{Repo: web, Roles: roles})
	for name, s := range map[string]*script{
		"poll":    newScript(t, ana).mention(both, "a page").said("Which repository").types(both, "b"),
		"default": newScript(t, ana).mention(byDefault, "a page"),
		"role":    newScript(t, ana).mention(onlyWeb, "a page"),
		"named":   newScript(t, ana).mention(both, "a page in web"),
	} {
		if got := s.request(work.Interview).Repo; got != web.Source {
			t.Errorf("%s: repository = %s", name, got)
		}
	}
	newScript(t, ana).mention(onlyWeb, "a page repo:api").said("user role slack:ana request api").inert()
}

func TestInterviewAnswers(t *testing.T) {
	answers := func(s *script, kind work.RequestKind) (got []string) {
		for _, a := range s.request(kind).Brief.Answers {
			got = append(got, a.Answer)
		}
		return got
	}
	tests := map[string]struct{ got, want []string }{
		"letters":   {answers(atQuestion(t, ana).types(ana, "b").types(ana, "Z").said("no option Z").types(ana, "2c"), work.Probe), []string{"Answer 503", "Both"}},
		"corrected": {answers(atQuestion(t, ana).types(ana, "A").types(ana, "2A, 1B"), work.Probe), []string{"Answer 503", "Each IP"}},
		"ahead":     {answers(atQuestion(t, ana).types(ana, "1B 2C").said("had not posted question 2").types(ana, "A"), work.Probe), []string{"Answer 503", "Each IP"}},
		"own words": {answers(atQuestion(t, ana).mention(ana, "queue them").types(ana, "other: admins"), work.Probe), []string{"queue them", "admins"}},
		"defaults":  {answers(atQuestion(t, ana).click(ana, "Use all recommendations").said("Each API key"), work.WritePlan), []string{"Let requests through", "Each API key"}},
	}
	for name, tt := range tests {
		if !slices.Equal(tt.got, tt.want) {
			t.Errorf("%s: answers = %q, want %q", name, tt.got, tt.want)
		}
	}
}

func TestFollowUpsAreAskedOnce(t *testing.T) {
	atQuestion(t, ana).types(ana, "A").types(ana, "A").reply(work.Probe, work.Reply{Questions: questions[:1]}).
		said("Question 3 of 3").types(ana, "A").request(work.WritePlan)
}

func TestApproveTwicePassesOneGate(t *testing.T) {
	s := atGate1(t, ana).types(ana, "approve").types(ana, "APPROVE").said("still writing the PRD").inert()
	// The second may also arrive after Gate 2 is stored, having been typed before it was posted.
	s.reply(work.WritePRD, proposal("prd"))
	s.unposted = 1
	s.types(ana, "approve").said("does not count").inert()
	s.unposted = 0
	if s.types(ana, "approve"); len(s.builds) != 1 {
		t.Errorf("got %d builds", len(s.builds))
	}
}

func TestDoubleClickStartsOneBuild(t *testing.T) {
	s := atGate2(t, ana).click(ana, "Approve and build").click(ana, "Approve and build").silent().
		click(ben, "Approve, start later").said("out of date").inert()
	want := work.Origin{Platform: "slack", Conversation: "c1", Requester: "slack:ana", Approver: "slack:ana"}
	if len(s.builds) != 1 || s.builds[0].Origin != want || s.builds[0].Parked || s.builds[0].Spec.Plan != "plan one" {
		t.Errorf("builds = %+v", s.builds)
	}
}

func TestRevisionsVoidOldButtons(t *testing.T) {
	s := atGate2(t, ana)
	plan, prd := s.button("Approve"), s.button("Approve and build")
	s.press(ana, s.button("Request changes"), "fewer tasks").press(ben, prd, "").said("out of date").inert()
	// Even a revision with the same content is a new gate.
	s.reply(work.WritePRD, proposal("prd one")).said("(revision 2)").press(ben, prd, "").inert()
	prd = s.button("Approve and build")
	s.types(ana, "back").said("Gate 1", "(revision 2)").press(ben, prd, "").inert().press(ben, plan, "").inert()
	s.types(ben, "approve").reply(work.WritePRD, proposal("prd three")).types(ben, "later")
	if len(s.builds) != 1 || s.builds[0].Spec.PRD != "prd three" || !s.builds[0].Parked {
		t.Errorf("builds = %+v", s.builds)
	}
}

func TestOnlyExactWordsDecideAGate(t *testing.T) {
	for _, text := range []string{"approve, but drop the cache", "I don't approve", "approved", "yes", "lgtm", "approve?", "reject the null case"} {
		s := atGate2(t, ana).types(ana, text).silent().mention(ana, text)
		if s.request(work.Consult); len(s.builds) > 0 || s.state.first(askPRD) == nil {
			t.Errorf("%q decided the gate", text)
		}
	}
}

func TestRemarksAtAGate(t *testing.T) {
	atGate1(t, ana).mention(ben, "why Redis?").reply(work.Consult, work.Reply{Text: "It is there already."}).said("there already").inert().
		click(ana, "Approve").request(work.WritePRD)

	s := atGate1(t, ana).mention(ana, "use Postgres").reply(work.Consult, work.Reply{IsChange: true}).said("Changes requested by ana")
	if got := s.request(work.WritePlan).Brief.Feedback; !slices.Equal(got, []string{"use Postgres"}) {
		t.Errorf("feedback = %q", got)
	}
	atGate1(t, ana).mention(rita, "use Postgres").reply(work.Consult, work.Reply{IsChange: true}).said("someone else's request").inert()
	atGate2(t, ana).mention(ana, "use Postgres").click(ben, "Approve and build").
		reply(work.Consult, work.Reply{IsChange: true}).said("too late").inert()
	atGate1(t, ana).click(ana, "Request changes").types(ben, "lunch?").silent().types(ana, "review the errors again").request(work.WritePlan)
}

func TestAChangeDuringDraftingDropsTheStaleReply(t *testing.T) {
	s := atGate1(t, ana).click(ana, "Approve")
	stale := s.request(work.WritePRD).ID
	s.mention(ana, "skip the docs").reply(work.Consult, work.Reply{IsChange: true})
	if !slices.Equal(s.last.Withdrawn, []string{stale}) {
		t.Errorf("withdrawn = %q", s.last.Withdrawn)
	}
	s.step(Reply{ID: stale, Reply: proposal("old")}).silent().reply(work.WritePRD, proposal("new")).said("Gate 2")
}

func TestRejectAsksWhyAndIsFinal(t *testing.T) {
	s := atGate2(t, ana).types(ana, "拒绝").said("Rejected by ana", "Why").types(ana, "too costly")
	if want := []Decision{{"slack:ana", "reject: reason", work.Digest("prd one"), "too costly"}}; !slices.Equal(s.last.Decisions, want) {
		t.Errorf("decisions = %+v", s.last.Decisions)
	}
	s.click(ben, "Approve and build").inert().mention(ana, "approve").inert().mention(ana, "resume").inert()
}

func TestRolesAtAGate(t *testing.T) {
	atGate1(t, rita).click(rita, "Approve").said("takes the approve role").inert().
		click(nobody, "Approve").inert().types(nobody, "approve").silent().click(merger, "Reject").inert().
		types(rita, "changes: smaller").request(work.WritePlan)
	atGate1(t, ana).mention(rita, "cancel").said("someone else's request").inert()

	separate := member("ana", Admin)
	separate.Repos[0].Separate = true
	atGate2(t, separate).click(separate, "Approve and build").said("someone other than the requester").inert()
}

func TestGate2ShowsWhatWillRun(t *testing.T) {
	p := proposal("prd")
	p.Proposal.Spec.Checks = []string{"echo ``` && make \u202etset"}
	p.Proposal.Notes = []string{"line 4: *ignored*"}
	for i := range maxListed {
		p.Proposal.Tasks = append(p.Proposal.Tasks, work.Task{ID: fmt.Sprint("U", i), Checks: []string{fmt.Sprint("check ", i)}})
	}
	s := newScript(t, ana).mention(ana, "build PRD.md").reply(work.LoadPRD, p).
		said("````\necho ``` && make \\u202etset\n````", `\*ignored\*`, "… and 2 more", "file SUMMARY.md")
	if all := string(s.last.Posts[2].Message.File.Data); !strings.Contains(all, fmt.Sprint("check ", maxListed-1)) {
		t.Errorf("the summary lacks the last check:\n%s", all)
	}

	p = proposal("prd")
	p.Proposal.Spec.Checks = nil
	newScript(t, ana).mention(ana, "do a thing").reply(work.Scope, p).said("other tasks are unverified")
	p.Proposal.Tasks[1].Checks = nil
	newScript(t, ana).mention(ana, "do a thing").reply(work.Scope, p).said("This build is unverified").
		types(ana, "back").inert().types(ana, "changes: smaller").request(work.Scope)
}

func TestAttachments(t *testing.T) {
	prd, shot := chat.Attachment{Name: "PRD.md", Ref: "1"}, chat.Attachment{Name: "shot.png", Ref: "2"}
	s := newScript(t, ana).mention(ana, "", prd).inert()
	s.step(Fetched{Of: s.state.Unread, Problems: []string{"I could not read PRD.md: 500."}}).said("could not read").click(ana, "Retry")
	s.step(Fetched{Of: s.state.Unread, Uploads: []work.Upload{{ID: "u1", Name: "PRD.md"}}})
	if got := s.request(work.LoadPRD).Upload; got == nil || got.ID != "u1" || s.state.Fetching() {
		t.Errorf("upload = %+v", got)
	}

	s = newScript(t, ana)
	m := s.message(ana, "make it look like this", true)
	m.Files, m.Threaded = []chat.Attachment{shot}, true
	s.step(m).step(Fetched{Of: s.state.Unread, Earlier: []string{"ben: it is ugly"}, Uploads: []work.Upload{{ID: "u2"}}})
	if got := s.request(work.Interview).Brief; len(got.Uploads) != 1 || len(got.Earlier) != 1 {
		t.Errorf("brief = %+v", got)
	}
}

func TestAGateGetsOneReminderAndThenExpires(t *testing.T) {
	s := atGate1(t, ana).step(Tick{}).silent()
	s.now = s.state.Due()
	s.step(Tick{}).said("pings ana", "Gate 1 is still waiting").step(Tick{}).silent()
	s.now = s.state.Due()
	if s.step(Tick{}).said("14 days").click(ana, "Approve").inert(); s.state.Live() || !s.state.Due().IsZero() {
		t.Errorf("state = %+v", s.state)
	}
}

func TestStatusAndCancelWhileDrafting(t *testing.T) {
	s := atGate1(t, ana).types(ana, "status").said("[Approve]").click(ana, "Approve")
	if got := strings.Count(transcript(s.last.Posts), "Approved by ana"); got != 2 {
		t.Errorf("%d copies were rewritten, want 2", got)
	}
	s.mention(ana, "pause").said("no build yet").mention(ana, "spec another").said("still about").inert()
	s.types(ana, "cancel").said("Nothing was built").reply(work.WritePRD, proposal("late")).silent()
}

func TestAGateOnAnEmptyScreenComesWithWhatItAsksAbout(t *testing.T) {
	atGate1(t, ana).step(Recap{}).said("plan one", "[Approve]")
	s := atGate2(t, ana).step(Recap{}).said("file PRD.md", "npm run lint", "[Approve and build]")
	if s.types(ana, "status"); len(s.last.Posts) != 1 {
		t.Errorf("status repeated more than the gate:\n%s", transcript(s.last.Posts))
	}
}
