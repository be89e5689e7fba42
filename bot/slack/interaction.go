package slack

import (
	"cmp"
	"context"
	"encoding/json"
	"strings"
	"time"

	"github.com/slack-go/slack"

	"zoe/chat"
)

const formField = "answer"

// interaction is the part of a click or a form's submission that Zoe reads.
type interaction struct {
	Type      slack.InteractionType `json:"type"`
	TriggerID string                `json:"trigger_id"`
	User      struct {
		ID   string `json:"id"`
		Name string `json:"username"`
	} `json:"user"`
	Channel struct {
		ID string `json:"id"`
	} `json:"channel"`
	Message struct {
		ID     string `json:"ts"`
		Thread string `json:"thread_ts"`
	} `json:"message"`
	Container slack.Container     `json:"container"`
	Actions   []slack.BlockAction `json:"actions"`
	View      slack.View          `json:"view"`
}

// origin is the click that opened a form. It travels inside the form, and so survives a restart.
type origin struct {
	Place     chat.Place `json:"place"`
	MessageID string     `json:"message"`
	Button    string     `json:"button"`
}

func (s *session) interact(ctx context.Context, act interaction) error {
	var from origin
	in := chat.Incoming{Addressed: true}
	switch {
	case act.Type == slack.InteractionTypeBlockActions && len(act.Actions) > 0:
		action := act.Actions[0]
		button, question, hasForm := strings.Cut(action.Value, "\n")
		id := cmp.Or(act.Container.MessageTs, act.Message.ID)
		at := place(cmp.Or(act.Container.ChannelID, act.Channel.ID), cmp.Or(act.Container.ThreadTs, act.Message.Thread), id)
		from = origin{at, id, button}
		if hasForm {
			err := s.openForm(ctx, act.TriggerID, action.Text.Text, question, from)
			if err == nil {
				return nil
			}
			// Given the bare click, Zoe asks for the text in the thread instead.
			s.log.WithError(err).Warn("opening a form")
		}
		in.Key = strings.Join([]string{"click", act.User.ID, action.ActionTs, act.TriggerID}, ":")
	case act.Type == slack.InteractionTypeViewSubmission && act.View.State != nil &&
		json.Unmarshal([]byte(act.View.PrivateMetadata), &from) == nil:
		in.Key = "form:" + act.View.ID
		in.Text = strings.TrimSpace(act.View.State.Values[formField][formField].Value)
	default:
		return nil
	}
	in.Place, in.MessageID, in.Button = from.Place, from.MessageID, from.Button
	in.From = s.person(ctx, act.User.ID)
	in.From.Name = cmp.Or(in.From.Name, act.User.Name)
	return s.inbox.Receive(ctx, in)
}

func (s *session) openForm(ctx context.Context, trigger, title, question string, from origin) error {
	metadata, err := json.Marshal(from)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, 3*time.Second) // The trigger lasts no longer.
	defer cancel()
	field := slack.NewPlainTextInputBlockElement(nil, formField).WithMultiline(true)
	_, err = s.api.OpenViewContext(ctx, trigger, slack.ModalViewRequest{
		Type:            slack.VTModal,
		Title:           plain(cmp.Or(strings.TrimRight(title, ".…"), "Zoe"), titleLimit),
		Submit:          plain("Send", titleLimit),
		Close:           plain("Cancel", titleLimit),
		PrivateMetadata: string(metadata),
		Blocks:          slack.Blocks{BlockSet: []slack.Block{slack.NewInputBlock(formField, plain(question, formLimit), nil, field)}},
	})
	if code(err) == "exchanged_trigger_id" {
		return nil // A second delivery of the click: the form is already open.
	}
	return err
}
