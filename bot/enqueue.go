package bot

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"zoe/chat"
	"zoe/conversation"
	"zoe/store"
)

const (
	// ambientPaces is how many turns of a channel's pace a card's small change waits, so that cards
	// leave room for everything else.
	ambientPaces = 5
	// backlog is how many progress lines wait on their own before further ones share a message.
	backlog = 4
)

// sender is whose posts are being queued. The conversation is empty for a lone answer.
type sender struct{ owner, conversation, title string }

// contents is what a letter holds.
type contents struct {
	conversation.Post
	// Title names the thread, should this letter be the one to open it.
	Title string `json:"title,omitempty"`
}

// laneName is the same for everything that shares a channel's pace. Webhooks are the one place
// that several bots send to, so each owner has its own lane there.
func laneName(owner string, to conversation.Address) string {
	name := string(to.Place.Platform) + ":"
	switch {
	case to.Person != "":
		return name + "@" + to.Person
	case to.Place.Platform == chat.Webhook:
		return name + to.Place.Channel + "/" + owner
	}
	return name + to.Place.Channel
}

// enqueue redacts posts, cuts them to size and puts them in the outbox.
func (tx *transaction) enqueue(ctx context.Context, from sender, posts ...conversation.Post) error {
	for _, post := range posts {
		post = tx.bot.redactPost(post)
		addresses := []conversation.Address{post.To}
		if post.To == conversation.Webhooks {
			addresses = nil
			for _, at := range tx.bot.webhooks {
				addresses = append(addresses, conversation.Address{Place: at})
			}
		}
		for _, post.To = range addresses {
			adapter := tx.bot.adapters[post.To.Place.Platform]
			for _, piece := range pieces(adapter, post) {
				if err := tx.addLetter(ctx, adapter, from, piece); err != nil {
					return fmt.Errorf("queueing a message: %w", err)
				}
			}
		}
	}
	return nil
}

// pieces splits a post. The first piece pings, and the last has all that is answered or edited.
func pieces(adapter chat.Adapter, post conversation.Post) []conversation.Post {
	texts := adapter.Split(post.Message.Text)
	if len(texts) < 2 {
		return []conversation.Post{post}
	}
	last := post
	last.Message.Text, last.Message.Mention = texts[len(texts)-1], ""
	// An edit has one message to fill, and the outcome is at its end.
	if post.Mode != "" {
		return []conversation.Post{last}
	}
	var all []conversation.Post
	for _, text := range texts[:len(texts)-1] {
		all = append(all, conversation.Post{To: post.To, Urgency: post.Urgency, Message: chat.Message{Text: text}})
	}
	all[0].Message.Mention = post.Message.Mention
	return append(all, last)
}

func (tx *transaction) addLetter(ctx context.Context, adapter chat.Adapter, from sender, post conversation.Post) error {
	l := store.Letter{
		Owner: from.owner, Lane: laneName(from.owner, post.To), Conversation: from.conversation, Slot: post.Slot,
		Passable: post.Urgency != 0, Data: encode(contents{post, tx.bot.redactor.String(cmp.Or(from.title, "Zoe"))}),
	}
	if post.Urgency == conversation.Ambient {
		l.NotBefore = time.Now().Add(ambientPaces * adapter.Pace(post.To.Place))
	}
	tx.lanes = append(tx.lanes, l.Lane)
	if l.Passable {
		if merged, err := tx.merge(ctx, adapter, l, post); merged || err != nil {
			return err
		}
	}
	return tx.AddLetter(ctx, l)
}

// merge folds a post into a letter that has not been tried: a card's newer edit replaces the older,
// and progress lines that a slow channel has fallen behind on share a message.
func (tx *transaction) merge(ctx context.Context, adapter chat.Adapter, l store.Letter, post conversation.Post) (bool, error) {
	waiting, err := tx.PassableLetters(ctx, l.Conversation)
	waiting = slices.DeleteFunc(waiting, func(w store.Letter) bool { return w.Lane != l.Lane || w.Slot != l.Slot })
	if err != nil || len(waiting) == 0 || !waiting[len(waiting)-1].FirstTried.IsZero() {
		return false, err
	}
	last := waiting[len(waiting)-1]
	if post.Mode == conversation.Refresh {
		if last.Data = l.Data; l.NotBefore.Before(last.NotBefore) {
			last.NotBefore = l.NotBefore
		}
		return true, tx.SaveLetter(ctx, last)
	}
	if len(waiting) < backlog || adapter.Pace(post.To.Place) == 0 {
		return false, nil
	}
	c, err := decode[contents](last.Data)
	c.Message.Text += "\n" + post.Message.Text
	if err != nil || c.Message.File != nil || post.Message.File != nil || len(adapter.Split(c.Message.Text)) > 1 {
		return false, err
	}
	last.Data = encode(c)
	return true, tx.SaveLetter(ctx, last)
}
