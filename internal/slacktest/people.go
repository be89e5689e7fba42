package slacktest

import (
	"cmp"
	"encoding/json"
	"maps"
	"net/url"
	"strings"

	"zoe/chat"
	"zoe/internal/chattest"
)

var escape = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;")

// trigger is a click that may open a form, once.
type trigger struct {
	from     chat.Person
	formText string
	used     bool
}

// Write implements chattest.Server.
func (s *Server) Write(p chattest.Post) (chattest.Message, chattest.Event) {
	s.mu.Lock()
	defer s.mu.Unlock()
	m := chattest.Message{Place: p.In, From: p.From, Text: p.Text, Raw: escape.Replace(p.Text), Files: p.Files}
	if p.Under != nil {
		m.Place = placeOf(p.Under.Place.Channel, cmp.Or(p.Under.Place.Thread, p.Under.ID))
	}
	if p.Mention {
		m.Text, m.Raw = "@zoe "+m.Text, "<@"+BotID+"> "+m.Raw
	}
	var e extra
	for _, f := range p.Files {
		id := "F" + s.stamp()
		s.files[id], e.fileIDs = &f, append(e.fileIDs, id)
	}
	m = s.add(m, e)
	event := s.wire(m)
	maps.Copy(event, object{"channel": m.Place.Channel, "event_ts": m.ID, "channel_type": "channel"})
	if m.Place.Direct {
		event["channel_type"] = "im"
	}
	frames := Callback(event).Frames
	if p.Mention && !m.Place.Direct {
		event["type"] = "app_mention"
		frames = append(frames, Callback(event).Frames...)
	}
	return m, chattest.Event{Frames: frames}
}

// wire is a message as events and history give it. The caller holds mu.
func (s *Server) wire(m chattest.Message) object {
	o := object{"type": "message", "ts": m.ID, "user": m.From.ID, "text": m.Raw}
	if m.ByZoe() {
		o["user"], o["bot_id"] = BotID, "BZOE"
	}
	if root, ok := s.Message(m.Place.Thread); ok {
		o["parent_user_id"] = cmp.Or(root.From.ID, BotID)
	}
	if m.Place.Thread != "" {
		o["thread_ts"] = m.Place.Thread
	} else if replies := len(s.Messages(chattest.InThread(m))) - 1; replies > 0 {
		o["thread_ts"], o["reply_count"] = m.ID, replies
	}
	e := s.extras[m.ID]
	if len(e.blocks) > 0 {
		o["blocks"] = e.blocks
	}
	var files []object
	for _, id := range e.fileIDs {
		files = append(files, object{"id": id, "name": s.files[id].Name, "size": len(s.files[id].Data), "url_private": s.http.URL + "/files/" + id})
		o["files"], o["subtype"] = files, "file_share"
	}
	return o
}

// Press implements chattest.Server.
func (s *Server) Press(from chat.Person, on chattest.Message, b chattest.Button, formText string) chattest.Event {
	s.mu.Lock()
	defer s.mu.Unlock()
	id := s.stamp()
	s.triggers[id] = &trigger{from: from, formText: formText}
	action, value, _ := strings.Cut(b.Data, " ")
	return chattest.Event{Frames: [][]byte{frame("interactive", object{
		"type": "block_actions", "trigger_id": id, "user": user(from),
		"channel":   object{"id": on.Place.Channel},
		"container": object{"type": "message", "channel_id": on.Place.Channel, "message_ts": on.ID},
		"message":   s.wire(on),
		"actions": []object{{
			"type": "button", "block_id": "b", "action_id": action, "value": value, "action_ts": id,
			"text": object{"type": "plain_text", "text": b.Label},
		}},
	})}}
}

func user(p chat.Person) object { return object{"id": p.ID, "username": p.Name, "team_id": "T1"} }

func (s *Server) openView(args url.Values) (object, string) {
	t := s.triggers[args.Get("trigger_id")]
	switch {
	case t == nil:
		return nil, "invalid_trigger_id"
	case t.used:
		return nil, "exchanged_trigger_id"
	}
	var v view
	if err := json.Unmarshal([]byte(args.Get("view")), &v); err != nil || !s.validView(v) {
		return nil, "invalid_arguments"
	}
	t.used = true
	values := object{}
	for _, b := range v.Blocks {
		values[b.ID] = object{b.Element.ActionID: object{"type": b.Element.Type, "value": t.formText}}
	}
	id := "V" + s.stamp()
	s.push(frame("interactive", object{
		"type": "view_submission", "user": user(t.from),
		"view": object{"id": id, "type": "modal", "private_metadata": v.Metadata, "state": object{"values": values}},
	}))
	return object{"view": object{"id": id}}, ""
}
