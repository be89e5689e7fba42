package slacktest

import (
	"cmp"
	"encoding/json"
	"math"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"zoe/internal/chattest"
)

// maxPage is small, so that a client that does not page is found out.
const maxPage = 15

var metadataType = regexp.MustCompile(`^[\w-]+$`)

// method runs with mu held, and returns its answer or the name of an error.
type method struct {
	op    chattest.Op
	scope string
	run   func(*Server, url.Values) (object, string)
}

var methods = map[string]method{
	"auth.test":                    {chattest.Other, "", (*Server).authTest},
	"apps.connections.open":        {chattest.Other, "", (*Server).openConnection},
	"chat.postMessage":             {chattest.Send, "chat:write", (*Server).postMessage},
	"chat.update":                  {chattest.Edit, "chat:write", (*Server).update},
	"conversations.history":        {chattest.Other, "channels:history", (*Server).history},
	"conversations.replies":        {chattest.Other, "channels:history", (*Server).history},
	"conversations.open":           {chattest.Other, "im:write", (*Server).openConversation},
	"files.getUploadURLExternal":   {chattest.Other, "files:write", (*Server).startUpload},
	"files.completeUploadExternal": {chattest.Send, "files:write", (*Server).completeUpload},
	"views.open":                   {chattest.Other, "", (*Server).openView},
	"users.conversations":          {chattest.Other, "channels:read", (*Server).listChannels},
	"users.info":                   {chattest.Other, "users:read", (*Server).userInfo},
}

func (s *Server) call(w http.ResponseWriter, r *http.Request) {
	name, args := r.PathValue("method"), arguments(r)
	m, known := methods[name]
	if !known {
		s.Violate("unknown method %s", name)
		http.NotFound(w, r)
		return
	}
	request := chattest.Request{
		Op: m.op, Method: name, Params: args,
		Channel: cmp.Or(args.Get("channel"), args.Get("channel_id")), Text: cmp.Or(args.Get("text"), args.Get("blocks")),
	}
	s.Handle(w, request, func(w http.ResponseWriter) {
		s.mu.Lock()
		defer s.mu.Unlock()
		answer, refusal := object{"needed": m.scope}, s.authorise(name, args.Get("token"))
		if refusal == "" {
			answer, refusal = m.run(s, args)
		}
		if answer == nil {
			answer = object{}
		}
		answer["ok"], answer["error"] = refusal == "", refusal
		w.Header().Set("Content-Type", "application/json")
		w.Header().Set("X-OAuth-Scopes", s.scopes)
		_, _ = w.Write(encode(answer))
	}, func(w http.ResponseWriter, wait time.Duration) {
		w.Header().Set("Retry-After", strconv.Itoa(int(math.Ceil(wait.Seconds()))))
		http.Error(w, `{"ok":false,"error":"ratelimited"}`, http.StatusTooManyRequests)
	})
}

// arguments reads a form or a JSON body, with the token from either place.
func arguments(r *http.Request) url.Values {
	_ = r.ParseForm()
	var fields map[string]json.RawMessage
	_ = json.NewDecoder(r.Body).Decode(&fields)
	for name, raw := range fields {
		text := string(raw)
		_ = json.Unmarshal(raw, &text)
		r.Form.Set(name, text)
	}
	if token, ok := strings.CutPrefix(r.Header.Get("Authorization"), "Bearer "); ok {
		r.Form.Set("token", token)
	}
	return r.Form
}

func (s *Server) authorise(name, token string) string {
	switch {
	case token == "":
		return "not_authed"
	case token != BotToken && token != AppToken:
		return "invalid_auth"
	case (token == AppToken) != (name == "apps.connections.open"):
		return "not_allowed_token_type"
	case !strings.Contains(s.scopes, methods[name].scope):
		return "missing_scope"
	}
	return ""
}

func (*Server) authTest(url.Values) (object, string) {
	return object{"user": "zoe", "user_id": BotID, "bot_id": "BZOE", "team": "Loopback", "team_id": "T1"}, ""
}

func (s *Server) openConnection(url.Values) (object, string) {
	return object{"url": "ws" + strings.TrimPrefix(s.http.URL, "http") + "/socket"}, ""
}

