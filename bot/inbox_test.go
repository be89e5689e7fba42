package bot

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"zoe/chat"
	"zoe/store"
	"zoe/work"
)

func TestRestartAtEveryStep(t *testing.T) {
	t.Parallel()
	walk(newWorld(t))
}

// walk goes from a mention to a notice, with a restart and a redelivery after every act.
func walk(w *world) {
	again := func(in chat.Incoming) {
		w.restart()
		w.deliver(in)
	}
	engine := func(kind work.RequestKind, reply work.Reply) {
		w.answer(kind, reply)
		w.restart()
	}
	again(w.deliver(w.compose("ana", channel("C"), "spec a limiter", true)))
	engine(work.Interview, work.Reply{Questions: []work.Question{{Text: "Where?", Options: []string{"Redis", "Memory"}}}})
	again(w.click("ana", w.await("Question 1"), "B"))
	engine(work.Probe, work.Reply{})
	engine(work.WritePlan, work.Reply{Text: "Count in memory."})
	thread := w.await("Gate 1").To
	again(w.deliver(w.compose("ana", thread, "approve", false)))
	engine(work.WritePRD, proposal)
	gate := w.await("Shall I build")
	again(w.click("ana", gate, "Approve and build"))
	w.click("ana", gate, "Approve and build")
	w.wantBuilds(1)
	w.hold()
	w.restart()
	again(w.click("ana", w.awaitOn(w.platform, 2, "T1 failed.")[0], "Retry"))
	w.verbs(work.Retry)

	for text, want := range map[string]int{"I am reading": 1, "Question 1": 1, "Count in memory": 1, "Approved by ana": 2, "T1 failed.": 2, "branch": 1, "out of date": 0} {
		w.count(text, want)
	}
	trail, err := w.store.AuditTrail(w.t.Context(), 10, 0)
	w.check(err)
	var got []string
	for _, e := range slices.Backward(trail) {
		got = append(got, fmt.Sprintf("%s %s %d", e.Who, e.Action, len(e.Revision)))
	}
	if want := []string{"slack:ana approve plan 12", "slack:ana build 12", "slack:ana retry 0"}; !slices.Equal(got, want) {
		w.t.Errorf("audit trail = %q, want %q", got, want)
	}
}

func TestAnAnswerTypedBeforeItsGateDoesNotCount(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	thread := w.mention("ana", channel("C"), "do add a limiter")
	late := w.compose("ana", thread, "approve", false)
	w.answer(work.Scope, proposal)
	w.await("Shall I build")
	w.deliver(late)
	w.await("does not count")
	w.wantBuilds(0)
}

func TestAnAnswerToAnUnrecordedGateCounts(t *testing.T) {
	t.Parallel()
	defersAnAnswer(newWorld(t))
}

func defersAnAnswer(w *world) {
	w.set(func() {
		w.after = func(out chat.Outgoing) error {
			if out.Message.Buttons != nil {
				return errors.New("the reply was lost")
			}
			return nil
		}
	})
	gate := w.toGate2("ana", channel("C"))
	w.types("ana", gate.To, "approve")
	w.wantBuilds(0)
	w.restart()
	w.set(func() { w.after = nil })
	w.await("Approved by ana")
	w.wantBuilds(1)
	w.count("Shall I build", 1)
}

func TestStrangersAreToldTheirIDAtABoundedRate(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	gate := w.toGate2("ana", channel("C"))
	w.types("eve", gate.To, "approve")
	w.count("slack:eve", 0)
	w.click("eve", gate, "Approve and build")
	for range 10 {
		w.mention("eve", channel("C"), "do something")
	}
	w.count("Your id is `slack:eve`. Whoever runs me can add it to `ZOE_USERS`", 3)

	hidden := w.compose("ana", gate.To, "approve", true)
	hidden.Anonymous = true
	w.deliver(hidden)
	w.count("anonymously", 1)
	w.count("I am reading", 1)
	w.wantBuilds(0)
}

func TestNobodyIsAdmittedByDefault(t *testing.T) {
	t.Parallel()
	w := newWorld(t, func(w *world) { w.cfg.Users = nil })
	w.mention("ana", channel("C"), "user add slack:ana")
	w.mention("ana", channel("C"), "do something")
	w.count("ZOE_USERS", 2)
}

