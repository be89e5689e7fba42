package discord

import (
	"cmp"
	"context"
	"errors"
	"net/http"

	"github.com/bwmarrin/discordgo"

	"zoe/bot/internal/wire"
	"zoe/chat"
	"zoe/internal/prose"
)

const (
	maxThreadName = 100
	// archiveAfter is a week in minutes, the longest on offer: a gate may wait for days.
	archiveAfter = 10080
)

// channelID is the id that Discord's routes take for a place.
func channelID(p chat.Place) string {
	if p.Direct {
		return p.Channel
	}
	return cmp.Or(p.Thread, p.Channel)
}

// holder returns the channel that holds a place's messages: its thread if that exists.
func (a *Adapter) holder(ctx context.Context, p chat.Place) (string, error) {
	if channelID(p) == p.Channel {
		return p.Channel, nil
	}
	found, err := a.locate(ctx, p.Thread)
	if hasCode(err, codeUnknownChannel) {
		return p.Channel, nil
	}
	return channelID(found), err
}

// open is holder for a send: it starts the thread if there is none yet. Where Discord allows no
// thread, the conversation goes on as replies in the channel.
func (a *Adapter) open(ctx context.Context, p chat.Place, title string) (string, error) {
	if _, known := a.directory.find(p.Thread); known || channelID(p) == p.Channel {
		return a.holder(ctx, p)
	}
	start := discordgo.ThreadStart{
		Name:                wire.Clip(cmp.Or(prose.Line(title), "Zoe"), maxThreadName),
		AutoArchiveDuration: archiveAfter,
	}
	refusal := a.call(ctx, http.MethodPost, resource("channels", p.Channel, "messages", p.Thread, "threads"), start, nil)
	if refusal == nil || hasCode(refusal, codeThreadExists) {
		a.directory.put(p.Thread, p)
		return p.Thread, nil
	}
	if !errors.Is(refusal, chat.ErrRefused) {
		return "", refusal
	}
	// A forum post, or a thread with no starting message, exists all the same.
	id, err := a.holder(ctx, p)
	if err == nil && id == p.Channel {
		a.log.WithError(refusal).WithField("channel", p.Channel).Warn("cannot start a thread, so replying in the channel")
		a.directory.put(p.Thread, chat.Place{Platform: chat.Discord, Channel: p.Channel})
	}
	return id, err
}

func (a *Adapter) unarchive(ctx context.Context, threadID string) error {
	return a.call(ctx, http.MethodPatch, resource("channels", threadID), map[string]bool{"archived": false}, nil)
}
