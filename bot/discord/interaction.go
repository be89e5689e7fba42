package discord

import (
	"cmp"
	"context"
	"net/http"
	"strings"
	"time"

	"github.com/bwmarrin/discordgo"

	"zoe/chat"
)

const (
	answerWithin = 3 * time.Second
	maxFormText  = 4000
)

// interaction is a click, or the submission of the form that a click opened.
type interaction struct {
	ID        string                    `json:"id"`
	Type      discordgo.InteractionType `json:"type"`
	Token     string                    `json:"token"`
	ChannelID string                    `json:"channel_id"`
	Channel   channel                   `json:"channel"`
	// User is set in a DM, and Member elsewhere.
	User   user `json:"user"`
	Member struct {
		User user `json:"user"`
	} `json:"member"`
	Message struct {
		ID string `json:"id"`
	} `json:"message"`
	Data component `json:"data"`
}

// response leaves out the empty fields that discordgo's type would send.
type response struct {
	Type discordgo.InteractionResponseType `json:"type"`
	Data *responseData                     `json:"data,omitempty"`
}

type responseData struct {
	Content    string                       `json:"content,omitempty"`
	Flags      discordgo.MessageFlags       `json:"flags,omitempty"`
	CustomID   string                       `json:"custom_id,omitempty"`
	Title      string                       `json:"title,omitempty"`
	Components []discordgo.MessageComponent `json:"components,omitempty"`
}

func (r *receiver) interact(ctx context.Context, i interaction) {
	if i.Type != discordgo.InteractionMessageComponent && i.Type != discordgo.InteractionModalSubmit {
		return
	}
	if id, question, ok := strings.Cut(i.Data.CustomID, formMark); ok {
		r.answer(ctx, i, form(id, question))
		return
	}
	select {
	case <-r.lastJob:
	case <-time.After(clickPatience):
		// Later clicks do not wait for the same slow job.
		r.lastJob = make(chan struct{})
		close(r.lastJob)
	}
	if err := r.storeClick(ctx, i); err != nil {
		r.log.WithError(err).Warn("storing a click")
		r.answer(ctx, i, response{discordgo.InteractionResponseChannelMessageWithSource, &responseData{
			Content: "I could not save that. Please try again.", Flags: discordgo.MessageFlagsEphemeral,
		}})
		return
	}
	// The message is edited later through its channel: this token lasts only 15 minutes.
	r.answer(ctx, i, response{Type: discordgo.InteractionResponseDeferredMessageUpdate})
}

func (r *receiver) storeClick(ctx context.Context, i interaction) error {
	if i.Channel.ID != "" {
		r.directory.put(i.Channel.ID, i.Channel.place())
	}
	at, err := r.locate(ctx, i.ChannelID)
	if err != nil {
		return err
	}
	in := chat.Incoming{
		Key: i.ID, Place: at, MessageID: i.Message.ID, From: cmp.Or(i.Member.User, i.User).person(),
		Addressed: true, Button: i.Data.CustomID,
	}
	for _, field := range leaves(i.Data.Components) {
		in.Text = strings.TrimSpace(field.Value)
	}
	return r.inbox.Receive(ctx, in)
}

// answer does not hold up the next event. A failure is only cosmetic, since the click is stored.
func (r *receiver) answer(ctx context.Context, i interaction, body response) {
	r.answers.Go(func() {
		ctx, cancel := context.WithTimeout(ctx, answerWithin)
		defer cancel()
		if err := r.call(ctx, http.MethodPost, resource("interactions", i.ID, i.Token, "callback"), body, nil); err != nil {
			r.log.WithError(err).Info("answering a click")
		}
	})
}

// form puts its field in an action row, as discordgo knows no Label component.
func form(id, question string) response {
	field := discordgo.TextInput{CustomID: "text", Label: question, Style: discordgo.TextInputParagraph, Required: true, MaxLength: maxFormText}
	return response{discordgo.InteractionResponseModal, &responseData{
		CustomID: id, Title: "Reply to Zoe",
		Components: []discordgo.MessageComponent{discordgo.ActionsRow{Components: []discordgo.MessageComponent{field}}},
	}}
}