func (*Server) openConversation(args url.Values) (object, string) {
	return object{"channel": object{"id": "D" + args.Get("users")}}, ""
}

func (*Server) userInfo(args url.Values) (object, string) {
	name := nameOf(args.Get("user"))
	return object{"user": object{"id": args.Get("user"), "name": name, "profile": object{"display_name": name}}}, ""
}

// listChannels takes Zoe to be in every channel that has a message, and gives one to a page.
func (s *Server) listChannels(args url.Values) (object, string) {
	var ids []string
	for _, m := range s.Messages() {
		if m.Place.Channel > args.Get("cursor") && (!m.Place.Direct || slices.Contains(strings.Split(args.Get("types"), ","), "im")) {
			ids = append(ids, m.Place.Channel)
		}
	}
	if ids == nil {
		return object{"channels": []object{}}, ""
	}
	id := slices.Min(ids)
	return object{"channels": []object{{"id": id}}, "response_metadata": object{"next_cursor": id}}, ""
}

func (s *Server) postMessage(args url.Values) (object, string) {
	var e extra
	var metadata struct {
		Type    string          `json:"event_type"`
		Payload json.RawMessage `json:"event_payload"`
	}
	if raw := []byte(args.Get("metadata")); json.Unmarshal(raw, &metadata) == nil && metadataType.MatchString(metadata.Type) {
		e.metadata = raw
	}
	s.within("a message's text", args.Get("text"), 40000)
	return s.post(args.Get("channel"), args, chattest.Message{Key: string(metadata.Payload)}, e)
}

func (s *Server) post(channel string, args url.Values, m chattest.Message, e extra) (object, string) {
	m.Place = placeOf(channel, args.Get("thread_ts"))
	switch {
	case !m.Place.Direct && !strings.HasPrefix(channel, "C"):
		return nil, "channel_not_found"
	case m.Place.Direct && s.RefusesDM(channel[1:]):
		return nil, "messages_tab_disabled"
	}
	if refusal := s.display(&m, args); refusal != "" {
		return nil, refusal
	}
	e.blocks = []byte(args.Get("blocks"))
	return object{"channel": channel, "ts": s.add(m, e).ID}, ""
}

func (s *Server) update(args url.Values) (object, string) {
	m, ok := s.Message(args.Get("ts"))
	switch {
	case !ok || m.Place.Channel != args.Get("channel"):
		return nil, "message_not_found"
	case !m.ByZoe():
		return nil, "cant_update_message"
	case !s.within("an edit's text", args.Get("text"), 4000):
		return nil, "msg_too_long"
	}
	if refusal := s.display(&m, args); refusal != "" {
		return nil, refusal
	}
	e := s.extras[m.ID]
	e.blocks = []byte(args.Get("blocks"))
	s.extras[m.ID] = e
	s.Edit(m.ID, func(stored *chattest.Message) { *stored = m })
	return object{"channel": m.Place.Channel, "ts": m.ID}, ""
}

// history serves a channel newest first, and a thread oldest first with its root on every page.
func (s *Server) history(args url.Values) (object, string) {
	thread, latest := args.Get("ts"), args.Get("latest")
	found := s.Messages(func(m chattest.Message) bool {
		return m.Place == placeOf(args.Get("channel"), thread) && !m.Deleted && m.ID > args.Get("oldest") && (latest == "" || m.ID < latest)
	})
	var page []chattest.Message
	if thread == "" {
		slices.Reverse(found)
	} else if root, ok := s.Message(thread); ok {
		page = append(page, root)
	} else {
		return nil, "thread_not_found"
	}
	found = found[max(0, slices.IndexFunc(found, func(m chattest.Message) bool { return m.ID == args.Get("cursor") })):]
	next := ""
	if len(found) > maxPage {
		found, next = found[:maxPage], found[maxPage].ID
	}
	messages := []object{}
	for _, m := range append(page, found...) {
		o := s.wire(m)
		if all, _ := strconv.ParseBool(args.Get("include_all_metadata")); all && s.extras[m.ID].metadata != nil {
			o["metadata"] = s.extras[m.ID].metadata
		}
		messages = append(messages, o)
	}
	return object{"messages": messages, "has_more": next != "", "response_metadata": object{"next_cursor": next}}, ""
}
