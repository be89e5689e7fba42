package discord_test

import (
	"strings"
	"testing"

	"github.com/sirupsen/logrus"

	"zoe/bot/discord"
	"zoe/chat"
	"zoe/internal/chattest"
	"zoe/internal/config"
	"zoe/internal/discordtest"
)

// world is an adapter, its server, and one person in one channel.
type world struct {
	*chattest.Chat
	t       *testing.T
	server  *discordtest.Server
	adapter *discord.Adapter
	log     *chattest.Log
	ana     chat.Person
	dev     chat.Place
}

func setup(t *testing.T, adjust ...func(*config.Discord)) *world {
	t.Parallel()
	server := discordtest.New(t)
	w := &world{Chat: chattest.Drive(server), t: t, server: server, ana: server.Person("ana"), dev: server.Channel("dev")}
	w.restart(adjust...)
	return w
}

// restart replaces the adapter with one that remembers nothing.
func (w *world) restart(adjust ...func(*config.Discord)) {
	cfg := w.server.Config()
	for _, change := range adjust {
		change(&cfg)
	}
	w.log = w.NewLog(cfg.BotToken, discordtest.InteractionToken)
	w.adapter = discord.New(cfg, w.log.Entry)
}

func (w *world) connect(cursors ...chat.Cursor) *chattest.Inbox {
	w.t.Helper()
	inbox := w.NewInbox(cursors...)
	inbox.Start(w.adapter)
	w.WaitUntil("the adapter to connect", inbox.Up)
	return inbox
}

// write puts a message in the history without delivering it.
func (w *world) write(p chattest.Post) chattest.Message {
	p.From = w.ana
	m, _ := w.Write(p)
	return m
}

// request returns the thread, not yet started, of a new message.
func (w *world) request() chat.Place {
	at := w.dev
	at.Thread = w.write(chattest.Post{In: w.dev, Mention: true, Text: "spec a limiter"}).ID
	return at
}

func (w *world) send(out chat.Outgoing) chattest.Message {
	w.t.Helper()
	return w.MustSend(w.adapter, out)
}

func (w *world) post(to chat.Place, text string, buttons ...chat.Button) chattest.Message {
	w.t.Helper()
	return w.send(chat.Outgoing{To: to, Message: chat.Message{Text: text, Buttons: buttons}})
}

func texts(events []chat.Incoming) []string {
	var all []string
	for _, in := range events {
		all = append(all, in.Text)
	}
	return all
}

func TestCheckExplainsEachFault(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		token    string
		settings discordtest.Settings
		fix      string
	}{
		"healthy":      {token: discordtest.Token},
		"wrong token":  {token: "mistyped", fix: "Reset Token"},
		"no intent":    {discordtest.Token, discordtest.Settings{NoIntent: true}, "switch on Message Content Intent"},
		"clicks go by": {discordtest.Token, discordtest.Settings{InteractionsURL: "https://example.com"}, "clear Interactions Endpoint URL"},
	} {
		t.Run(name, func(t *testing.T) {
			w := setup(t, func(cfg *config.Discord) { cfg.BotToken = c.token })
			w.server.Configure(func(s *discordtest.Settings) { *s = c.settings })
			var fixes string
			for _, f := range w.adapter.Check(t.Context()) {
				fixes += f.Fix
			}
			if !strings.Contains(fixes, c.fix) || (fixes == "") != (c.fix == "") || w.server.Logins() != 0 {
				t.Errorf("fixes = %q after %d logins, want %q and none", fixes, w.server.Logins(), c.fix)
			}
		})
	}
}

func TestInviteURLAsksForTheNeededPermissions(t *testing.T) {
	w := setup(t)
	want := "https://discord.com/oauth2/authorize?client_id=" + discordtest.BotID + "&permissions=309237763072&scope=bot"
	if got, err := w.adapter.InviteURL(t.Context()); got != want || err != nil {
		t.Errorf("InviteURL = %q, %v; want %q", got, err, want)
	}
}

func TestAPIURLMayIncludeTheAPIPath(t *testing.T) {
	w := setup(t)
	for _, suffix := range []string{"/", "/api", "/api/", "/api/v9"} {
		w.restart(func(cfg *config.Discord) { cfg.APIURL += suffix })
		if _, err := w.adapter.Direct(t.Context(), w.ana.ID); err != nil {
			t.Errorf("with %q: %v", suffix, err)
		}
	}
}

func TestOnlyTheRealServiceIsPaced(t *testing.T) {
	w := setup(t)
	hosted := discord.New(config.Discord{}, logrus.NewEntry(logrus.New()))
	if hosted.Pace(w.dev) == 0 || w.adapter.Pace(w.dev) != 0 {
		t.Errorf("Pace = %s on Discord and %s elsewhere", hosted.Pace(w.dev), w.adapter.Pace(w.dev))
	}
}
