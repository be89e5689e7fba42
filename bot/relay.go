package bot

import (
	"context"
	"errors"
	"sync"
	"time"

	"zoe/conversation"
	"zoe/store"
)

// relay turns what the engine stores into events for conversations.
func (b *Bot) relay(ctx context.Context) {
	progress, stopProgress := b.store.Watch(store.Progress)
	defer stopProgress()
	replies, stopReplies := b.store.Watch(store.Replies)
	defer stopReplies()
	var running sync.WaitGroup
	running.Go(func() { b.repeat(ctx, "relaying the progress of builds", progress, b.relayUpdates) })
	running.Go(func() { b.repeat(ctx, "relaying replies", replies, b.relayReplies) })
	running.Wait()
}

// relayUpdates goes on after a fault, so that one build cannot silence the others.
func (b *Bot) relayUpdates(ctx context.Context) (time.Time, error) {
	var faults []error
	for _, owner := range b.owners {
		updates, err := b.store.Updates(ctx, owner)
		faults = append(faults, err)
		for _, u := range updates {
			faults = append(faults, b.write(ctx, func(tx *transaction) error { return tx.relayUpdate(ctx, owner, u) }))
		}
	}
	return time.Time{}, errors.Join(faults...)
}

func (tx *transaction) relayUpdate(ctx context.Context, owner string, u store.Update) error {
	if err := tx.MarkRelayed(ctx, u); err != nil {
		return err
	}
	build := tx.bot.redactBuild(u.Build)
	for i := range u.Events {
		tx.bot.redactEvent(&u.Events[i])
	}
	s, err := state(tx.Conversation(ctx, build.Origin.Conversation))
	if err != nil {
		return err
	}
	if s != nil {
		return tx.step(ctx, *s, conversation.Update{Build: build, Events: u.Events})
	}
	var copies []conversation.Post
	for _, e := range u.Events {
		if e.Kind.Notice() {
			copies = append(copies, conversation.WebhookNotice(build, e))
		}
	}
	return tx.enqueue(ctx, sender{owner: owner}, copies...)
}

func (b *Bot) relayReplies(ctx context.Context) (time.Time, error) {
	var faults []error
	for _, platform := range b.platforms {
		answered, err := b.store.Replies(ctx, platform)
		if err != nil {
			return time.Time{}, err
		}
		for _, a := range answered {
			b.redactReply(&a.Reply)
			faults = append(faults, b.write(ctx, func(tx *transaction) error {
				if err := tx.DeleteRequest(ctx, a.Request.ID); err != nil {
					return err
				}
				return tx.stepByID(ctx, a.Request.Origin.Conversation, conversation.Reply{ID: a.Request.ID, Reply: a.Reply})
			}))
		}
	}
	return time.Time{}, errors.Join(faults...)
}
