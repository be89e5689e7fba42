package telegramtest

import (
	"cmp"
	"net/http"
	"regexp"
	"strings"

	"zoe/chat"
	"zoe/internal/chattest"
)

// tag finds what Telegram marks as a mention or a command.
var tag = regexp.MustCompile(`\B(?:@\w{3,}|/\w+(?:@\w+)?)`)

// Write implements chattest.Server. Several files travel as an album, one update each.
func (s *Server) Write(p chattest.Post) (chattest.Message, chattest.Event) {
	s.mu.Lock()
	defer s.mu.Unlock()
	m := chattest.Message{ID: s.newID(), Place: p.In, From: p.From, Raw: p.Text, Text: p.Text, Files: p.Files}
	if p.Mention {
		m.Raw, m.Text = "@"+Username+" "+p.Text, "@zoe "+p.Text
	}
	if under := p.Under; under != nil {
		m.Place, m.ReplyTo = under.Place, under.ID
		m.Place.Thread = cmp.Or(under.Place.Thread, under.ID)
	}
	m = s.Add(m)
	var event chattest.Event
	if s.settings.Privacy && !m.Place.Direct && !strings.HasPrefix(m.Raw, "/") && (p.Under == nil || !p.Under.ByZoe()) {
		return m, event
	}
	part := m
	for i := range max(len(m.Files), 1) {
		if i > 0 {
			part.ID, part.Raw, part.Files = s.newID(), "", m.Files[i:]
		}
		o := s.message(part, true)
		if len(m.Files) > 1 {
			o["media_group_id"] = "album" + m.ID
		}
		event.Frames = append(event.Frames, s.frame("message", o))
	}
	return m, event
}

// Press implements chattest.Server.
func (s *Server) Press(from chat.Person, on chattest.Message, b chattest.Button, _ string) chattest.Event {
	s.mu.Lock()
	defer s.mu.Unlock()
	click := object{"id": "click" + s.newID(), "from": userObject(from), "message": s.message(on, true), "chat_instance": "1", "data": b.Data}
	return chattest.Event{Frames: [][]byte{s.frame("callback_query", click)}}
}

func userObject(p chat.Person) object {
	if p.ID == "" {
		return object{"id": BotID, "is_bot": true, "first_name": "Zoe", "username": Username}
	}
	return object{"id": number(p.ID), "is_bot": false, "first_name": p.Name}
}

func (s *Server) chat(p chat.Place) object {
	if p.Direct {
		return object{"id": number(p.Channel), "type": "private"}
	}
	return object{"id": number(p.Channel), "type": "supergroup", "title": s.groups[p.Channel]}
}

// message is m as the API gives it, with its first file.
func (s *Server) message(m chattest.Message, withParent bool) object {
	o := object{"message_id": number(m.ID), "date": m.At.Unix(), "chat": s.chat(m.Place), "from": userObject(m.From)}
	text, textField, entitiesField := m.Raw, "text", "entities"
	if m.ByZoe() {
		text = m.Text
	}
	if len(m.Files) > 0 {
		textField, entitiesField = "caption", "caption_entities"
		f := m.Files[0]
		s.files[m.ID] = f
		o["document"] = object{"file_id": m.ID, "file_unique_id": m.ID, "file_name": f.Name, "file_size": len(f.Data)}
	}
	if text != "" {
		o[textField], o[entitiesField] = text, entities(text)
	}
	switch {
	case m.Place.Topic != "":
		o["message_thread_id"], o["is_topic_message"] = number(m.Place.Topic), true
		if withParent {
			o["reply_to_message"] = object{"message_id": number(m.Place.Topic), "date": 1, "chat": o["chat"], "forum_topic_created": object{"name": "topic"}}
		}
	case m.Place.Thread != "" && !m.Place.Direct:
		o["message_thread_id"] = number(m.Place.Thread)
	}
	if parent, ok := s.Message(m.ReplyTo); ok && withParent {
		o["reply_to_message"] = s.message(parent, false)
	}
	return o
}

func entities(text string) []object {
	found := []object{}
	for _, at := range tag.FindAllStringIndex(text, 100) {
		kind := "mention"
		if text[at[0]] == '/' {
			if strings.HasPrefix(text[at[1]:], "/") {
				continue // A path is no command.
			}
			kind = "bot_command"
		}
		found = append(found, object{"type": kind, "offset": chattest.Units(text[:at[0]]), "length": at[1] - at[0]})
	}
	return found
}

func (s *Server) getFile(r *request) reply {
	id := r.Form.Get("file_id")
	f, known := s.files[id]
	switch {
	case !known:
		return badRequest("invalid file_id")
	case len(f.Data) > 20<<20:
		return badRequest("file is too big")
	}
	return ok(object{"file_id": id, "file_unique_id": id, "file_size": len(f.Data), "file_path": "documents/" + id})
}

func (s *Server) serveFile(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	f, known := s.files[r.PathValue("id")]
	s.mu.Unlock()
	if !known {
		http.NotFound(w, r)
		return
	}
	_, _ = w.Write(f.Data) // The bot may be gone.
}
