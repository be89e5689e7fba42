// Package discordtest is Discord on loopback: the REST routes and the gateway that Zoe uses, with
// the documented limits.
package discordtest

import (
	"net/http"
	"net/http/httptest"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/gorilla/websocket"

	"zoe/chat"
	"zoe/internal/chattest"
	"zoe/internal/config"
)

// The bot's made-up identity.
const (
	Token   = "loopback.discord.token"
	BotID   = "900000000000000001"
	RoleID  = "900000000000000002"
	guildID = "900000000000000003"
)

// Channel types.
const (
	textChannel   = 0
	dmChannel     = 1
	threadChannel = 11
)

// object is a JSON object on its way out.
type object = map[string]any

// Settings is the state of the application and its server. The zero value is a healthy one.
type Settings struct {
	// NoIntent switches Message Content off in the developer portal.
	NoIntent bool
	// NoThreads takes away the permission to create threads.
	NoThreads bool
	// InteractionsURL is the portal's Interactions Endpoint URL.
	InteractionsURL string
	// NoncesExpired makes every message so far and to come too old for its nonce to count.
	NoncesExpired bool
	// LoginsUsed is how many of the day's 1,000 logins are gone. Each login adds one.
	LoginsUsed int
	// LoginReplies answer the next logins in place of READY, one each. An empty one is silence.
	LoginReplies []string
}

// Server is one Discord server with Zoe in it.
type Server struct {
	*chattest.Core
	http *httptest.Server

	mu           sync.Mutex
	settings     Settings
	lastID       uint64
	people       chattest.Accounts
	channels     map[string]*channel
	holders      map[string]string // message id to the channel or thread that holds it
	interactions map[string]*interaction
	answers      []int
	sockets      map[*websocket.Conn]bool // true once logged in
	sequence     int
}

type channel struct {
	id, name, parent string
	kind             int
	recipient        string
	lastMessage      string
	archived, locked bool
}

// New starts a server that stops when the test ends.
func New(t testing.TB) *Server {
	s := &Server{
		Core:   chattest.NewCore(t),
		people: chattest.Accounts{}, channels: map[string]*channel{}, holders: map[string]string{},
		interactions: map[string]*interaction{}, sockets: map[*websocket.Conn]bool{},
	}
	mux := http.NewServeMux()
	s.routes(mux)
	mux.HandleFunc("GET /socket/", s.serveGateway)
	mux.HandleFunc("GET /attachments/{message}/{index}", s.serveAttachment)
	s.http = httptest.NewServer(mux)
	t.Cleanup(func() {
		s.DropSocket()
		s.http.Close()
	})
	return s
}

// Platform implements chattest.Server.
func (s *Server) Platform() chat.Platform { return chat.Discord }

// Config points an adapter at this server.
func (s *Server) Config() config.Discord { return config.Discord{BotToken: Token, APIURL: s.http.URL} }

// Env implements chattest.Server.
func (s *Server) Env() []string {
	return []string{"DISCORD_BOT_TOKEN=" + Token, "DISCORD_API_URL=" + s.http.URL}
}

// WebhookURL is an incoming webhook that posts in a channel.
func (s *Server) WebhookURL(in chat.Place) string {
	return s.http.URL + "/api/webhooks/" + in.Channel + "/loopback-webhook-secret"
}

// Configure changes the settings.
func (s *Server) Configure(change func(*Settings)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change(&s.settings)
}

// Logins counts the logins used today, refused ones included.
func (s *Server) Logins() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.settings.LoginsUsed
}

// Archive archives a thread, as Discord does after a quiet spell, and may lock it too.
func (s *Server) Archive(threadID string, lock bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.channels[threadID].archived, s.channels[threadID].locked = true, lock
}

// DeleteThread removes a thread without telling the bot.
func (s *Server) DeleteThread(threadID string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.channels, threadID)
}

// ThreadName returns a thread's name, or "" if there is no such thread.
func (s *Server) ThreadName(threadID string) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	if c := s.channels[threadID]; c != nil {
		return c.name
	}
	return ""
}

// newID returns a snowflake for this moment.
func (s *Server) newID() string {
	s.lastID = max(s.lastID+1, uint64(time.Now().UnixMilli()-1420070400000)<<22)
	return strconv.FormatUint(s.lastID, 10)
}

// Person implements chattest.Server.
func (s *Server) Person(name string) chat.Person {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.people.Named(chat.Discord, name, 800000000000000001)
}

// Channel implements chattest.Server.
func (s *Server) Channel(name string) chat.Place {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.ensure(channel{kind: textChannel, name: name}).place()
}

// Private implements chattest.Server.
func (s *Server) Private(p chat.Person) chat.Place {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.ensure(channel{kind: dmChannel, recipient: p.ID}).place()
}

func (s *Server) ensure(want channel) *channel {
	for _, c := range s.channels {
		if c.kind == want.kind && c.name == want.name && c.recipient == want.recipient {
			return c
		}
	}
	want.id = s.newID()
	s.channels[want.id] = &want
	return &want
}

func (c *channel) place() chat.Place {
	if c.kind == threadChannel {
		return chat.Place{Platform: chat.Discord, Channel: c.parent, Thread: c.id}
	}
	return chat.Place{Platform: chat.Discord, Channel: c.id, Direct: c.kind == dmChannel}
}

func (c *channel) object() object {
	o := object{"id": c.id, "type": c.kind, "last_message_id": nil}
	if c.lastMessage != "" {
		o["last_message_id"] = c.lastMessage
	}
	if c.kind != dmChannel {
		o["guild_id"], o["name"] = guildID, c.name
	}
	if c.kind == threadChannel {
		o["parent_id"], o["thread_metadata"] = c.parent, object{"archived": c.archived, "locked": c.locked}
	}
	return o
}