func TestRolesAreCheckedAtClickTime(t *testing.T) {
	t.Parallel()
	rechecksRoles(newWorld(t))
}

func rechecksRoles(w *world) {
	w.mention("ana", channel("C"), "user add @ben")
	gate := w.toGate2("ben", channel("C"))
	w.mention("ana", channel("C"), "user remove slack:ben approve")
	w.click("ben", gate, "Approve and build")
	w.await("takes the approve role")
	w.mention("ben", channel("C"), "user role slack:ben approve")
	w.await("takes the admin role")
	w.wantBuilds(0)
	w.mention("ana", channel("C"), "user role slack:ben approve api")
	w.click("ben", gate, "Approve and build")
	w.wantBuilds(1)
}

func TestOnlyAnExplicitRoleMerges(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.toBuild()
	w.progress(func(b *work.Build) { b.State, b.Pull = work.Ready, &work.Pull{Ready: "abc"} }, work.Event{Kind: work.PRReady, Text: "PR ready", Commit: "abc"})
	notices := w.awaitOn(w.platform, 2, "PR ready")
	private := notices[slices.IndexFunc(notices, func(m said) bool { return m.To.Direct })]
	w.click("ana", private, "Merge")
	if refusal := w.await("takes the merge role"); refusal.To != private.To {
		t.Errorf("the refusal went to %+v", refusal.To)
	}
	w.types("ana", private.To, "user role slack:ana merge")
	w.types("ana", private.To, "merge")
	w.verbs(work.MergePR)
	w.count("Merge requested by ana", 2)
}

func TestManageUsers(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	operator, local := Admin{Key: "shell:op", Everywhere: true}, Admin{Key: "slack:lo", Repos: []string{"api"}}
	for _, tt := range []struct {
		by         Admin
		args, want string
		refused    bool
	}{
		{operator, "add discord:5", "discord:5  (all)       user command  approve, request", false},
		{local, "role discord:5 merge", "admin only of api", true},
		{local, "role discord:5 merge,admin API", "api         user command  admin, merge", false},
		{local, "remove discord:5 api", "approve, request", false},
		{operator, "remove discord:5", "discord:5 has no role", false},
		{operator, "remove slack:ana", "until ZOE_USERS", false},
		{operator, "list", "telegram:1", false},
		{operator, "add ana", "not a person's id", true},
		{operator, "add telegram:ana", "not a person's id", true},
		{operator, "role slack:U1 owner", "neither a role", true},
		{operator, "role slack:U1", "name the roles", true},
		{operator, "", "user list", true},
	} {
		var got string
		err := w.store.Write(t.Context(), func(tx *store.Tx) (err error) {
			got, err = ManageUsers(t.Context(), tx, w.cfg, tt.by, strings.Fields(tt.args))
			return err
		})
		if got += fmt.Sprint(err); (err != nil) != tt.refused || !strings.Contains(got, tt.want) {
			t.Errorf("user %s: got %q, want %q", tt.args, got, tt.want)
		}
	}
}

func TestRequestsAreLimitedPerPerson(t *testing.T) {
	t.Parallel()
	w := newWorld(t, func(w *world) { w.cfg.Limits.RequestsPerHour = 2 })
	for _, text := range []string{"help", "one idea", "status", "two ideas", "three ideas", "help"} {
		w.mention("ana", channel("C"), text)
	}
	w.count("I am reading", 2)
	w.count("2 requests in the last hour", 1)
	w.count("spec <idea>", 2)
}

func TestModelCallsInAThreadCountAgainstTheLimit(t *testing.T) {
	t.Parallel()
	w := newWorld(t, func(w *world) { w.cfg.Limits.RequestsPerHour = 3 })
	gate := w.toGate2("ana", channel("C"))
	w.mention("ana", gate.To, "why this way?")
	w.answer(work.Consult, work.Reply{Text: "It is the shortest."})
	w.mention("ana", gate.To, "approve")
	w.await("It is the shortest")
	w.wantBuilds(1)
	review := "review " + w.builds()[0].ID
	for _, text := range []string{review, review, "what is left?", "logs"} {
		w.mention("ana", gate.To, text)
	}
	w.mention("ana", channel("D"), review)
	w.count("3 requests in the last hour", 3)
	requests := w.requests()
	kinds := map[work.RequestKind]int{}
	for _, r := range requests {
		kinds[r.Kind]++
	}
	if len(requests) != 2 || kinds[work.Review] != 1 || kinds[work.ShowLogs] != 1 {
		t.Errorf("pending: %v, want one review and the logs", kinds)
	}
	w.write(func(ctx context.Context, tx *store.Tx) error {
		within, err := tx.CountAsk(ctx, "slack:ana", time.Now().Add(time.Hour), 1)
		if !within {
			t.Error("still limited an hour later")
		}
		return err
	})
}

