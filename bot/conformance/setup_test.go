package conformance_test

import (
	"fmt"
	"testing"

	"zoe/bot/discord"
	"zoe/bot/slack"
	"zoe/bot/telegram"
	"zoe/chat"
	"zoe/internal/chattest"
	"zoe/internal/discordtest"
	"zoe/internal/slacktest"
	"zoe/internal/telegramtest"
)

// Each platform gives a server, and a way to make adapters for it.
var platforms = map[chat.Platform]func(*testing.T) (chattest.Server, func() chat.Adapter){
	chat.Slack: func(t *testing.T) (chattest.Server, func() chat.Adapter) {
		s := slacktest.New(t)
		return s, func() chat.Adapter { return slack.New(s.Config(), chattest.Quiet()) }
	},
	chat.Discord: func(t *testing.T) (chattest.Server, func() chat.Adapter) {
		s := discordtest.New(t)
		return s, func() chat.Adapter { return discord.New(s.Config(), chattest.Quiet()) }
	},
	chat.Telegram: func(t *testing.T) (chattest.Server, func() chat.Adapter) {
		s := telegramtest.New(t)
		return s, func() chat.Adapter { return telegram.New(s.Config(), chattest.Quiet()) }
	},
}

// rig is a connected adapter, and a channel in which ana has just mentioned Zoe.
type rig struct {
	*chattest.Chat
	t          *testing.T
	adapter    chat.Adapter
	newAdapter func() chat.Adapter
	inbox      *chattest.Inbox
	stop       func()
	ana        chat.Person
	channel    chat.Place
	root       chattest.Message
	thread     chat.Place
	sends      int
}

func onEachPlatform(t *testing.T, test func(*testing.T, *rig)) {
	t.Parallel()
	for name, start := range platforms {
		t.Run(string(name), func(t *testing.T) {
			t.Parallel()
			server, newAdapter := start(t)
			r := &rig{Chat: chattest.Drive(server), t: t, newAdapter: newAdapter, inbox: server.Shared().NewInbox()}
			r.ana, r.channel = r.Person("ana"), r.Channel("dev")
			r.start()
			r.root = r.Mention(r.ana, r.channel, "spec a <b> & c")
			r.thread = r.inbox.Distinct(1)[0].Place
			r.thread.Thread = r.root.ID
			test(t, r)
			chattest.CheckSpecs(t, server)
		})
	}
}

// start connects a new adapter, which remembers nothing.
func (r *rig) start() {
	before, _ := r.Connections()
	r.adapter = r.newAdapter()
	r.stop = r.inbox.Run(r.adapter)
	r.WaitConnected(before)
}

func (r *rig) outgoing(m chat.Message) chat.Outgoing {
	r.sends++
	return chat.Outgoing{To: r.thread, Title: "A request", Message: m, Key: fmt.Sprintf("key%d", r.sends)}
}

// send posts in the thread, and returns what people see.
func (r *rig) send(m chat.Message) chattest.Message {
	r.t.Helper()
	return r.MustSend(r.adapter, r.outgoing(m))
}

var gate = chat.Message{Text: "**Gate 1**", Buttons: []chat.Button{
	{ID: "g:1:approve", Label: "Approve", Style: chat.Primary},
	{ID: "g:1:change", Label: "Request changes", Form: "What should change?"},
	{ID: "g:1:reject", Label: "Reject", Style: chat.Danger},
}}
