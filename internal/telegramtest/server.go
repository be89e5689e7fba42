// Package telegramtest is Telegram's Bot API on loopback: the methods that Zoe uses, with the
// documented limits.
package telegramtest

import (
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"sync"
	"testing"

	"zoe/chat"
	"zoe/internal/chattest"
	"zoe/internal/config"
)

// The bot's made-up identity.
const (
	Token    = "7000001:loopback-telegram-token"
	Username = "zoe_bot"
	BotID    = 7000001
)

// object is a JSON object on its way out.
type object = map[string]any

// Settings is the state of the bot. The zero value is a healthy one.
type Settings struct {
	// Privacy keeps from the bot every group message but commands and replies to it.
	Privacy bool
	// Webhook is an address that takes the updates in place of a poll.
	Webhook string
	// ClicksExpired makes every click too old to be answered.
	ClicksExpired bool
}

// Server is Telegram as one bot sees it. Unlike Telegram's, its message ids are unique across chats.
type Server struct {
	*chattest.Core
	http    *httptest.Server
	closing chan struct{}

	mu       sync.Mutex
	settings Settings
	lastID   int
	people   chattest.Accounts
	groups   map[string]string // id to name
	moved    map[string]string
	topics   map[string]string // id to its group
	files    map[string]chat.File
	forced   map[string]bool // messages that carry ForceReply
	menu     []string

	lastUpdate int64
	queue      []*queued
	// polls numbers the polls: only the newest may wait.
	polls int
	cut   bool
}

// New starts a server that stops when the test ends.
func New(t testing.TB) *Server {
	s := &Server{
		Core: chattest.NewCore(t), closing: make(chan struct{}), lastUpdate: 5000,
		people: chattest.Accounts{}, groups: map[string]string{}, moved: map[string]string{},
		topics: map[string]string{}, files: map[string]chat.File{}, forced: map[string]bool{},
	}
	mux := http.NewServeMux()
	mux.HandleFunc("/{bot}/{method}", s.serveMethod)
	mux.HandleFunc("GET /file/bot"+Token+"/documents/{id}", s.serveFile)
	s.http = httptest.NewServer(mux)
	t.Cleanup(func() {
		close(s.closing)
		s.http.Close()
	})
	return s
}

// Platform implements chattest.Server.
func (s *Server) Platform() chat.Platform { return chat.Telegram }

// Config points an adapter at this server.
func (s *Server) Config() config.Telegram {
	return config.Telegram{BotToken: Token, APIURL: s.http.URL}
}

// Env implements chattest.Server.
func (s *Server) Env() []string {
	return []string{"TELEGRAM_BOT_TOKEN=" + Token, "TELEGRAM_API_URL=" + s.http.URL}
}

// Configure changes the settings.
func (s *Server) Configure(change func(*Settings)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change(&s.settings)
}

// Menu lists the commands that the bot has registered.
func (s *Server) Menu() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.menu)
}

func (s *Server) newID() string {
	s.lastID++
	return strconv.Itoa(s.lastID)
}

// Person implements chattest.Server. Ids need more than 32 bits, as real ones may.
func (s *Server) Person(name string) chat.Person {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.people.Named(chat.Telegram, name, 5000000001)
}

// Channel implements chattest.Server.
func (s *Server) Channel(name string) chat.Place {
	s.mu.Lock()
	defer s.mu.Unlock()
	for id, known := range s.groups {
		if known == name && s.moved[id] == "" {
			return chat.Place{Platform: chat.Telegram, Channel: id}
		}
	}
	return s.newGroup(name)
}

func (s *Server) newGroup(name string) chat.Place {
	id := strconv.Itoa(-1000000000001 - len(s.groups))
	s.groups[id] = name
	return chat.Place{Platform: chat.Telegram, Channel: id}
}

// Private implements chattest.Server.
func (s *Server) Private(p chat.Person) chat.Place {
	return chat.Place{Platform: chat.Telegram, Channel: p.ID, Direct: true}
}

// Topic opens a forum topic in a group.
func (s *Server) Topic(group chat.Place) chat.Place {
	s.mu.Lock()
	defer s.mu.Unlock()
	group.Topic = s.newID()
	s.topics[group.Topic] = group.Channel
	return group
}

// DeleteTopic removes a forum topic.
func (s *Server) DeleteTopic(topic chat.Place) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.topics, topic.Topic)
}

// Migrate turns a group into a supergroup, and returns that with the undelivered announcements.
func (s *Server) Migrate(group chat.Place) (chat.Place, chattest.Event) {
	s.mu.Lock()
	defer s.mu.Unlock()
	to := s.newGroup(s.groups[group.Channel])
	s.moved[group.Channel] = to.Channel
	announce := func(in chat.Place, field, id string) []byte {
		return s.frame("message", object{"message_id": number(s.newID()), "date": 1, "chat": s.chat(in), field: number(id)})
	}
	return to, chattest.Event{Frames: [][]byte{
		announce(group, "migrate_to_chat_id", to.Channel), announce(to, "migrate_from_chat_id", group.Channel),
	}}
}

func number(id string) int64 {
	n, _ := strconv.ParseInt(id, 10, 64) // An absent value is 0.
	return n
}
