package discord

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/bwmarrin/discordgo"

	"zoe/chat"
)

const (
	maxUpload = 10 << 20
	// nonceLife is how long a nonce is relied on. Discord promises "a few minutes".
	nonceLife = time.Minute
	// clockSlack allows for this machine's clock being ahead of Discord's.
	clockSlack = 2 * time.Second
)

// Send implements chat.Adapter.
func (a *Adapter) Send(ctx context.Context, out chat.Outgoing) (string, error) {
	if f := out.Message.File; f != nil && len(f.Data) > maxUpload {
		return "", fmt.Errorf("%w: %s is larger than Discord's limit of %d MiB", chat.ErrRefused, f.Name, maxUpload>>20)
	}
	id, err := a.post(ctx, out)
	if hasCode(err, codeUnknownChannel) && channelID(out.To) != out.To.Channel {
		a.directory.forget(out.To.Thread) // Somebody deleted the thread.
		id, err = a.post(ctx, out)
	}
	if err != nil {
		return "", fmt.Errorf("sending to Discord: %w", err)
	}
	return id, nil
}

func (a *Adapter) post(ctx context.Context, out chat.Outgoing) (string, error) {
	target, err := a.open(ctx, out.To, out.Title)
	if err != nil {
		return "", err
	}
	body := render(out.Message)
	body.Nonce, body.EnforceNonce = out.Key, out.Key != ""
	if out.To.Thread != "" && target != out.To.Thread {
		body.Reference = &discordgo.MessageReference{MessageID: out.To.Thread, ChannelID: target, FailIfNotExists: new(false)}
	}
	if !out.FirstTried.IsZero() && time.Since(out.FirstTried) > nonceLife {
		if id, err := a.findPosted(ctx, target, out, body.Content); id != "" || err != nil {
			return id, err
		}
	}
	var files []*discordgo.File
	if f := out.Message.File; f != nil {
		// The library would copy a line break in the name into the part's header.
		name := strings.NewReplacer("\r", " ", "\n", " ").Replace(f.Name)
		files = append(files, &discordgo.File{Name: name, Reader: bytes.NewReader(f.Data)})
	}
	var posted message
	err = a.call(ctx, http.MethodPost, resource("channels", target, "messages"), body, &posted, files...)
	return posted.ID, err
}

// findPosted looks for what an earlier try may have posted. History does not keep nonces, so it
// goes by the text, the buttons and the file.
func (a *Adapter) findPosted(ctx context.Context, target string, out chat.Outgoing, content string) (string, error) {
	self, err := a.selfID(ctx)
	if err != nil {
		return "", err
	}
	for m, err := range a.messagesAfter(ctx, target, snowflakeAt(out.FirstTried.Add(-clockSlack))) {
		if errors.Is(err, chat.ErrRefused) {
			break // Better twice than never.
		}
		if err != nil {
			return "", err
		}
		if m.Author.ID == self && strings.TrimSpace(m.Content) == strings.TrimSpace(content) && m.carries(out.Message) {
			return m.ID, nil
		}
	}
	return "", nil
}

// Edit implements chat.Adapter.
func (a *Adapter) Edit(ctx context.Context, at chat.Place, id string, m chat.Message) error {
	err := a.edit(ctx, at, id, render(m))
	if hasCode(err, codeUnknownChannel, codeUnknownMessage, codeTooManyOldEdits, codeThreadLocked, codeThreadArchived) {
		return fmt.Errorf("editing on Discord: %w: %s", chat.ErrGone, err.Error())
	}
	if err != nil {
		return fmt.Errorf("editing on Discord: %w", err)
	}
	return nil
}

func (a *Adapter) edit(ctx context.Context, at chat.Place, id string, body payload) error {
	target, err := a.holder(ctx, at)
	if err != nil {
		return err
	}
	route := resource("channels", target, "messages", id)
	archived := a.call(ctx, http.MethodPatch, route, body, nil)
	if !hasCode(archived, codeThreadArchived) {
		return archived
	}
	if err := a.unarchive(ctx, target); errors.Is(err, chat.ErrRefused) {
		return archived
	} else if err != nil {
		return err
	}
	return a.call(ctx, http.MethodPatch, route, body, nil)
}

// Direct implements chat.Adapter. Discord may refuse only when the first message is sent.
func (a *Adapter) Direct(ctx context.Context, personID string) (chat.Place, error) {
	dm, err := a.openDM(ctx, personID)
	if err != nil {
		return chat.Place{}, err
	}
	return dm.place(), nil
}

func (a *Adapter) openDM(ctx context.Context, personID string) (dm channel, _ error) {
	if err := a.call(ctx, http.MethodPost, "users/@me/channels", map[string]string{"recipient_id": personID}, &dm); err != nil {
		return dm, fmt.Errorf("opening a Discord DM: %w", err)
	}
	return dm, nil
}
