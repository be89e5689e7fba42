package discordtest

import (
	"encoding/json"
	"net/http"
	"slices"
	"time"

	"zoe/chat"
	"zoe/internal/chattest"
)

// The types of answer to an interaction.
const (
	AnswerMessage = 4
	AnswerSilent  = 6
	AnswerForm    = 9
)

const (
	clickType, submissionType = 3, 5
	answerWithin              = 3 * time.Second
	// InteractionToken is the secret in the address of every answer to a click.
	InteractionToken = "loopback-interaction-token"
)

type interaction struct {
	kind      int
	from      chat.Person
	on        chattest.Message
	formText  string
	delivered time.Time
	answered  bool
}

// Press implements chattest.Server.
func (s *Server) Press(from chat.Person, on chattest.Message, b chattest.Button, formText string) chattest.Event {
	s.mu.Lock()
	defer s.mu.Unlock()
	click := &interaction{kind: clickType, from: from, on: on, formText: formText}
	return chattest.Event{Frames: [][]byte{s.begin(click, object{"component_type": 2, "custom_id": b.Data})}}
}

// Answers lists the types of the accepted answers to clicks and forms, in order.
func (s *Server) Answers() []int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.answers)
}

func (s *Server) begin(i *interaction, data object) []byte {
	id, holder := s.newID(), s.channels[s.holders[i.on.ID]]
	s.interactions[id] = i
	o := object{
		"id": id, "application_id": BotID, "type": i.kind, "token": InteractionToken, "version": 1,
		"channel_id": holder.id, "channel": holder.object(), "message": s.message(i.on, true), "data": data,
	}
	if holder.kind == dmChannel {
		o["user"] = userObject(i.from)
	} else {
		o["guild_id"], o["member"] = guildID, object{"user": userObject(i.from)}
	}
	return Dispatch("INTERACTION_CREATE", o)
}

// startClock starts the time for an answer, if frame is an interaction.
func (s *Server) startClock(frame []byte) {
	var event struct{ D struct{ ID string } }
	if json.Unmarshal(frame, &event) == nil && s.interactions[event.D.ID] != nil {
		s.interactions[event.D.ID].delivered = time.Now()
	}
}

func (s *Server) answerInteraction(r *request) reply {
	i := s.interactions[r.PathValue("id")]
	switch {
	case i == nil || r.PathValue("token") != InteractionToken || time.Since(i.delivered) > answerWithin:
		return refuse(http.StatusNotFound, 10062, "Unknown interaction")
	case i.answered:
		return refuse(http.StatusBadRequest, 40060, "Interaction has already been acknowledged.")
	}
	if r.body.Type == AnswerForm {
		form := r.body.Data
		if i.kind == submissionType || form == nil || len(form.Components) != 1 || len(form.Components[0].Components) != 1 {
			return s.invalid("a form must answer a click, and this server fills in exactly one field")
		}
		field := form.Components[0].Components[0]
		if !within(form.Title, 45) || !within(form.CustomID, 100) || !within(field.Label, 45) || field.MaxLength > 4000 {
			return s.invalid("form %q with field %q is past a limit", form.Title, field.Label)
		}
		// Discord may hand the field back inside a Label, which discordgo cannot decode.
		filled := object{"type": 18, "component": object{"type": 4, "custom_id": field.CustomID, "value": i.formText}}
		submission := &interaction{kind: submissionType, from: i.from, on: i.on}
		s.broadcast(s.begin(submission, object{"custom_id": form.CustomID, "components": []object{filled}}))
	}
	i.answered, s.answers = true, append(s.answers, r.body.Type)
	return reply{status: http.StatusNoContent}
}
