package telegramtest

import (
	"cmp"
	"encoding/json"
	"net/http"
	"slices"
	"time"

	"zoe/internal/chattest"
)

const (
	maxBatch = 100
	maxWait  = 50 * time.Second
)

type queued struct {
	ID     int64 `json:"update_id"`
	frame  json.RawMessage
	served bool
}

// Update makes an event with the next update id and one field of the test's own making.
func (s *Server) Update(field, value string) chattest.Event {
	s.mu.Lock()
	defer s.mu.Unlock()
	return chattest.Event{Frames: [][]byte{s.frame(field, json.RawMessage(value))}}
}

func (s *Server) frame(field string, value any) []byte {
	s.lastUpdate++
	frame, err := json.Marshal(object{"update_id": s.lastUpdate, field: value})
	if err != nil {
		panic(err)
	}
	return frame
}

// Deliver implements chattest.Server. An update stays queued until the bot confirms it.
func (s *Server) Deliver(e chattest.Event) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, frame := range e.Frames {
		u := &queued{frame: frame}
		if err := json.Unmarshal(frame, u); err != nil {
			panic(err)
		}
		s.queue = append(s.queue, u)
	}
	slices.SortStableFunc(s.queue, func(a, b *queued) int { return cmp.Compare(a.ID, b.ID) })
	s.Notify()
}

// Unconfirmed counts the updates that Telegram would deliver again.
func (s *Server) Unconfirmed() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.queue)
}

// DropSocket implements chattest.Server. It cuts the waiting poll, or else the next one.
func (s *Server) DropSocket() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.cut = true
	s.SetConnected(false)
}

// getUpdates is called with the lock held, and lets go of it while it waits.
func (s *Server) getUpdates(r *request) reply {
	if s.settings.Webhook != "" {
		return refuse(http.StatusConflict, "Conflict: can't use getUpdates method while webhook is active; use deleteWebhook to delete the webhook first")
	}
	if !r.Form.Has("allowed_updates") {
		s.Violate("a poll without allowed_updates gets whatever the last program asked for")
	}
	// Only what was served is confirmed, so that a test can deliver an old update late or again.
	offset := number(r.Form.Get("offset"))
	s.queue = slices.DeleteFunc(s.queue, func(u *queued) bool { return u.served && u.ID < offset })
	s.polls++
	mine, wait := s.polls, min(time.Duration(number(r.Form.Get("timeout")))*time.Second, maxWait)
	s.cut = s.cut && wait > 0
	if _, up := s.Connections(); !s.cut && (!up || wait == 0) {
		s.SetConnected(true)
	}
	s.Notify()
	timeout := time.After(wait)
	for waiting := true; ; {
		switch {
		case mine != s.polls:
			return refuse(http.StatusConflict, "Conflict: terminated by other getUpdates request; make sure that only one bot instance is running")
		case s.cut || r.Context().Err() != nil:
			s.cut = false
			s.SetConnected(false)
			panic(http.ErrAbortHandler)
		case len(s.queue) > 0 || !waiting:
			return ok(s.batch())
		}
		changed := s.Changed()
		s.mu.Unlock()
		select {
		case <-changed:
		case <-r.Context().Done():
		case <-timeout:
			waiting = false
		case <-s.closing:
			waiting = false
		}
		s.mu.Lock()
	}
}

func (s *Server) batch() []json.RawMessage {
	batch := []json.RawMessage{}
	for _, u := range s.queue[:min(len(s.queue), maxBatch)] {
		u.served = true
		batch = append(batch, u.frame)
	}
	return batch
}
