// Package discord connects Zoe to Discord: the gateway for events, and REST for everything else.
package discord

import (
	"net/http"
	"sync/atomic"
	"time"

	"github.com/bwmarrin/discordgo"
	"github.com/sirupsen/logrus"

	"zoe/bot/markup"
	"zoe/chat"
	"zoe/internal/config"
)

const (
	maxContent = 2000
	// mentionRoom is kept free in every piece for "<@id> ".
	mentionRoom = 24
)

// Adapter is Zoe's presence on Discord.
type Adapter struct {
	token  string
	hosted bool // talking to Discord itself, not to another server
	log    *logrus.Entry
	client *http.Client
	// rest never opens a socket, so a stuck gateway session cannot hold up a send.
	rest *discordgo.Session
	// watchdog bounds a login.
	watchdog time.Duration

	self      atomic.Pointer[string]
	directory directory
}

// New returns an adapter that has not connected yet.
func New(cfg config.Discord, log *logrus.Entry) *Adapter {
	a := &Adapter{
		token:    cfg.BotToken,
		hosted:   cfg.APIURL == "",
		log:      log.WithField("platform", chat.Discord),
		client:   &http.Client{Transport: newTransport(cfg.APIURL), Timeout: time.Minute},
		watchdog: 20 * time.Second,
	}
	a.rest = a.newSession()
	return a
}

// newSession turns off all that discordgo would do unasked, since none of it heeds a context.
func (a *Adapter) newSession() *discordgo.Session {
	s, _ := discordgo.New("Bot " + a.token) // It only fills in a struct.
	s.Client = a.client
	s.LogLevel = -1 // Its log bypasses redaction, and prints tokens.
	s.MaxRestRetries = 0
	s.ShouldRetryOnRateLimit = false
	s.ShouldReconnectOnError = false
	s.StateEnabled = false
	s.SyncEvents = true
	s.Identify.Intents = discordgo.IntentGuilds | discordgo.IntentGuildMessages |
		discordgo.IntentDirectMessages | discordgo.IntentMessageContent
	return s
}

// Platform implements chat.Adapter.
func (a *Adapter) Platform() chat.Platform { return chat.Discord }

// Pace implements chat.Adapter. Another server says with a 429 when to slow down.
func (a *Adapter) Pace(chat.Place) time.Duration {
	if a.hosted {
		return time.Second
	}
	return 0
}

// Split implements chat.Adapter.
func (a *Adapter) Split(text string) []string {
	return markup.Split(text, markup.Discord, maxContent-mentionRoom)
}
