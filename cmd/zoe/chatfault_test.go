package main_test

import (
	"database/sql"
	"errors"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"zoe/chat"
	"zoe/internal/chattest"
	"zoe/internal/zoetest"
	"zoe/store"
)

func TestChatContinuesAfterAKillAtEveryStep(t *testing.T) {
	agent := zoetest.Agent{
		Build:   `await $ZOE_TASK_ID; echo done >$ZOE_TASK_ID.txt`,
		Answers: map[string]string{"interview": "await questions; " + zoetest.Say(zoetest.InterviewAnswer)},
	}
	inEachRoom(t, agent, func(t *testing.T, r *room) {
		root := r.Mention(r.ana, r.dev, "spec greet visitors")
		r.z.WaitForRun("interview", 1)
		r.restart()
		r.z.Release("questions")
		for _, step := range [][2]string{
			{"Question 1", "A"}, {"Question 2", "Use all"}, {"Gate 1", "Request changes"}, {"revision 2", "Approve"}, {"Gate 2", "Approve and build"},
		} {
			old := r.prompt(root, step[0], step[1])
			r.restart()
			if step[1] == "Request changes" {
				r.answerForm(old, step[1], "Greet them by name")
			} else {
				r.Click(r.ana, old, step[1])
			}
		}
		for _, task := range []string{"T1", "T2"} {
			r.z.WaitForRun(task, 1)
			r.restart()
			r.z.Release(task)
		}
		r.finished(root)
		r.wantBuilt()
		r.wantRuns(map[string]int{"interview": 1, "plan": 2, "prd": 1, "T1": 1, "T2": 1})
		r.wantOnce(root, "Question 1", "Question 2", "PRD: Greeting", "Gate 2. Shall", "T1 landed", "T2 landed", chatFinished)
	})
}

// killDuring has Zoe killed while it waits for the answer to a send.
func (r *room) killDuring(text string, stored bool, cause func()) {
	r.t.Helper()
	// The hook may fire for a process that cause has yet to start.
	caused, killed := make(chan struct{}), make(chan struct{})
	r.Inject(chattest.Fault{
		Op: chattest.Send, Contains: text, Stored: stored, Status: http.StatusBadGateway,
		Hook: func(chattest.Request) {
			<-caused
			r.service.Kill()
			close(killed)
		},
	})
	func() {
		defer close(caused)
		cause()
	}()
	r.WaitUntil("the send of "+text, func() bool {
		select {
		case <-killed:
			return true
		default:
			return false
		}
	})
	r.DropSocket()
}

// waitRecorded returns once Zoe has stored that m arrived, which it does before its next send there.
func (r *room) waitRecorded(m chattest.Message) {
	r.t.Helper()
	r.Await("I turn a request", chattest.After(r.Reply(r.ana, m, "help")))
}

func TestChatLosesNothingToAKillBetweenReceiveCommitSendAndRecord(t *testing.T) {
	inEachRoom(t, zoetest.Agent{}, func(t *testing.T, r *room) {
		var root chattest.Message
		// Committed, and not sent.
		r.killDuring("I am reading", false, func() { root = r.Mention(r.ana, r.dev, "spec greet visitors") })
		r.serve()
		question := r.prompt(root, "Question 1", "Use all")
		// Sent, and not recorded: a gate, and then a file.
		r.killDuring("Gate 1", true, func() { r.Click(r.ana, question, "Use all") })
		first := r.prompt(root, "Gate 1", "Approve")
		r.Reply(r.ana, first, "approve")
		r.killDuring("PRD: Greeting", true, func() {
			r.serve()
			if r.Platform() == chat.Telegram {
				// Zoe never learns the first copy's id, so it cannot know that ana had seen it.
				r.Await("does not count")
				r.Click(r.ana, first, "Approve")
			}
		})
		r.serve()
		gate := r.prompt(root, "Gate 2", "Approve and build")

		// Received, and not committed: the store is locked while the approval arrives.
		r.waitRecorded(gate)
		unlock := r.lockStore()
		r.Reply(r.ana, gate, "approve")
		r.kill()
		unlock()
		r.wantRuns(map[string]int{"T1": 0})
		r.serve()

		r.finished(root)
		r.wantBuilt()
		r.wantRuns(map[string]int{"interview": 1, "plan": 1, "prd": 1, "T1": 1, "T2": 1})
		r.wantOnce(root, "I am reading", "Gate 1.", "PRD: Greeting", "Gate 2. Shall")
	})
}

func TestChatCatchesUpAfterDowntime(t *testing.T) {
	inEachRoom(t, zoetest.Agent{}, func(t *testing.T, r *room) {
		root, gate := r.toGate1()
		r.waitRecorded(gate)
		r.kill()
		r.Reply(r.ana, gate, "approve")
		r.Reply(r.ana, gate, "approve")
		second := r.Mention(r.bob, r.dev, "build PRD.md")
		r.serve()
		r.prompt(second, "Gate 2", "Approve and build")
		r.prompt(root, "Gate 2", "Approve and build")
		r.wantRuns(map[string]int{"prd": 1, "T1": 0})
	})
}