func TestReplyChainsAndNewRequestsInAThread(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	first, second := w.toGate2("ana", channel("C")), w.toGate2("ana", channel("C"))
	reply := func(parent, text string, addressed bool) string {
		in := w.compose("ana", channel("C"), text, addressed)
		in.ReplyTo = parent
		return w.deliver(in).MessageID
	}
	w.mention("ana", channel("C"), "approve")
	w.await("more than one request")
	reply(reply(first.ID, "hmm", false), "cancel", false)
	if got := w.await("Nothing was built").To; got != first.To {
		t.Errorf("cancelled in %+v, want %+v", got, first.To)
	}
	reply(first.ID, "do something else", true)
	w.answer(work.Scope, proposal)
	w.awaitOn(w.platform, 3, "Shall I build")
	reply(first.ID, "approve", true)
	if got := w.await("Approved by").To; got != first.To {
		t.Errorf("approved in %+v, want %+v, and not %+v", got, first.To, second.To)
	}
	w.wantBuilds(1)
}

func TestAPrivateChatNeedsNoThreads(t *testing.T) {
	t.Parallel()
	talksInPrivate(newWorld(t))
}

func talksInPrivate(w *world) {
	private := chat.Place{Platform: chat.Slack, Channel: "Dana", Direct: true}
	w.toGate2("ana", private)
	w.types("ana", private, "approve")
	w.toGate2("ana", private)
	w.types("ana", private, "pause")
	w.types("ana", private, "cancel")
	w.await("Nothing was built")
	w.verbs(work.Pause)
	w.hold()
	w.count("T1 failed.", 1)
	w.types("ana", private, "skip")
	w.verbs(work.Pause, work.Skip)
}

func TestAttachmentsAndHistorySurviveARestart(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	in := w.compose("ana", chat.Place{Platform: chat.Slack, Channel: "C", Thread: "0"}, "fix this with "+secret, true)
	in.Files = []chat.Attachment{{Name: "trace.txt", Ref: "f"}}
	w.deliver(in)
	w.await("I am reading")
	w.stop()
	w.set(func() { w.files = map[string]string{"f": "trace " + secret} })
	w.start()
	brief := w.pending(work.Interview).Brief
	data, err := w.store.Upload(t.Context(), brief.Uploads[0].ID)
	w.check(err)
	if all := brief.Idea + string(data); !slices.Equal(brief.Earlier, []string{"ben: the page is slow"}) || !strings.Contains(all, "trace ") || strings.Contains(all, secret) {
		t.Errorf("brief = %+v with %q", brief, data)
	}
}

func TestCursorsCoverChannelsAndLiveThreads(t *testing.T) {
	t.Parallel()
	catchesUp(newWorld(t))
}

func catchesUp(w *world) {
	w.mention("ana", channel("C"), "help")
	thread := w.mention("ana", channel("C"), "an idea")
	w.set(func() { w.lastID = 98 })
	older, newer := w.compose("eve", thread, "nice", false), w.compose("eve", thread, "idea", false)
	w.deliver(newer)
	w.deliver(older)
	got, err := w.bot.Cursors(w.t.Context(), chat.Slack)
	w.check(err)
	if want := []chat.Cursor{{Place: channel("C"), MessageID: thread.Thread}, {Place: thread, MessageID: newer.MessageID}}; !slices.Equal(got, want) {
		w.t.Errorf("cursors = %+v, want %+v", got, want)
	}
}

func TestAMovedChannelKeepsItsConversations(t *testing.T) {
	t.Parallel()
	follows(newWorld(t))
}

func follows(w *world) {
	w.toGate2("ana", channel("old"))
	w.quiet()
	for range 2 {
		w.check(w.bot.Moved(w.t.Context(), chat.Slack, "old", "new"))
	}
	w.count("Shall I build", 2)
	in := w.compose("ana", channel("new"), "approve", true)
	in.ReplyTo = w.await("Shall I build").ID
	w.deliver(in)
	if got := w.await("branch").To; got != channel("new") {
		w.t.Errorf("the card went to %+v", got)
	}
}

