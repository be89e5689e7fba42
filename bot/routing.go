package bot

import (
	"cmp"
	"context"
	"slices"

	"zoe/chat"
	"zoe/conversation"
)

// maxRouted bounds how many of a person's live conversations an unthreaded message is tried on.
const maxRouted = 50

// threadOf returns the conversation of a message's thread or reply chain, or nil.
func (tx *transaction) threadOf(ctx context.Context, in chat.Incoming) (*conversation.State, error) {
	platform, channel := string(in.Place.Platform), in.Place.Channel
	if in.Place.Thread != "" {
		if s, err := state(tx.ThreadConversation(ctx, platform, channel, in.Place.Thread)); s != nil || err != nil {
			return s, err
		}
	}
	// In a private chat on Slack, a thread can start from any of Zoe's messages.
	parent := cmp.Or(in.Place.Thread, in.ReplyTo)
	if parent == "" || in.Place.Thread != "" && !in.Place.Direct {
		return nil, nil
	}
	s, err := state(tx.MessageConversation(ctx, platform, channel, parent))
	if s == nil || err != nil || s.Live() || s.Place.Thread == "" || s.Place.Channel != channel {
		return s, err
	}
	// The chain may have moved on to a newer request.
	return state(tx.ThreadConversation(ctx, platform, channel, s.Place.Thread))
}

// route finds the conversation for a message that is in none of Zoe's threads, among the sender's own.
func (tx *transaction) route(ctx context.Context, in chat.Incoming, m conversation.Message) (*conversation.State, string, error) {
	if !in.Place.Direct && (m.Threaded || m.Requests()) {
		return nil, "", nil
	}
	recent, err := states(tx.LiveConversations(ctx, string(in.Place.Platform), m.Key(), maxRouted))
	if err != nil {
		return nil, "", err
	}
	if in.Place.Direct {
		past, err := states(tx.PastConversations(ctx, m.Key(), 5))
		if err != nil {
			return nil, "", err
		}
		recent = append(recent, past...)
	} else {
		recent = slices.DeleteFunc(recent, func(s conversation.State) bool {
			return s.Place.Channel != in.Place.Channel || s.Place.Topic != in.Place.Topic
		})
	}
	s, question := conversation.Route(recent, m)
	return s, question, nil
}

// seen returns the slots that had been posted in a message's chat before it was typed. Every
// platform's ids ascend within a chat, so no clock is involved, however late the message arrives.
func (tx *transaction) seen(ctx context.Context, in chat.Incoming, id string) ([]string, error) {
	posted, err := tx.SlottedMessages(ctx, id)
	var slots []string
	for _, m := range posted {
		earlier := cmp.Or(cmp.Compare(len(m.ID), len(in.MessageID)), cmp.Compare(m.ID, in.MessageID)) < 0
		if earlier && m.Channel == in.Place.Channel {
			slots = append(slots, m.Slot)
		}
	}
	return slots, err
}

// deferIfInDoubt keeps a message for later if it may answer one of Zoe's whose id is not yet
// recorded. People can be quicker than the platform's reply to a send, and so can a crash.
func (tx *transaction) deferIfInDoubt(ctx context.Context, in chat.Incoming, s *conversation.State, may bool) (bool, error) {
	if !may || s == nil && in.ReplyTo == "" {
		return false, nil
	}
	chats := []conversation.Address{{Place: in.Place}}
	if in.Place.Direct {
		chats = append(chats, conversation.Address{Place: in.Place, Person: in.From.ID})
	}
	for _, to := range chats {
		tried, err := tx.TriedLetters(ctx, laneName(string(in.Place.Platform), to))
		if err != nil {
			return false, err
		}
		for _, l := range tried {
			c, err := decode[contents](l.Data)
			if err != nil {
				return false, err
			}
			if c.Mode != conversation.Rewrite && (s == nil || l.Conversation == s.ID && conversation.PromptOf(l.Slot) != "") {
				return true, tx.Defer(ctx, l.ID, encode(in))
			}
		}
	}
	return false, nil
}
