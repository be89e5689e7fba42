package bot

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"zoe/chat"
	"zoe/conversation"
	"zoe/store"
)

// transaction is one commit of the bot's, with whom to wake afterwards.
type transaction struct {
	*store.Tx
	bot            *Bot
	lanes          []string
	fetches, timed bool
}

// encode returns the JSON of a stored type, none of which can fail to encode.
func encode[T any](value T) string {
	data, err := json.Marshal(value)
	if err != nil {
		panic(fmt.Sprintf("encoding a %T: %v", value, err))
	}
	return string(data)
}

func decode[T any](data string) (value T, err error) {
	if err = json.Unmarshal([]byte(data), &value); err != nil {
		err = fmt.Errorf("reading a %T: %w", value, err)
	}
	return value, err
}

// state takes the results of a look-up. It returns nil where there is no such conversation.
func state(data string, err error) (*conversation.State, error) {
	if errors.Is(err, store.ErrNotFound) {
		return nil, nil
	}
	if err != nil {
		return nil, fmt.Errorf("finding a conversation: %w", err)
	}
	s, err := decode[conversation.State](data)
	return &s, err
}

func states(rows []string, err error) ([]conversation.State, error) {
	all := make([]conversation.State, len(rows))
	for i := 0; i < len(rows) && err == nil; i++ {
		all[i], err = decode[conversation.State](rows[i])
	}
	return all, err
}

// stepByID is step for a stored conversation. One that has been pruned takes no more events.
func (tx *transaction) stepByID(ctx context.Context, id string, e conversation.Event) error {
	s, err := state(tx.Conversation(ctx, id))
	if s == nil || err != nil {
		return err
	}
	return tx.step(ctx, *s, e)
}

// step applies an event, and stores the new state together with every effect.
func (tx *transaction) step(ctx context.Context, before conversation.State, e conversation.Event) error {
	s, effects := conversation.Step(before, e, tx.env())
	return tx.keep(ctx, before, s, effects)
}

// stepFor is step for what a person wrote or clicked. A step that would pass their hourly limit is
// dropped whole, so its question or gate stays open.
func (tx *transaction) stepFor(ctx context.Context, from conversation.Sender, before conversation.State, e conversation.Event) (taken bool, _ error) {
	env := tx.env()
	s, effects := conversation.Step(before, e, env)
	if limit := tx.bot.cfg.Limits.RequestsPerHour; effects.Counted && limit > 0 && from.Platform != chat.Terminal {
		within, err := tx.CountAsk(ctx, from.Key(), env.Now, limit)
		if err != nil {
			return false, fmt.Errorf("counting a request: %w", err)
		}
		if !within {
			return false, tx.answer(ctx, from.Here, conversation.TooMany(limit))
		}
	}
	return true, tx.keep(ctx, before, s, effects)
}

func (tx *transaction) env() conversation.Env {
	cfg := tx.bot.cfg
	return conversation.Env{Now: time.Now(), Reminder: cfg.Limits.Reminder, PublicURL: cfg.HTTP.PublicURL}
}

func (tx *transaction) keep(ctx context.Context, before, s conversation.State, effects conversation.Effects) error {
	save := tx.SaveConversation
	if before.Phase == "" {
		save = tx.AddConversation
	}
	err := save(ctx, store.Conversation{
		ID: s.ID, Platform: string(s.Place.Platform), Channel: s.Place.Channel, Thread: s.Place.Thread, Requester: s.Requester.Key(),
		IsWork: s.Kind != "", Live: s.Live(), Fetching: s.Fetching(), Due: s.Due(), Data: encode(s),
	})
	if err != nil {
		return fmt.Errorf("storing the conversation: %w", err)
	}
	tx.fetches = tx.fetches || s.Fetching()
	tx.timed = tx.timed || !s.Due().IsZero()
	if err := tx.instruct(ctx, s.ID, effects); err != nil {
		return err
	}
	return tx.enqueue(ctx, sender{string(s.Place.Platform), s.ID, s.Title}, effects.Posts...)
}

// instruct stores the effects that are for the engine and the audit trail.
func (tx *transaction) instruct(ctx context.Context, id string, effects conversation.Effects) error {
	for _, d := range effects.Decisions {
		if err := tx.Audit(ctx, store.AuditEntry{Who: d.Who, Action: d.Action, Subject: id, Revision: d.Revision, Detail: d.Detail}); err != nil {
			return fmt.Errorf("recording a decision: %w", err)
		}
	}
	for _, request := range effects.Withdrawn {
		if err := tx.DeleteRequest(ctx, request); err != nil {
			return fmt.Errorf("withdrawing a request: %w", err)
		}
	}
	for _, request := range effects.Requests {
		if err := tx.AddRequest(ctx, request); err != nil {
			return fmt.Errorf("storing a request: %w", err)
		}
	}
	if approved := effects.Build; approved != nil {
		if _, err := tx.CreateBuild(ctx, store.NewBuild{ID: id, Spec: approved.Spec, Origin: approved.Origin, Parked: approved.Parked}); err != nil {
			return err
		}
	}
	for _, command := range effects.Commands {
		if err := tx.AddCommand(ctx, command); err != nil {
			return err
		}
	}
	return nil
}
