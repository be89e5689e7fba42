package discordtest

import (
	"encoding/json"
	"fmt"
	"io"
	"math"
	"net/http"
	"strconv"
	"strings"
	"time"

	"zoe/chat"
	"zoe/internal/chattest"
)

// request is a call with its body read. Like Discord, it ignores keys that it does not know.
type request struct {
	*http.Request
	raw   []byte
	body  body
	files []chat.File
	// channel is the one in the path, if the route has one and it exists.
	channel *channel
}

// body has the fields of every route.
type body struct {
	Content         *string     `json:"content"`
	Components      []component `json:"components"`
	AllowedMentions *struct {
		Parse []string `json:"parse"`
		Users []string `json:"users"`
	} `json:"allowed_mentions"`
	Reference *struct {
		MessageID string `json:"message_id"`
		MustExist *bool  `json:"fail_if_not_exists"`
	} `json:"message_reference"`
	Nonce        string `json:"nonce"`
	EnforceNonce bool   `json:"enforce_nonce"`

	Name         string `json:"name"`
	ArchiveAfter int    `json:"auto_archive_duration"`
	Archived     *bool  `json:"archived"`
	Recipient    string `json:"recipient_id"`

	Type int        `json:"type"`
	Data *component `json:"data"`
}

type component struct {
	CustomID   string      `json:"custom_id"`
	Title      string      `json:"title"`
	Label      string      `json:"label"`
	Style      int         `json:"style"`
	MaxLength  int         `json:"max_length"`
	Components []component `json:"components"`
}

type reply struct {
	status int
	body   any
}

func ok(body any) reply { return reply{http.StatusOK, body} }

func refuse(status, code int, message string) reply {
	return reply{status, object{"code": code, "message": message}}
}

// invalid refuses a body that breaks a documented limit, and fails the test.
func (s *Server) invalid(format string, args ...any) reply {
	s.Violate(format, args...)
	return refuse(http.StatusBadRequest, 50035, "Invalid Form Body")
}

func within(s string, limit int) bool { return s != "" && chattest.Units(s) <= limit }

func (r reply) write(w http.ResponseWriter) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(r.status)
	if r.body != nil {
		_ = json.NewEncoder(w).Encode(r.body) // w records in memory.
	}
}

func rateLimited(w http.ResponseWriter, wait time.Duration) {
	w.Header().Set("Retry-After", strconv.Itoa(int(math.Ceil(wait.Seconds()))))
	w.Header().Set("X-RateLimit-Scope", "shared")
	seconds := math.Ceil(wait.Seconds()*1000) / 1000
	reply{http.StatusTooManyRequests, object{"message": "You are being rate limited.", "retry_after": seconds, "global": false}}.write(w)
}

func (s *Server) routes(mux *http.ServeMux) {
	route := func(method, path string, op chattest.Op, serve func(*request) reply) {
		mux.HandleFunc(method+" /api/v9"+path, s.handler(op, serve))
	}
	route("GET", "/gateway", chattest.Other, s.getGateway)
	route("GET", "/gateway/bot", chattest.Other, s.getGateway)
	route("GET", "/users/@me", chattest.Other, func(*request) reply { return ok(userObject(chat.Person{})) })
	route("GET", "/applications/@me", chattest.Other, s.getApplication)
	route("POST", "/users/@me/channels", chattest.Other, s.openDM)
	route("GET", "/channels/{channel}", chattest.Other, func(r *request) reply { return ok(r.channel.object()) })
	route("PATCH", "/channels/{channel}", chattest.Other, s.editThread)
	route("GET", "/channels/{channel}/messages", chattest.Other, s.listMessages)
	route("POST", "/channels/{channel}/messages", chattest.Send, s.createMessage)
	route("GET", "/channels/{channel}/messages/{id}", chattest.Other, s.getMessage)
	route("PATCH", "/channels/{channel}/messages/{id}", chattest.Edit, s.editMessage)
	route("POST", "/channels/{channel}/messages/{id}/threads", chattest.Other, s.startThread)
	route("POST", "/interactions/{id}/{token}/callback", chattest.Other, s.answerInteraction)
	mux.HandleFunc("POST /api/webhooks/{channel}/{token}", s.handler(chattest.Send, s.createMessage))
	mux.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		s.Violate("no such route: %s %s", r.Method, r.URL.Path)
		http.NotFound(w, r)
	})
}

func (s *Server) handler(op chattest.Op, serve func(*request) reply) http.HandlerFunc {
	return func(w http.ResponseWriter, incoming *http.Request) {
		r := &request{Request: incoming}
		if err := r.read(); err != nil {
			refuse(http.StatusBadRequest, 50109, err.Error()).write(w) // A killed bot leaves half a body.
			return
		}
		path := strings.TrimPrefix(strings.TrimPrefix(r.URL.Path, "/api"), "/v9")
		record := chattest.Request{Op: op, Method: r.Method + " " + path, Params: r.URL.Query(), Body: r.raw}
		if r.body.Content != nil {
			record.Text = *r.body.Content
		}
		s.mu.Lock()
		if c := s.channels[r.PathValue("channel")]; c != nil {
			record.Channel = c.place().Channel
		}
		s.mu.Unlock()
		s.Handle(w, record, func(w http.ResponseWriter) { s.serve(r, serve).write(w) }, rateLimited)
	}
}

func (s *Server) serve(r *request, serve func(*request) reply) reply {
	s.mu.Lock()
	defer s.mu.Unlock()
	open := r.PathValue("token") != "" || strings.HasSuffix(r.URL.Path, "/gateway")
	if !open && r.Header.Get("Authorization") != "Bot "+Token {
		return refuse(http.StatusUnauthorized, 0, "401: Unauthorized")
	}
	if id := r.PathValue("channel"); id != "" {
		if r.channel = s.channels[id]; r.channel == nil {
			return refuse(http.StatusNotFound, 10003, "Unknown Channel")
		}
	}
	return serve(r)
}

func (r *request) read() (err error) {
	if strings.HasPrefix(r.Header.Get("Content-Type"), "multipart/") {
		err = r.readParts()
	} else {
		r.raw, err = io.ReadAll(r.Body)
	}
	if err != nil || len(r.raw) == 0 {
		return err
	}
	return json.Unmarshal(r.raw, &r.body)
}

func (r *request) readParts() error {
	if err := r.ParseMultipartForm(64 << 20); err != nil {
		return err
	}
	r.raw = []byte(r.FormValue("payload_json"))
	for i := range len(r.MultipartForm.File) {
		file, err := chattest.FormFile(r.Request, fmt.Sprintf("files[%d]", i))
		if err != nil {
			return err
		}
		r.files = append(r.files, file)
	}
	return nil
}

func (s *Server) getGateway(*request) reply {
	limit := object{"total": dailyLogins, "remaining": dailyLogins - s.settings.LoginsUsed, "reset_after": (20 * time.Hour).Milliseconds(), "max_concurrency": 1}
	return ok(object{"url": "ws" + strings.TrimPrefix(s.http.URL, "http") + "/socket", "shards": 1, "session_start_limit": limit})
}

func (s *Server) getApplication(*request) reply {
	app := object{"id": BotID, "name": "zoe", "flags": 1 << 19, "approximate_guild_count": 1, "interactions_endpoint_url": s.settings.InteractionsURL}
	if s.settings.NoIntent {
		app["flags"] = 0
	}
	return ok(app)
}