func TestAGateIsRemindedOfOnce(t *testing.T) {
	t.Parallel()
	w := newWorld(t, func(w *world) { w.cfg.Limits.Reminder = time.Millisecond })
	w.toGate2("ana", channel("C"))
	if got := w.await("A reminder").Message.Mention; got != "ana" {
		t.Errorf("the reminder pings %q", got)
	}
	w.restart()
	w.count("A reminder", 1)
}

func TestPruningKeepsLiveConversations(t *testing.T) {
	t.Parallel()
	prunes(newWorld(t))
}

func prunes(w *world) {
	ended, live := w.toGate2("ana", channel("P")), w.toGate2("ana", channel("P"))
	w.types("ana", ended.To, "cancel")
	w.quiet()
	soon := time.Now().Add(time.Hour)
	w.write(func(ctx context.Context, tx *store.Tx) error { return tx.PruneChat(ctx, soon, soon) })
	for _, at := range []chat.Place{ended.To, live.To} {
		if _, err := w.store.ThreadConversation(w.t.Context(), "slack", "P", at.Thread); (err == nil) != (at == live.To) {
			w.t.Errorf("finding %+v: %v", at, err)
		}
	}
	w.click("ana", ended, "Approve and build")
	w.await("out of date")
}

func TestAThousandLiveConversationsLoseNothing(t *testing.T) {
	t.Parallel()
	const n, senders = 1000, 8
	w := newWorld(t, func(w *world) { w.cfg.Limits.RequestsPerHour = n })
	var sending sync.WaitGroup
	for s := range senders {
		sending.Go(func() {
			for i := range n / senders {
				if err := w.bot.Receive(t.Context(), w.compose("ana", channel(fmt.Sprint("C", i%20)), fmt.Sprint("idea ", s, i), true)); err != nil {
					t.Error(err)
				}
			}
		})
	}
	sending.Wait()
	w.count("I am reading", n)
	if requests, err := w.store.PendingRequests(t.Context()); err != nil || len(requests) != n {
		t.Errorf("got %d requests, %v", len(requests), err)
	}
}

// BenchmarkMentionToFirstReply reports the latency beside 200 live conversations and 10,000 ended ones.
func BenchmarkMentionToFirstReply(b *testing.B) {
	w := newWorld(b, func(w *world) { w.cfg.Limits.RequestsPerHour = 1 << 30 })
	w.write(func(ctx context.Context, tx *store.Tx) error {
		for range 10_000 {
			id := store.NewID()
			err := tx.AddConversation(ctx, store.Conversation{ID: id, Platform: "slack", Channel: "C", Thread: id, Requester: "slack:ben", IsWork: true, Data: "{}"})
			if err != nil {
				return err
			}
		}
		return nil
	})
	for range 200 {
		w.mention("ana", channel("C"), "an idea")
	}
	w.quiet()
	arrived := make(chan struct{}, 1)
	w.set(func() { w.after = func(chat.Outgoing) error { arrived <- struct{}{}; return nil } })
	var took []time.Duration
	for b.Loop() {
		start := time.Now()
		w.mention("ana", channel("C"), "an idea")
		<-arrived
		took = append(took, time.Since(start))
	}
	slices.Sort(took)
	b.ReportMetric(took[len(took)*95/100].Seconds()*1000, "p95-ms")
}

func TestAReplyToAnUnrecordedGateIsNotRoutedByGuesswork(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.toGate2("ana", channel("C"))
	w.set(func() {
		w.after = func(out chat.Outgoing) error {
			if out.Message.Buttons != nil {
				return errors.New("the reply was lost")
			}
			return nil
		}
	})
	root := w.mention("ana", channel("C"), "do something else")
	w.answer(work.Scope, proposal)
	gate := w.awaitOn(w.platform, 2, "Shall I build")[1]
	in := w.compose("ana", channel("C"), "approve", true)
	in.ReplyTo = gate.ID
	w.deliver(in)
	w.set(func() { w.after = nil })
	w.await("Approved by ana")
	w.count("more than one request", 0)
	if builds := w.builds(); len(builds) != 1 || w.await("Approved by ana").To != root {
		t.Errorf("got %+v, want the second request's build", builds)
	}
}
