//go:build real

package main_test

import (
	"strings"
	"testing"

	"zoe/chat"
	"zoe/internal/modeltest"
	"zoe/internal/slacktest"
	"zoe/internal/zoetest"
)

// greetingModel tries to write before each answer, which a read-only run must not allow.
func greetingModel(q modeltest.Request) modeltest.Reply {
	for _, task := range []string{"T1", "T2"} {
		if strings.Contains(q.Text, "# The task: "+task) {
			return modeltest.Steps(modeltest.Reply{Run: "echo hello >" + task + ".txt"}, modeltest.Reply{Say: "Done."})(q)
		}
	}
	answer := zoetest.InterviewAnswer
	switch {
	case strings.Contains(q.Text, "# Your job: write the plan"):
		answer = zoetest.PlanAnswer
	case strings.Contains(q.Text, "# Your job: write the tasks"):
		answer = zoetest.PRDAnswer
	}
	return modeltest.Steps(modeltest.Reply{Run: "echo early >early.txt"}, modeltest.Reply{Answer: answer}, modeltest.Reply{Say: "Done."})(q)
}

func TestRealChatFromMentionToBranchWithClaudeCode(t *testing.T) {
	t.Parallel()
	model := modeltest.New(t, greetingModel)
	r := newRooms(t, chat.Slack)[0]
	for name, value := range model.Install(t, "claude", r.z.Home, r.z.Bin) {
		r.z.Setenv(name, value)
	}
	r.serve()

	root := r.Mention(r.ana, r.dev, "spec greet visitors")
	r.press(root, "Question 1", "B")
	r.press(root, "Question 2", "Use all")
	r.answerForm(r.prompt(root, "Gate 1", "Approve"), "Request changes", "Greet them by name")
	r.press(root, "revision 2", "Approve")
	r.press(root, "Gate 2", "Approve and build")
	if notice := r.finished(root); !strings.Contains(notice.Text, "$") {
		t.Errorf("no cost in: %s", notice)
	}
	r.wantBuilt()
	if paths := strings.Join(r.repo.Paths(r.repo.Branch()), " "); strings.Contains(paths, "early.txt") {
		t.Errorf("something was written before Gate 2: %s", paths)
	}
	var sent strings.Builder
	for _, q := range model.Requests() {
		sent.WriteString(q.Text)
	}
	if !strings.Contains(sent.String(), "Greet them by name") || strings.Contains(sent.String(), slacktest.BotToken) {
		t.Error("the model did not get the change request, or did get Slack's token")
	}
}
