package bot

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/cenkalti/backoff/v5"

	"zoe/bot/internal/wire"
	"zoe/chat"
	"zoe/conversation"
	"zoe/internal/await"
	"zoe/store"
	"zoe/work"
)

const (
	fetchTries   = 4
	fetchTimeout = 2 * time.Minute
	// maxFetching bounds the conversations of one platform that hold downloads in memory at once.
	maxFetching = 3
	// A thread's newest messages are kept as context, each up to maxEarlierText long.
	maxEarlier, maxEarlierText = 50, 2000
)

// fetchAll reads the attachments and thread history that conversations wait for. What to read is
// in their stored state, so a restart picks it up again.
func (b *Bot) fetchAll(ctx context.Context) {
	var running sync.WaitGroup
	defer running.Wait()
	var busy sync.Map
	slots := map[string]chan struct{}{}
	for _, platform := range b.platforms {
		slots[platform] = make(chan struct{}, maxFetching)
	}
	b.repeat(ctx, "finding attachments to read", b.fetchDue, func(ctx context.Context) (time.Time, error) {
		for platform, slot := range slots {
			ids, err := b.store.FetchingConversations(ctx, platform)
			if err != nil {
				return time.Time{}, err
			}
			for _, id := range ids {
				if _, taken := busy.LoadOrStore(id, true); taken {
					continue
				}
				running.Go(func() {
					slot <- struct{}{}
					if err := b.fetch(ctx, id); err != nil && ctx.Err() == nil {
						b.log.WithError(err).Error("storing attachments")
						_ = await.Sleep(ctx, faultPause)
					}
					<-slot
					busy.Delete(id)
					b.fetchDue.Raise()
				})
			}
		}
		return time.Time{}, nil
	})
}

func (b *Bot) fetch(ctx context.Context, id string) error {
	s, err := state(b.store.Conversation(ctx, id))
	if err != nil || s == nil || !s.Fetching() {
		return err
	}
	adapter, result := b.adapters[s.Place.Platform], conversation.Fetched{Of: s.Unread}
	problem := func(what string, err error) {
		result.Problems = append(result.Problems, b.redactor.String(fmt.Sprintf("I could not read %s: %v.", what, err)))
	}
	if s.Unread.Before != "" {
		history, err := persist(ctx, func(ctx context.Context) ([]chat.Incoming, error) {
			return adapter.History(ctx, s.Place, s.Unread.Before)
		})
		if err != nil {
			problem("this thread's earlier messages", err)
		}
		for _, m := range history[max(0, len(history)-maxEarlier):] {
			result.Earlier = append(result.Earlier, cmp.Or(m.From.Name, m.From.ID)+": "+wire.Clip(b.redactor.String(m.Text), maxEarlierText))
		}
	}
	for _, file := range s.Unread.Files {
		data, err := persist(ctx, func(ctx context.Context) ([]byte, error) { return adapter.Download(ctx, file) })
		if err != nil {
			problem(file.Name, err)
			continue
		}
		upload := work.Upload{ID: store.NewID(), Name: file.Name}
		if err := b.store.Write(ctx, func(tx *store.Tx) error { return tx.AddUpload(ctx, upload.ID, b.redactBytes(data)) }); err != nil {
			return err
		}
		result.Uploads = append(result.Uploads, upload)
	}
	return b.write(ctx, func(tx *transaction) error { return tx.stepByID(ctx, id, result) })
}

// persist tries a read again after a passing fault.
func persist[T any](ctx context.Context, read func(context.Context) (T, error)) (T, error) {
	pause := backoff.NewExponentialBackOff()
	for try := 1; ; try++ {
		once, cancel := context.WithTimeout(ctx, fetchTimeout)
		value, err := read(once)
		cancel()
		if err == nil || try == fetchTries || errors.Is(err, chat.ErrRefused) || await.Sleep(ctx, wire.WaitAfter(err, pause)) != nil {
			return value, err
		}
	}
}
