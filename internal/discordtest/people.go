package discordtest

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strconv"

	"zoe/chat"
	"zoe/internal/chattest"
)

// Write implements chattest.Server. A DM has no threads, so there a post under a message is a reply.
func (s *Server) Write(p chattest.Post) (chattest.Message, chattest.Event) {
	s.mu.Lock()
	defer s.mu.Unlock()
	var event chattest.Event
	m := chattest.Message{From: p.From, Raw: p.Text, Text: p.Text, Files: p.Files}
	if p.Mention {
		m.Raw, m.Text = "<@"+BotID+"> "+p.Text, "@zoe "+p.Text
	}
	holder := s.channels[cmp.Or(p.In.Thread, p.In.Channel)]
	if under := p.Under; under != nil {
		switch holder = s.channels[s.holders[under.ID]]; holder.kind {
		case dmChannel:
			m.ReplyTo = under.ID
		case textChannel:
			if s.channels[under.ID] == nil {
				s.channels[under.ID] = &channel{id: under.ID, kind: threadChannel, parent: holder.id, name: "thread"}
				event.Frames = append(event.Frames, Dispatch("THREAD_CREATE", s.channels[under.ID].object()))
			}
			holder = s.channels[under.ID]
		}
	}
	m = s.add(holder, m)
	event.Frames = append(event.Frames, Dispatch("MESSAGE_CREATE", s.message(m, true)))
	return m, event
}

// add puts a message in a channel or thread, which a new message reopens.
func (s *Server) add(holder *channel, m chattest.Message) chattest.Message {
	m.ID, m.Place = s.newID(), holder.place()
	if parent, ok := s.Message(m.ReplyTo); ok && m.Place.Thread == "" {
		m.Place.Thread = cmp.Or(parent.Place.Thread, parent.ID)
	}
	s.holders[m.ID], holder.lastMessage, holder.archived = holder.id, m.ID, false
	return s.Add(m)
}

func userObject(p chat.Person) object {
	if p.ID == "" {
		return object{"id": BotID, "username": "zoe", "bot": true}
	}
	return object{"id": p.ID, "username": p.Name, "global_name": nil}
}

// message is m as the API gives it. Like Discord's history, it has no nonce.
func (s *Server) message(m chattest.Message, withParent bool) object {
	attachments, rows := []object{}, []object{}
	for i, f := range m.Files {
		address := fmt.Sprintf("%s/attachments/%s/%d?hm=signature", s.http.URL, m.ID, i)
		attachments = append(attachments, object{"id": strconv.Itoa(i + 1), "filename": f.Name, "size": len(f.Data), "url": address})
	}
	for buttons := range slices.Chunk(m.Buttons, maxPerRow) {
		var row []object
		for _, b := range buttons {
			row = append(row, object{"type": 2, "style": 2, "label": b.Label, "custom_id": b.Data})
		}
		rows = append(rows, object{"type": 1, "components": row})
	}
	o := object{
		"id": m.ID, "type": 0, "channel_id": s.holders[m.ID], "author": userObject(m.From), "content": m.Raw,
		"timestamp": m.At.UTC().Format("2006-01-02T15:04:05.000000-07:00"), "attachments": attachments, "components": rows,
	}
	if m.ReplyTo != "" {
		o["type"], o["message_reference"] = 19, object{"message_id": m.ReplyTo, "channel_id": s.holders[m.ID]}
		if parent, ok := s.Message(m.ReplyTo); ok && withParent {
			o["referenced_message"] = s.message(parent, false)
		}
	}
	return o
}

func (s *Server) serveAttachment(w http.ResponseWriter, r *http.Request) {
	if r.Header.Get("Authorization") != "" {
		s.Violate("the token was sent to the file host")
	}
	m, _ := s.Message(r.PathValue("message"))
	i, err := strconv.Atoi(r.PathValue("index"))
	if err != nil || i < 0 || i >= len(m.Files) {
		http.NotFound(w, r)
		return
	}
	_, _ = w.Write(m.Files[i].Data) // The bot may stop reading at its limit.
}
