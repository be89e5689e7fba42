package bot

import (
	"context"
	"errors"
	"fmt"

	"zoe/chat"
	"zoe/conversation"
	"zoe/store"
	"zoe/work"
)

// Receive implements chat.Inbox. The event's key, the new state and its effects commit together,
// and nothing here touches the network.
func (b *Bot) Receive(ctx context.Context, in chat.Incoming) error {
	in.Text = b.redactor.String(in.Text)
	err := b.write(ctx, func(tx *transaction) error {
		if fresh, err := tx.Receive(ctx, string(in.Place.Platform), in.Key); !fresh || err != nil {
			return err
		}
		if in.Button != "" {
			return tx.click(ctx, in)
		}
		if err := tx.advanceCursor(ctx, in.Place, in.MessageID); err != nil {
			return err
		}
		return tx.message(ctx, in, true)
	})
	if err != nil {
		return fmt.Errorf("storing an event from %s: %w", in.Place.Platform, err)
	}
	return nil
}

// answerPlace is where the answer to a message goes when it has no conversation: its own thread.
func answerPlace(in chat.Incoming) chat.Place {
	at := in.Place
	if at.Thread == "" && !at.Direct {
		at.Thread = in.MessageID
	}
	return at
}

// answer replies outside any conversation.
func (tx *transaction) answer(ctx context.Context, at chat.Place, text string) error {
	return tx.enqueue(ctx, sender{owner: string(at.Platform)},
		conversation.Post{To: conversation.Address{Place: at}, Message: chat.Message{Text: text}})
}

// admit returns what the sender may do, and false for one who may do nothing.
func (tx *transaction) admit(ctx context.Context, in chat.Incoming, s *conversation.State) (conversation.Sender, bool, error) {
	from, err := tx.access(ctx, in.From, in.Place)
	if from.Here = answerPlace(in); s != nil && s.Place.Channel == in.Place.Channel && !in.Place.Direct {
		from.Here = s.Place
	}
	switch {
	case err != nil || from.Known() && !in.Anonymous:
		return from, err == nil, err
	case !in.Addressed || !tx.bot.strangers.allow(in.From.Key()):
		return from, false, nil
	case in.Anonymous:
		return from, false, tx.answer(ctx, from.Here, conversation.Anonymous)
	}
	return from, false, tx.answer(ctx, from.Here, conversation.Stranger(in.From))
}

func (tx *transaction) click(ctx context.Context, in chat.Incoming) error {
	s, err := state(tx.Conversation(ctx, conversation.OfButton(in.Button)))
	if err != nil {
		return err
	}
	in.Addressed = true
	from, admitted, err := tx.admit(ctx, in, s)
	if !admitted {
		return err
	}
	if s == nil || s.Place.Platform != in.Place.Platform {
		return tx.answer(ctx, from.Here, conversation.StaleButton)
	}
	if from.Build, err = tx.buildOf(ctx, *s); err != nil {
		return err
	}
	_, err = tx.stepFor(ctx, from, *s, conversation.Click{Sender: from, Button: in.Button, Text: in.Text})
	return err
}

// message finds or opens a message's conversation, and applies it.
func (tx *transaction) message(ctx context.Context, in chat.Incoming, mayDefer bool) error {
	s, err := tx.threadOf(ctx, in)
	if err != nil || s == nil && !in.Addressed {
		return err
	}
	from, admitted, err := tx.admit(ctx, in, s)
	if !admitted {
		return errors.Join(err, tx.remember(ctx, in, s))
	}
	command := conversation.Parse(in.Text)
	if command.Name == "user" && in.Addressed {
		return tx.manageUsers(ctx, from, command.Args)
	}
	m := conversation.Message{
		Sender: from, ID: in.MessageID, Text: in.Text, Addressed: in.Addressed, Files: in.Files,
		Threaded: in.Place.Thread != "" || s != nil,
	}
	if err := tx.lookUp(ctx, &m, command); err != nil {
		return err
	}
	mayDefer = mayDefer && command.Name != "cancel" && command.Name != "pause"
	if s == nil {
		// A reply to a message that is not recorded yet must not be routed by guesswork.
		if deferred, err := tx.deferIfInDoubt(ctx, in, nil, mayDefer); deferred || err != nil {
			return err
		}
		var question string
		if s, question, err = tx.route(ctx, in, m); err != nil {
			return err
		} else if question != "" {
			return tx.answer(ctx, m.Here, question)
		}
	}
	if deferred, err := tx.deferIfInDoubt(ctx, in, s, mayDefer); deferred || err != nil {
		return err
	}
	if s == nil || s.Yields(m) {
		return tx.open(ctx, in, m)
	}
	if m.Build, err = tx.buildOf(ctx, *s); err != nil {
		return err
	}
	if m.Seen, err = tx.seen(ctx, in, s.ID); err != nil {
		return err
	}
	if _, err := tx.stepFor(ctx, m.Sender, *s, m); err != nil {
		return err
	}
	if m.Here != s.Place {
		return nil
	}
	return tx.remember(ctx, in, s)
}

func (tx *transaction) open(ctx context.Context, in chat.Incoming, m conversation.Message) error {
	s := conversation.State{ID: store.NewBuildID(), Place: m.Here, Requester: m.Person}
	if taken, err := tx.stepFor(ctx, m.Sender, s, m); !taken || err != nil {
		return err
	}
	if err := tx.advanceCursor(ctx, s.Place, in.MessageID); err != nil {
		return err
	}
	return tx.remember(ctx, in, &s)
}

// remember ties a person's message to its conversation, so that a reply to it finds the way.
func (tx *transaction) remember(ctx context.Context, in chat.Incoming, s *conversation.State) error {
	if s == nil {
		return nil
	}
	return tx.PutMessage(ctx, store.Message{Platform: string(in.Place.Platform), Channel: in.Place.Channel, ID: in.MessageID, Conversation: s.ID})
}

// lookUp adds the builds that a command asks about.
func (tx *transaction) lookUp(ctx context.Context, m *conversation.Message, c conversation.Command) (err error) {
	if id := c.BuildID(); id != "" {
		m.Named, err = tx.build(ctx, id)
	} else if c.Name == "status" {
		m.Open, err = tx.OpenBuilds(ctx)
	}
	return err
}

func (tx *transaction) buildOf(ctx context.Context, s conversation.State) (*work.Build, error) {
	if s.Phase != conversation.Building {
		return nil, nil
	}
	return tx.build(ctx, s.ID)
}

// build returns nil where there is no such build.
func (tx *transaction) build(ctx context.Context, id string) (*work.Build, error) {
	b, err := tx.Build(ctx, id)
	if errors.Is(err, store.ErrNotFound) {
		return nil, nil
	}
	b = tx.bot.redactBuild(b)
	return &b, err
}
