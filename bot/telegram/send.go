package telegram

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"strconv"
	"unicode/utf16"

	tgbotapi "github.com/go-telegram-bot-api/telegram-bot-api/v5"

	"zoe/bot/markup"
	"zoe/chat"
)

const (
	maxCaption = 1024
	maxUpload  = 50 << 20
)

// Send implements chat.Adapter. Telegram has no key for a send and no history to look in, so a
// send whose answer was lost appears twice.
func (a *Adapter) Send(ctx context.Context, out chat.Outgoing) (string, error) {
	id, err := a.send(ctx, out)
	switch {
	case out.To.Direct && says(err, "chat not found", "forbidden"):
		return "", fmt.Errorf("sending to Telegram: %w; the person has to open the bot's chat and press Start", err)
	case err != nil:
		return "", fmt.Errorf("sending to Telegram: %w", err)
	}
	return id, nil
}

func (a *Adapter) send(ctx context.Context, out chat.Outgoing) (string, error) {
	m := out.Message
	if m.File == nil {
		return a.post(ctx, out.To, m)
	}
	if len(m.File.Data) > maxUpload {
		return "", fmt.Errorf("%w: %s is larger than Telegram's limit of %d MB", chat.ErrRefused, m.File.Name, maxUpload>>20)
	}
	if len(utf16.Encode([]rune(a.text(m, markup.Telegram)))) <= maxCaption {
		return a.post(ctx, out.To, m)
	}
	// The text is too long for a caption, and goes first. A retry of the file does not repeat it.
	a.mu.Lock()
	introduced := a.introduced[out.Key]
	delete(a.introduced, out.Key)
	a.mu.Unlock()
	if !introduced {
		if _, err := a.post(ctx, out.To, chat.Message{Text: m.Text, Mention: m.Mention}); err != nil {
			return "", err
		}
	}
	id, err := a.post(ctx, out.To, chat.Message{File: m.File})
	if err != nil && !errors.Is(err, chat.ErrRefused) && out.Key != "" {
		a.mu.Lock()
		defer a.mu.Unlock()
		a.introduced[out.Key] = true
	}
	return id, err
}

// post sends one message, and follows a group, topic or parent that is no longer what it was.
func (a *Adapter) post(ctx context.Context, to chat.Place, m chat.Message) (string, error) {
	method, field := "sendMessage", "text"
	var files []tgbotapi.RequestFile
	if m.File != nil {
		method, field = "sendDocument", "caption"
		files = append(files, tgbotapi.RequestFile{Name: "document", Data: tgbotapi.FileBytes{Name: m.File.Name, Bytes: m.File.Data}})
	}
	var sent struct {
		ID int64 `json:"message_id"`
	}
	try := func() error { return a.write(ctx, method, field, sendParams(to, m), m, &sent, files...) }
	err := try()
	if moved := a.follow(ctx, to.Channel, err); moved != "" {
		to = chat.Place{Channel: moved} // Message ids start afresh there.
		err = try()
	}
	if says(err, "message thread not found", "topic_deleted", "message to be replied not found") {
		to.Topic, to.Thread = "", ""
		err = try()
	}
	return strconv.FormatInt(sent.ID, 10), err
}

// Edit implements chat.Adapter.
func (a *Adapter) Edit(ctx context.Context, at chat.Place, id string, m chat.Message) error {
	params := tgbotapi.Params{"chat_id": at.Channel, "message_id": id, "link_preview_options": noPreview, "reply_markup": keyboard(m.Buttons)}
	err := a.write(ctx, "editMessageText", "text", params, m, nil)
	switch {
	case err == nil || says(err, "message is not modified"):
		return nil
	case a.follow(ctx, at.Channel, err) != "",
		says(err, "message to edit not found", "message can't be edited", "message_id_invalid", "no text in the message"):
		return fmt.Errorf("editing on Telegram: %w: %s", chat.ErrGone, err.Error())
	}
	return fmt.Errorf("editing on Telegram: %w", err)
}

// write calls a method with m's text in field. Text whose markup is refused goes again without any.
func (a *Adapter) write(ctx context.Context, method, field string, params tgbotapi.Params, m chat.Message, result any, files ...tgbotapi.RequestFile) error {
	if err := a.overall.Wait(ctx); err != nil {
		return err
	}
	try := func(d markup.Dialect) error {
		// An upload reads its parameters in a goroutine that can outlive the call.
		full := tgbotapi.Params{field: a.text(m, d), "parse_mode": tgbotapi.ModeHTML}
		maps.Copy(full, params)
		return a.call(ctx, method, full, result, files...)
	}
	err := try(markup.Telegram)
	if says(err, "can't parse entities", "entities_too_long") {
		a.log.WithError(err).Warn("sending a message without its formatting")
		return try(markup.Plain)
	}
	return err
}

// follow returns the new id of a group if err says that it has moved, and tells the inbox.
func (a *Adapter) follow(ctx context.Context, from string, err error) string {
	answer, ok := errors.AsType[*apiError](err)
	if !ok || answer.MovedTo == 0 {
		return ""
	}
	to := strconv.FormatInt(answer.MovedTo, 10)
	a.mu.Lock()
	inbox := a.inbox
	a.mu.Unlock()
	// If this does not record it, the announcement among the updates does.
	if inbox != nil {
		if err := inbox.Moved(ctx, chat.Telegram, from, to); err != nil {
			a.log.WithError(err).Warn("recording a group's new id")
		}
	}
	return to
}
