package slack

import (
	"context"
	"slices"
	"time"

	"github.com/slack-go/slack"

	"zoe/chat"
)

// lookBack bounds the search in channels that have no cursor.
const lookBack = 7 * 24 * time.Hour

// unheard returns a cursor for each of Zoe's channels and private chats that has none: at the newest
// message received anywhere, when Zoe was last sure to be listening. A first start has no such moment.
func (a *Adapter) unheard(ctx context.Context, known []chat.Cursor) ([]chat.Cursor, error) {
	if len(known) == 0 {
		return nil, nil
	}
	since := stampAt(time.Now().Add(-lookBack))
	for _, c := range known {
		since = max(since, c.MessageID)
	}
	var found []chat.Cursor
	query := slack.GetConversationsForUserParameters{Types: []string{"public_channel", "private_channel", "im"}, ExcludeArchived: true, Limit: pageSize}
	for range maxPages {
		page, err := patiently(ctx, catchUpPatience, func() ([]slack.Channel, error) {
			page, next, err := a.api.GetConversationsForUserContext(ctx, &query)
			if err != nil {
				return nil, explain("listing Zoe's channels", err)
			}
			query.Cursor = next
			return page, nil
		})
		for _, channel := range page {
			if at := place(channel.ID, "", ""); !slices.ContainsFunc(known, func(c chat.Cursor) bool { return c.Place == at }) {
				found = append(found, chat.Cursor{Place: at, MessageID: since})
			}
		}
		if err != nil || query.Cursor == "" {
			return found, err
		}
	}
	return found, nil
}
