package main_test

import (
	"strings"
	"testing"

	"zoe/chat"
	"zoe/internal/chattest"
	"zoe/internal/discordtest"
	"zoe/internal/slacktest"
	"zoe/internal/telegramtest"
	"zoe/internal/zoetest"
)

var chatServers = map[chat.Platform]func(testing.TB) chattest.Server{
	chat.Slack:    func(t testing.TB) chattest.Server { return slacktest.New(t) },
	chat.Discord:  func(t testing.TB) chattest.Server { return discordtest.New(t) },
	chat.Telegram: func(t testing.TB) chattest.Server { return telegramtest.New(t) },
}

const chatPRD = "# Greeting\n\n## Tasks\n\n- [ ] Write the greeting\n- [ ] Show the greeting\n"

// room is an installation of Zoe and one chat platform, on which ana and bob are admitted.
type room struct {
	*chattest.Chat
	t        testing.TB
	z        *zoetest.Zoe
	repo     *zoetest.Repo
	service  *zoetest.Process
	ana, bob chat.Person
	dev      chat.Place
}

// newRooms makes one installation that serves all the platforms. It is not started yet.
func newRooms(t testing.TB, platforms ...chat.Platform) []*room {
	var rooms []*room
	var users []string
	// The servers come first, so that they outlive Zoe.
	for _, platform := range platforms {
		c := chattest.Drive(chatServers[platform](t))
		r := &room{Chat: c, t: t, ana: c.Person("ana"), bob: c.Person("bob"), dev: c.Channel("dev")}
		rooms, users = append(rooms, r), append(users, r.ana.Key(), r.bob.Key())
		t.Cleanup(func() { chattest.CheckSpecs(t, c.Server) })
	}
	z := zoetest.New(t)
	repo := z.Repo(zoetest.Files{"README.md": "# Shop\n", "PRD.md": chatPRD})
	z.Setenv("ZOE_USERS", strings.Join(users, ","))
	for _, r := range rooms {
		r.z, r.repo = z, repo
		for _, setting := range r.Env() {
			name, value, _ := strings.Cut(setting, "=")
			z.Setenv(name, value)
		}
	}
	return rooms
}

// inEachRoom runs a test against `zoe serve` on each platform, with a stand-in agent.
func inEachRoom(t *testing.T, agent zoetest.Agent, test func(*testing.T, *room)) {
	t.Parallel()
	for platform := range chatServers {
		t.Run(string(platform), func(t *testing.T) {
			t.Parallel()
			r := newRooms(t, platform)[0]
			r.z.Agent(agent)
			r.serve()
			test(t, r)
		})
	}
}

func (r *room) serve() {
	r.t.Helper()
	before, _ := r.Connections()
	r.service = r.z.Start("serve")
	r.WaitConnected(before)
}

// kill is kill -9. The socket is dropped too, so that the server knows at once.
func (r *room) kill() {
	r.service.Kill()
	r.DropSocket()
}

func (r *room) restart() {
	r.t.Helper()
	r.kill()
	r.serve()
}

// prompt waits for a message in root's thread that still has a button.
func (r *room) prompt(root chattest.Message, text, button string) chattest.Message {
	r.t.Helper()
	return r.Await(text, chattest.InThread(root), chattest.WithButton(button))
}

// press waits for a prompt, has ana click it, and returns it as it was.
func (r *room) press(root chattest.Message, text, button string) {
	r.t.Helper()
	r.Click(r.ana, r.prompt(root, text, button), button)
}

// answerForm clicks a button that asks for text. Telegram has no forms, so there Zoe asks.
func (r *room) answerForm(on chattest.Message, button, text string) {
	r.t.Helper()
	r.Fill(r.ana, on, button, text)
	if r.Platform() == chat.Telegram {
		r.Reply(r.ana, r.Await("Your next message", chattest.After(on)), text)
	}
}

// toGate1 takes a new request through the interview.
func (r *room) toGate1() (root, gate chattest.Message) {
	r.t.Helper()
	root = r.Mention(r.ana, r.dev, "spec greet visitors")
	r.press(root, "Question 1", "Use all")
	return root, r.prompt(root, "Gate 1", "Approve")
}

const chatFinished = "✅ Finished"

// finished waits for the end of root's build.
func (r *room) finished(root chattest.Message) chattest.Message {
	r.t.Helper()
	return r.Await(chatFinished, chattest.InThread(root))
}

// wantRuns checks how often the agent ran for each task or kind of request.
func (r *room) wantRuns(want map[string]int) {
	r.t.Helper()
	for run, n := range want {
		if got := r.z.Count(run); got != n {
			r.t.Errorf("%s ran %d times, want %d; all runs: %q", run, got, n, r.z.Runs())
		}
	}
}

// wantBuilt checks that the only branch holds both tasks' work.
func (r *room) wantBuilt() {
	r.t.Helper()
	if paths := strings.Join(r.repo.Paths(r.repo.Branch()), " "); !strings.Contains(paths, "T1.txt T2.txt") {
		r.t.Errorf("the branch holds %s", paths)
	}
}

// wantOnce checks that each text is in exactly one message of a thread. Telegram cannot tell
// whether an interrupted send arrived, so there it may be in two.
func (r *room) wantOnce(root chattest.Message, texts ...string) {
	r.t.Helper()
	for _, text := range texts {
		n := len(r.Posted(chattest.InThread(root), chattest.Containing(text)))
		if n != 1 && (n != 2 || r.Platform() != chat.Telegram) {
			r.t.Errorf("%q was posted %d times:\n%s", text, n, chattest.Transcript(r.Messages()))
		}
	}
}
