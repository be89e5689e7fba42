package main_test

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"zoe/chat"
	"zoe/internal/chattest"
	"zoe/internal/zoetest"
)

// wantTranscript compares a chat with its golden file. ZOE_TEST_UPDATE=1 rewrites the file.
func (r *room) wantTranscript(got string) {
	r.t.Helper()
	got = strings.NewReplacer(strings.TrimPrefix(r.repo.Branch(), "zoe/"), "<id>", r.z.Root, "").Replace(got)
	got = regexp.MustCompile(`\b[0-9a-f]{7,40}\b`).ReplaceAllString(got, "<commit>")
	got = regexp.MustCompile(`\b(\d+m)?\d+ ?(s|min)\b`).ReplaceAllString(got, "<time>")
	path := filepath.Join("testdata", "chat", string(r.Platform())+".txt")
	if os.Getenv("ZOE_TEST_UPDATE") != "" {
		if err := os.WriteFile(path, []byte(got), 0o644); err != nil {
			r.t.Fatal(err)
		}
	}
	want, err := os.ReadFile(path)
	if diff := cmp.Diff(string(want), got); err != nil || diff != "" {
		r.t.Errorf("%s differs (-want +got): %v\n%s", path, err, diff)
	}
}

func TestChatFromMentionToBranch(t *testing.T) {
	revised := strings.Replace(zoetest.PlanAnswer, "Greet visitors.", "Greet visitors by name.", 1)
	agent := zoetest.Agent{Answers: map[string]string{
		"plan": "if [ $TRY = 1 ]; then " + zoetest.Say(zoetest.PlanAnswer) + "; else " + zoetest.Say(revised) + "; fi",
	}}
	inEachRoom(t, agent, func(t *testing.T, r *room) {
		// A prompt is rewritten once it is answered, so the transcript shows it both ways.
		asked := map[string]chattest.Message{}
		root := r.Mention(r.ana, r.dev, "spec greet visitors")
		prompt := func(text, button string) chattest.Message {
			m := r.prompt(root, text, button)
			asked[m.ID] = m
			return m
		}
		r.Click(r.ana, prompt("Question 1", "B"), "B")
		second := prompt("Question 2", "C")
		r.Reply(r.ana, r.Reply(r.bob, root, "ana, marketing wants it short"), "thanks, bob")
		r.Reply(r.ana, second, "c")
		r.answerForm(prompt("Question 3", "Other"), "Other", "Once a day")
		r.answerForm(prompt("Gate 1", "Approve"), "Request changes", "Greet them by name")
		r.Click(r.bob, prompt("revision 2", "Approve"), "Approve")
		gate := prompt("Gate 2", "Approve and build")
		r.wantRuns(map[string]int{"T1": 0})
		r.Reply(r.ana, gate, "批准")
		r.finished(root)
		private := r.Await(chatFinished, chattest.InChannel(r.Private(r.ana)))
		r.WaitUntil("the last edits", func() bool {
			return !slices.ContainsFunc(r.Posted(), func(m chattest.Message) bool { return len(m.Buttons) > 0 })
		})

		var transcript []string
		for _, m := range r.Messages(chattest.InThread(root)) {
			if before, ok := asked[m.ID]; ok {
				transcript = append(transcript, before.String()+strings.Replace(m.String(), "zoe  ", "edit ", 1))
			} else {
				transcript = append(transcript, m.String())
			}
		}
		r.wantTranscript(strings.Join(append(transcript, "In private:\n", private.String()), "\n"))

		r.wantBuilt()
		r.wantRuns(map[string]int{"interview": 1, "plan": 2, "prd": 1, "consult": 0, "T1": 1, "T2": 1})
		for _, said := range []string{"Members", "Terse", "Once a day", "Greet them by name"} {
			if !strings.Contains(r.z.Prompt("plan", 2), said) {
				t.Errorf("the second plan's prompt lacks %q", said)
			}
		}
		approved := string(r.Await("PRD: Greeting").Files[0].Data)
		if got := r.repo.Show(r.repo.Branch(), "projects/greeting/PRD.md"); got != strings.ReplaceAll(approved, "[ ]", "[x]") {
			t.Errorf("the branch's PRD is not the approved one, ticked:\n%s", got)
		}
	})
}

func TestChatDecidesOnceAndOnlyForThoseAllowed(t *testing.T) {
	inEachRoom(t, zoetest.Agent{}, func(t *testing.T, r *room) {
		root, first := r.toGate1()

		eve := r.Person("eve")
		r.Click(eve, first, "Approve")
		if refusal := r.Await("ZOE_USERS"); !strings.Contains(refusal.Text, eve.Key()) {
			t.Errorf("the stranger is not told their id: %s", refusal)
		}
		r.Reply(eve, first, "approve")

		r.answerForm(first, "Request changes", "Greet them by name")
		second := r.prompt(root, "revision 2", "Approve")
		r.Click(r.bob, first, "Approve")
		r.Await("out of date")
		r.wantRuns(map[string]int{"prd": 0})

		// Both are typed before Gate 2 exists, and one is delivered only after it has appeared.
		_, late := r.Write(chattest.Post{From: r.ana, Under: &second, Text: "approve"})
		r.Reply(r.ana, second, "APPROVE")
		gate := r.prompt(root, "Gate 2", "Approve and build")
		r.Deliver(late)
		r.Await("does not count")
		r.wantRuns(map[string]int{"prd": 1, "T1": 0})

		r.Deliver(r.Click(r.ana, gate, "Approve and build"))
		r.Click(r.ana, gate, "Approve and build")
		r.Click(r.bob, gate, "Approve and build")
		r.finished(root)
		r.wantBuilt()
		r.wantRuns(map[string]int{"T1": 1, "T2": 1})
	})
}

