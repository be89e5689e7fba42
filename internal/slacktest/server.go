// Package slacktest is a loopback Slack that speaks Socket Mode and enforces the documented limits.
package slacktest

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/gorilla/websocket"

	"zoe/chat"
	"zoe/internal/chattest"
	"zoe/internal/config"
)

// The made-up credentials and account that the server accepts.
const (
	BotToken = "xoxb-loopback-bot-token"
	AppToken = "xapp-loopback-app-token"
	BotID    = "UZOE"
)

const allScopes = "app_mentions:read,channels:history,channels:read,chat:write,files:read,files:write," +
	"groups:history,groups:read,im:history,im:read,im:write,users:read"

// Server implements chattest.Server. It loses what is delivered while the bot is down, as Slack
// does after five minutes, and sends unacknowledged events again on the next connection.
type Server struct {
	*chattest.Core
	t    testing.TB
	http *httptest.Server

	mu     sync.Mutex
	socket *websocket.Conn
	scopes string
	last   int64
	// pending holds the envelopes that await an acknowledgement.
	pending  []envelope
	triggers map[string]*trigger
	files    map[string]*chat.File
	// extras holds, by message id, what history returns beyond the board's fields.
	extras map[string]extra
}

type extra struct {
	blocks, metadata json.RawMessage
	fileIDs          []string
}

// object is a JSON object on its way out.
type object = map[string]any

// New starts a server that stops when the test ends.
func New(t testing.TB) *Server {
	s := &Server{
		Core: chattest.NewCore(t), t: t, scopes: allScopes,
		triggers: map[string]*trigger{}, files: map[string]*chat.File{}, extras: map[string]extra{},
	}
	mux := http.NewServeMux()
	mux.HandleFunc("POST /api/{method}", s.call)
	mux.HandleFunc("POST /upload/{id}", s.receiveUpload)
	mux.HandleFunc("GET /files/{id}", s.serveFile)
	mux.HandleFunc("GET /socket", s.serveSocket)
	s.http = httptest.NewServer(mux)
	t.Cleanup(func() {
		s.DropSocket()
		s.http.Close()
	})
	return s
}

// Platform implements chattest.Server.
func (*Server) Platform() chat.Platform { return chat.Slack }

// Config points an adapter at the server.
func (s *Server) Config() config.Slack {
	return config.Slack{BotToken: BotToken, AppToken: AppToken, APIURL: s.http.URL + "/api/"}
}

// Env implements chattest.Server.
func (s *Server) Env() []string {
	return []string{"SLACK_BOT_TOKEN=" + BotToken, "SLACK_APP_TOKEN=" + AppToken, "SLACK_API_URL=" + s.Config().APIURL}
}

// Person implements chattest.Server.
func (*Server) Person(name string) chat.Person {
	return chat.Person{Platform: chat.Slack, ID: "U" + strings.ToUpper(name), Name: name}
}

func nameOf(userID string) string { return strings.ToLower(strings.TrimPrefix(userID, "U")) }

// Channel implements chattest.Server.
func (*Server) Channel(name string) chat.Place { return placeOf("C"+strings.ToUpper(name), "") }

// Private implements chattest.Server.
func (*Server) Private(p chat.Person) chat.Place { return placeOf("D"+p.ID, "") }

func placeOf(channel, thread string) chat.Place {
	return chat.Place{Platform: chat.Slack, Channel: channel, Thread: thread, Direct: strings.HasPrefix(channel, "D")}
}

// Revoke takes a scope away from the bot.
func (s *Server) Revoke(scope string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.scopes = strings.Trim(strings.Replace(s.scopes+",", scope+",", "", 1), ",")
}

// stamp returns a new timestamp, which also serves as any other id. The caller holds mu.
func (s *Server) stamp() string {
	s.last = max(s.last+1, time.Now().UnixMicro())
	return fmt.Sprintf("%d.%06d", s.last/1e6, s.last%1e6)
}

// add gives a message its id and time, and puts it on the board. The caller holds mu.
func (s *Server) add(m chattest.Message, e extra) chattest.Message {
	m.ID = s.stamp()
	m.At = time.UnixMicro(s.last)
	s.extras[m.ID] = e
	return s.Add(m)
}

func encode(v any) []byte {
	data, err := json.Marshal(v)
	if err != nil {
		panic(err)
	}
	return data
}
