package telegramtest

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"zoe/chat"
	"zoe/internal/chattest"
)

const (
	maxText, maxCaption   = 4096, 1024
	maxRaw                = 32768
	maxPerRow, maxButtons = 8, 100
	maxData               = 64
	maxUpload             = 50 << 20
)

type replyMarkup struct {
	Keyboard [][]struct {
		Text string `json:"text"`
		Data string `json:"callback_data"`
	} `json:"inline_keyboard"`
	ForceReply bool `json:"force_reply"`
}

// ForcesReply reports whether a message opened the reply box.
func (s *Server) ForcesReply(id string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.forced[id]
}

// place finds the chat of a call, or says why the bot cannot write there.
func (s *Server) place(r *request) (chat.Place, reply) {
	id := r.Form.Get("chat_id")
	_, direct := s.people[id]
	p := chat.Place{Platform: chat.Telegram, Channel: id, Direct: direct, Topic: r.Form.Get("message_thread_id")}
	switch {
	case s.moved[id] != "":
		moved := badRequest("group chat was upgraded to a supergroup chat")
		moved.Parameters = object{"migrate_to_chat_id": number(s.moved[id])}
		return p, moved
	case !direct && s.groups[id] == "":
		return p, badRequest("chat not found")
	case s.RefusesDM(id):
		return p, refuse(http.StatusForbidden, "Forbidden: bot can't initiate conversation with a user")
	case p.Topic != "" && s.topics[p.Topic] != id:
		return p, badRequest("message thread not found")
	}
	return p, ok(nil)
}

func (s *Server) send(r *request) reply {
	place, found := s.place(r)
	if !found.OK {
		return found
	}
	m := chattest.Message{Place: place, Files: r.files}
	forced, err := compose(&m, r)
	if err != nil {
		return s.invalid(err.Error())
	}
	if len(m.Files) > 0 && len(m.Files[0].Data) == 0 {
		return badRequest("file must be non-empty")
	}
	if len(m.Files) > 0 && len(m.Files[0].Data) > maxUpload {
		s.Violate("an upload past %d bytes", maxUpload)
		return refuse(http.StatusRequestEntityTooLarge, "Request Entity Too Large")
	}
	if raw := r.Form.Get("reply_parameters"); raw != "" {
		var to struct {
			ID       json.Number `json:"message_id"`
			Optional bool        `json:"allow_sending_without_reply"`
		}
		if json.Unmarshal([]byte(raw), &to) != nil {
			return s.invalid("can't parse reply parameters JSON object")
		}
		if parent, ok := s.Message(to.ID.String()); ok && parent.Place.Channel == place.Channel {
			m.ReplyTo, m.Place.Thread = parent.ID, cmp.Or(parent.Place.Thread, parent.ID)
		} else if !to.Optional {
			return badRequest("message to be replied not found")
		}
	}
	m.ID = s.newID()
	s.forced[m.ID] = forced
	return ok(s.message(s.Add(m), true))
}

func (s *Server) edit(r *request) reply {
	place, found := s.place(r)
	if !found.OK {
		return found
	}
	old, exists := s.Message(r.Form.Get("message_id"))
	m := old
	switch _, err := compose(&m, r); {
	case err != nil:
		return s.invalid(err.Error())
	case !exists || old.Place.Channel != place.Channel:
		return badRequest("message to edit not found")
	case !old.ByZoe() || s.forced[old.ID]:
		return badRequest("message can't be edited")
	case old.Files != nil:
		return badRequest("there is no text in the message to edit")
	case m.Raw == old.Raw && slices.Equal(m.Buttons, old.Buttons):
		return badRequest("message is not modified: specified new message content and reply markup are exactly the same as a current content and reply markup of the message")
	}
	s.Edit(m.ID, func(stored *chattest.Message) { *stored = m })
	return ok(s.message(m, true))
}

// compose gives m the text and the buttons of a call, and reports whether that forces a reply.
func compose(m *chattest.Message, r *request) (bool, error) {
	m.Raw = r.text()
	shown, err := display(m.Raw, r.Form.Get("parse_mode"))
	if err != nil {
		return false, fmt.Errorf("can't parse entities: %w", err)
	}
	m.Text = strings.TrimSpace(shown.text)
	switch {
	case len(m.Raw) > maxRaw || shown.units > maxText:
		return false, errors.New("message is too long")
	case r.files != nil && shown.units > maxCaption:
		return false, errors.New("message caption is too long")
	case r.files == nil && m.Text == "":
		return false, errors.New("message text is empty")
	}
	for _, id := range shown.named {
		if !slices.Contains(m.Pinged, id) {
			m.Pinged = append(slices.Clone(m.Pinged), id)
		}
	}
	m.Buttons = nil
	raw := r.Form.Get("reply_markup")
	if raw == "" {
		return false, nil
	}
	var markup replyMarkup
	if json.Unmarshal([]byte(raw), &markup) != nil || markup.Keyboard == nil && !markup.ForceReply {
		return false, errors.New(`field "inline_keyboard" must be of type Array`)
	}
	for _, row := range markup.Keyboard {
		for i, b := range row {
			if i == maxPerRow || len(m.Buttons) == maxButtons || b.Text == "" || b.Data == "" || len(b.Data) > maxData {
				return false, fmt.Errorf("BUTTON_DATA_INVALID: %q", b.Text)
			}
			m.Buttons = append(m.Buttons, chattest.Button{Label: b.Text, Data: b.Data})
		}
	}
	return markup.ForceReply, nil
}