func TestChatTakesRepeatedAndReorderedEvents(t *testing.T) {
	inEachRoom(t, zoetest.Agent{}, func(t *testing.T, r *room) {
		root, mention := r.Write(chattest.Post{From: r.ana, In: r.dev, Mention: true, Text: "greet visitors"})
		r.Deliver(mention)
		r.Deliver(mention)
		first := r.prompt(root, "Question 1", "A")
		_, earlier := r.Write(chattest.Post{From: r.ana, Under: &first, Text: "A"})
		_, later := r.Write(chattest.Post{From: r.ana, Under: &first, Text: "B"})
		r.Deliver(later)
		r.prompt(root, "Question 2", "A")
		r.Deliver(earlier)
		r.Deliver(later)
		r.Deliver(mention)
		r.Await("I took no answer")
		r.press(root, "Question 2", "Use all")
		r.prompt(root, "Gate 1", "Approve")
		if prompt := r.z.Prompt("plan", 1); !strings.Contains(prompt, "Members") || !strings.Contains(prompt, "Friendly") {
			t.Errorf("an answer went to the wrong question:\n%s", prompt)
		}
		r.wantRuns(map[string]int{"interview": 1})
		r.wantOnce(root, "Question 1", "Question 2", "I took no answer")
	})
}

func TestChatKeepsConversationsApart(t *testing.T) {
	inEachRoom(t, zoetest.Agent{}, func(t *testing.T, r *room) {
		file := chat.File{Name: "PRD.md", Data: []byte("# Farewell\n\n- [ ] Say goodbye\n")}
		anas, bobs := r.Mention(r.ana, r.dev, "build PRD.md"), r.Mention(r.bob, r.dev, "", file)
		anasGate, bobsGate := r.prompt(anas, "Gate 2", "Reject"), r.prompt(bobs, "Gate 2", "Reject")
		r.Reply(r.ana, anasGate, "reject")
		r.Reply(r.bob, bobsGate, "approve")
		r.finished(bobs)
		r.Await("Nothing was built", chattest.InThread(anas))
		if got := r.repo.Show(r.repo.Branch(), "T1.txt"); got != "Say goodbye\n" {
			t.Errorf("built %q, want the attached PRD's task", got)
		}
		if crossed := r.Posted(chattest.InThread(anas), chattest.Containing("goodbye")); len(crossed) > 0 {
			t.Errorf("in ana's thread: %s", crossed)
		}
		r.wantRuns(map[string]int{"interview": 0, "T1": 1, "T2": 0})
	})
}

func TestChatInPrivateParksABuildUntilStart(t *testing.T) {
	inEachRoom(t, zoetest.Agent{}, func(t *testing.T, r *room) {
		r.DM(r.ana, "build PRD.md")
		r.Click(r.ana, r.Await("Gate 2"), "Approve, start later")
		r.Await("", chattest.WithButton("Start"))
		r.wantRuns(map[string]int{"T1": 0})
		r.DM(r.ana, "start")
		r.Await(chatFinished, chattest.InChannel(r.Private(r.ana)))
		r.wantBuilt()
	})
}

func TestChatGivesTheInterviewFilesAndEarlierMessages(t *testing.T) {
	inEachRoom(t, zoetest.Agent{}, func(t *testing.T, r *room) {
		root := r.Say(chattest.Post{From: r.bob, In: r.dev, Text: "the shop feels cold"})
		notes := chat.File{Name: "notes.txt", Data: []byte("Say bonjour.")}
		r.Say(chattest.Post{From: r.ana, Under: &root, Mention: true, Text: "spec warm it up", Files: []chat.File{notes}})
		r.prompt(root, "Question 1", "A")
		prompt := r.z.Prompt("interview", 1)
		if !strings.Contains(prompt, "notes.txt") || r.Platform() != chat.Telegram && !strings.Contains(prompt, "the shop feels cold") {
			t.Errorf("the prompt lacks the file or the thread:\n%s", prompt)
		}
	})
}

func TestChatShowsLongHostileTextWithoutPinging(t *testing.T) {
	const hostile = "@everyone <!channel> <@UBOB> </b> 计划 👨‍👩‍👧 &amp; "
	// An answer of 100 KB is sent back to the model. The next is just within what the planner takes.
	const repeats = 200
	say := func(n int) string {
		return zoetest.Say(`{"isChange":false,"answer":"` + strings.Repeat(hostile, n) + `The end."}`)
	}
	agent := zoetest.Agent{Answers: map[string]string{
		"consult": "if [ $TRY = 1 ]; then " + say(100_000/len(hostile)+1) + "; else " + say(repeats) + "; fi",
	}}
	inEachRoom(t, agent, func(t *testing.T, r *room) {
		root := r.Mention(r.ana, r.dev, "build", chat.File{Name: "PRD.md", Data: []byte("# " + hostile + "\n\n- [ ] " + hostile + "\n")})
		gate := r.prompt(root, "Gate 2", "Approve")
		question := r.Say(chattest.Post{From: r.ana, Under: &gate, Mention: true, Text: "why?"})
		r.Await("end.")
		answer := chattest.Transcript(r.Posted(chattest.After(question)))
		for _, part := range []string{"<!channel>", "</b>", "👨‍👩‍👧"} {
			if got := strings.Count(answer, part); got != repeats {
				t.Errorf("%s arrived %d times, want %d", part, got, repeats)
			}
		}
		r.Click(r.ana, gate, "Approve and build")
		r.finished(root)
		for _, m := range r.Posted() {
			if slices.ContainsFunc(m.Pinged, func(id string) bool { return id != r.ana.ID }) {
				t.Errorf("%q were pinged by %.200s", m.Pinged, m.Raw)
			}
		}
	})
}
