package discord

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"zoe/bot/internal/wire"
	"zoe/chat"
)

const (
	pageSize = 100
	// historyPages bounds how far back History reads.
	historyPages = 5
)

// page lists the messages next "before" or "after" an id, oldest first.
func (a *Adapter) page(ctx context.Context, channelID, side, id string) ([]message, error) {
	query := url.Values{"limit": {strconv.Itoa(pageSize)}}
	if id != "" {
		query.Set(side, id)
	}
	var page []message
	err := a.get(ctx, resource("channels", channelID, "messages")+"?"+query.Encode(), &page)
	slices.SortFunc(page, oldestFirst)
	return page, err
}

// messagesAfter yields everything in a channel past an id, oldest first, and ends with any error.
func (a *Adapter) messagesAfter(ctx context.Context, channelID string, after snowflake) iter.Seq2[message, error] {
	return func(yield func(message, error) bool) {
		for {
			page, err := a.page(ctx, channelID, "after", after.String())
			if err != nil {
				yield(message{}, err)
				return
			}
			for _, m := range page {
				if !yield(m, nil) {
					return
				}
				after = parseSnowflake(m.ID)
			}
			if len(page) < pageSize {
				return
			}
		}
	}
}

// History implements chat.Adapter.
func (a *Adapter) History(ctx context.Context, at chat.Place, before string) ([]chat.Incoming, error) {
	if channelID(at) == at.Channel || at.Thread == before {
		return nil, nil
	}
	self, err := a.selfID(ctx)
	if err != nil {
		return nil, fmt.Errorf("reading a Discord thread: %w", err)
	}
	messages, err := a.thread(ctx, at, before)
	if err != nil {
		return nil, fmt.Errorf("reading a Discord thread: %w", err)
	}
	var written []chat.Incoming
	for _, m := range messages {
		if m.byPerson() {
			written = append(written, a.incoming(m, at, self))
		}
	}
	return written, nil
}

func (a *Adapter) thread(ctx context.Context, at chat.Place, before string) ([]message, error) {
	var all []message
	for range historyPages {
		page, err := a.page(ctx, at.Thread, "before", before)
		if err != nil && !hasCode(err, codeUnknownChannel) {
			return nil, err
		}
		all = append(page, all...)
		if len(page) < pageSize {
			break
		}
		before = page[0].ID
	}
	// The message that started a thread lies in the parent channel, if there is one.
	var root message
	if err := a.get(ctx, resource("channels", at.Channel, "messages", at.Thread), &root); errors.Is(err, chat.ErrRefused) {
		return all, nil
	} else if err != nil {
		return nil, err
	}
	return append([]message{root}, all...), nil
}

// Download implements chat.Adapter.
func (a *Adapter) Download(ctx context.Context, file chat.Attachment) ([]byte, error) {
	data, err := a.download(ctx, file)
	if err != nil {
		return nil, fmt.Errorf("downloading %s from Discord: %w", file.Name, err)
	}
	return data, nil
}

// download reads the message again, because an attachment's address is signed and expires.
func (a *Adapter) download(ctx context.Context, file chat.Attachment) ([]byte, error) {
	if file.Size > chat.MaxFileSize {
		return nil, wire.ErrTooLarge
	}
	var m message
	ids := strings.Split(file.Ref, "/")
	if len(ids) == 3 {
		if err := a.get(ctx, resource("channels", ids[0], "messages", ids[1]), &m); err != nil {
			return nil, err
		}
	}
	for _, f := range m.Attachments {
		if f.ID == ids[2] {
			return wire.Fetch(ctx, f.URL)
		}
	}
	return nil, fmt.Errorf("%w: the file is no longer on the message", chat.ErrRefused)
}
