package slack

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/cenkalti/backoff/v5"
	"github.com/slack-go/slack"

	"zoe/chat"
)

const (
	pageSize = 200
	// maxPages bounds one listing. A channel's history comes newest first, so the oldest is left out.
	maxPages = 25
	// catchUpPatience bounds the tries at one listing, while the channel's new messages wait.
	catchUpPatience = 2 * time.Minute
)

// History implements chat.Adapter.
func (a *Adapter) History(ctx context.Context, at chat.Place, before string) ([]chat.Incoming, error) {
	if at.Thread == "" || at.Thread == before {
		return nil, nil
	}
	self, err := a.self(ctx)
	if err != nil {
		return nil, explain("reading a thread", err)
	}
	messages, err := a.list(ctx, at, "", before)
	var earlier []chat.Incoming
	for _, m := range messages {
		if in, ok := a.incoming(ctx, self.UserID, m); ok {
			earlier = append(earlier, in)
		}
	}
	return earlier, err
}

// list returns a thread, or the top of a channel, strictly between two optional ids, oldest first.
func (a *Adapter) list(ctx context.Context, at chat.Place, oldest, latest string) ([]slack.Msg, error) {
	var all []slack.Msg
	cursor := ""
	for range maxPages {
		page, next, err := a.page(ctx, at, oldest, latest, cursor)
		if err != nil {
			return nil, explain("reading the history of "+at.Channel, err)
		}
		for _, m := range page {
			// A thread's root comes back whatever the bounds.
			if m.Timestamp > oldest && (latest == "" || m.Timestamp < latest) {
				m.Channel = at.Channel
				all = append(all, m.Msg)
			}
		}
		if cursor = next; cursor == "" {
			break
		}
	}
	return inOrder(all), nil
}

func (a *Adapter) page(ctx context.Context, at chat.Place, oldest, latest, cursor string) ([]slack.Message, string, error) {
	if at.Thread != "" {
		page, _, next, err := a.api.GetConversationRepliesContext(ctx, &slack.GetConversationRepliesParameters{
			ChannelID: at.Channel, Timestamp: at.Thread, Oldest: oldest, Latest: latest, Cursor: cursor,
			Limit: pageSize, IncludeAllMetadata: true,
		})
		return page, next, err
	}
	page, err := a.api.GetConversationHistoryContext(ctx, &slack.GetConversationHistoryParameters{
		ChannelID: at.Channel, Oldest: oldest, Latest: latest, Cursor: cursor, Limit: pageSize, IncludeAllMetadata: true,
	})
	if err != nil {
		return nil, "", err
	}
	return page.Messages, page.ResponseMetaData.NextCursor, nil
}

// inOrder sorts and deduplicates. Timestamps have a fixed width, so they compare as text.
func inOrder(messages []slack.Msg) []slack.Msg {
	slices.SortFunc(messages, func(a, b slack.Msg) int { return strings.Compare(a.Timestamp, b.Timestamp) })
	return slices.CompactFunc(messages, func(a, b slack.Msg) bool { return a.Timestamp == b.Timestamp })
}

// missed returns what was written in one channel after its cursors, threads begun since included.
func (a *Adapter) missed(ctx context.Context, cursors []chat.Cursor) []slack.Msg {
	var all []slack.Msg
	for ; len(cursors) > 0; cursors = cursors[1:] {
		c := cursors[0]
		messages, err := patiently(ctx, catchUpPatience, func() ([]slack.Msg, error) { return a.list(ctx, c.Place, c.MessageID, "") })
		if err != nil && ctx.Err() == nil {
			a.log.WithError(err).Warn("messages sent while Zoe was away may be missed")
		}
		for _, m := range messages {
			if c.Place.Thread == "" && m.ReplyCount > 0 {
				cursors = append(cursors, chat.Cursor{Place: chat.Place{Channel: m.Channel, Thread: m.Timestamp}, MessageID: m.Timestamp})
			}
		}
		all = append(all, messages...)
	}
	return inOrder(all)
}

// patiently repeats a read through passing faults and rate limits. A limit of zero never gives up.
func patiently[T any](ctx context.Context, limit time.Duration, read func() (T, error)) (T, error) {
	return backoff.Retry(ctx, func() (T, error) {
		value, err := read()
		if limited, ok := errors.AsType[*chat.RateLimitError](err); ok {
			return value, errors.Join(err, &backoff.RetryAfterError{Duration: limited.Wait})
		}
		if errors.Is(err, chat.ErrRefused) || badToken(err) {
			return value, backoff.Permanent(err)
		}
		return value, err
	}, backoff.WithMaxElapsedTime(limit))
}