func TestChatOutlastsAnUnreliablePlatform(t *testing.T) {
	agent := zoetest.Agent{Build: `await go; echo done >$ZOE_TASK_ID.txt`}
	inEachRoom(t, agent, func(t *testing.T, r *room) {
		r.RefuseDM(r.ana.ID)
		r.Inject(chattest.Fault{Op: chattest.Send, Contains: "I am reading", Wait: time.Second})
		r.Inject(chattest.Fault{Op: chattest.Send, Contains: "2 tasks", Status: http.StatusServiceUnavailable, Stored: true})
		root := r.Mention(r.ana, r.dev, "build PRD.md")
		gate := r.prompt(root, "Gate 2", "Approve and build")
		r.DropSocket()
		r.Reply(r.ana, gate, "approve")

		card := r.prompt(root, "0/2", "Cancel")
		r.Delete(card.ID)
		r.z.Release("go")
		r.Await("2/2", chattest.InThread(root))
		if notice := r.Await("privately", chattest.InThread(root)); !slices.Equal(notice.Pinged, []string{r.ana.ID}) {
			t.Errorf("in place of the refused DM, pinged %q", notice.Pinged)
		}
		r.wantBuilt()
		r.wantOnce(root, "I am reading", "2 tasks, ", "2/2")
		if slices.ContainsFunc(r.Requests(), func(q chattest.Request) bool { return q.Early }) {
			t.Error("Zoe did not wait as long as the 429 asked")
		}
	})
}

func TestChatTroubleInOnePlaceDelaysNoOther(t *testing.T) {
	t.Parallel()
	rooms := newRooms(t, chat.Slack, chat.Discord, chat.Telegram)
	slack, discord, telegram := rooms[0], rooms[1], rooms[2]
	slack.z.Agent(zoetest.Agent{})
	discord.Inject(chattest.Fault{Status: http.StatusServiceUnavailable, Times: -1})
	slack.Inject(chattest.Fault{Op: chattest.Send, Channel: slack.dev.Channel, Wait: time.Hour})
	slack.serve()
	telegram.WaitConnected(0)

	slack.Mention(slack.ana, slack.dev, "help")
	slack.WaitUntil("the 429", func() bool {
		return slices.ContainsFunc(slack.Requests(), func(q chattest.Request) bool { return q.Status == http.StatusTooManyRequests })
	})
	for _, r := range []*room{slack, telegram} {
		root := r.Mention(r.ana, r.Channel("ops"), "build PRD.md")
		r.press(root, "Gate 2", "Approve and build")
		r.finished(root)
	}
	discord.Heal()
	discord.WaitConnected(0)
	discord.Mention(discord.ana, discord.dev, "help")
	discord.Await("I turn a request")
}

func TestChatTellsTheRequesterOfAFailureInPrivate(t *testing.T) {
	agent := zoetest.Agent{Build: `[ -e "$SHARED/mended" ] || { echo "out of ink"; exit 1; }; echo done >$ZOE_TASK_ID.txt`}
	inEachRoom(t, agent, func(t *testing.T, r *room) {
		root := r.Mention(r.ana, r.dev, "build PRD.md")
		r.press(root, "Gate 2", "Approve and build")
		notice := r.Await("out of ink", chattest.InChannel(r.Private(r.ana)), chattest.WithButton("Retry"))
		if shown := notice.String(); !strings.Contains(shown, "[Skip]") || !strings.Contains(shown, "[Cancel]") {
			t.Errorf("the notice offers no way out:\n%s", shown)
		}
		r.z.Release("mended")
		r.Click(r.ana, notice, "Retry")
		r.finished(root)
		r.wantBuilt()
	})
}

// lockStore holds the write lock of Zoe's database until unlock is called.
func (r *room) lockStore() (unlock func()) {
	r.t.Helper()
	db, err := sql.Open("sqlite3", filepath.Join(r.z.Data, store.FileName)+"?_txlock=immediate&_busy_timeout=60000")
	if err != nil {
		r.t.Fatal(err)
	}
	tx, err := db.Begin()
	if err != nil {
		r.t.Fatal(err)
	}
	return func() {
		if err := errors.Join(tx.Rollback(), db.Close()); err != nil {
			r.t.Fatal(err)
		}
	}
}

func TestChatExplainsAWrongToken(t *testing.T) {
	t.Parallel()
	const wrong = "xoxb-not-the-right-token"
	z := newRooms(t, chat.Slack)[0].z
	z.Agent(zoetest.Agent{})
	z.Setenv("SLACK_BOT_TOKEN", wrong)
	if got := z.Run("serve"); got.Code == 0 || !strings.Contains(got.Stderr, "set SLACK_BOT_TOKEN") || strings.Contains(got.Output(), wrong) {
		t.Errorf("exit %d:\n%s", got.Code, got.Output())
	}
}

func TestChatHearsAFirstWordFromWhileItWasDown(t *testing.T) {
	inEachRoom(t, zoetest.Agent{}, func(t *testing.T, r *room) {
		r.Await("spec <idea>", chattest.InThread(r.Mention(r.ana, r.dev, "help")))
		r.kill()
		root := r.Mention(r.ana, r.Channel("ops"), "spec greet visitors")
		r.DM(r.bob, "spec greet members")
		r.serve()
		r.prompt(root, "Question 1", "A")
		r.Await("Question 1", chattest.InChannel(r.Private(r.bob)))
	})
}
