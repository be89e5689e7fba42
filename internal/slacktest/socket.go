package slacktest

import (
	"encoding/json"
	"net/http"
	"slices"
	"time"

	"github.com/gorilla/websocket"

	"zoe/internal/chattest"
)

type envelope struct {
	ID      string          `json:"envelope_id"`
	Type    string          `json:"type"`
	Payload json.RawMessage `json:"payload"`
	Retry   int             `json:"retry_attempt"`
}

func frame(kind string, payload object) []byte {
	return encode(envelope{Type: kind, Payload: encode(payload)})
}

// Callback wraps any event of the Events API.
func Callback(event map[string]any) chattest.Event {
	payload := object{"type": "event_callback", "team_id": "T1", "event": event}
	return chattest.Event{Frames: [][]byte{frame("events_api", payload)}}
}

// Deliver implements chattest.Server.
func (s *Server) Deliver(e chattest.Event) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, f := range e.Frames {
		s.push(f)
	}
}

// push sends a frame in a new envelope. The caller holds mu.
func (s *Server) push(frame []byte) {
	var e envelope
	if err := json.Unmarshal(frame, &e); err != nil {
		s.t.Errorf("not one of this server's events: %v", err)
	}
	if s.socket == nil {
		return
	}
	e.ID = s.stamp()
	s.pending = append(s.pending, e)
	_ = s.socket.WriteJSON(e) // If the bot has died, the envelope stays pending.
}

// Unacknowledged counts the delivered events that the bot has not acknowledged.
func (s *Server) Unacknowledged() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.pending)
}

// DropSocket implements chattest.Server.
func (s *Server) DropSocket() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.drop(s.socket)
}

func (s *Server) drop(socket *websocket.Conn) {
	if socket != nil && socket == s.socket {
		_ = socket.Close()
		s.socket = nil
		s.SetConnected(false)
	}
}

// Refresh asks the bot to reconnect, as Slack does every few hours.
func (s *Server) Refresh() {
	s.mu.Lock()
	defer s.mu.Unlock()
	_ = s.socket.WriteJSON(object{"type": "disconnect", "reason": "refresh_requested"})
}

func (s *Server) serveSocket(w http.ResponseWriter, r *http.Request) {
	socket := s.accept(w, r)
	if socket == nil {
		return
	}
	closed := make(chan struct{})
	defer close(closed)
	go ping(socket, closed)
	for open := true; open; {
		var ack envelope
		open = socket.ReadJSON(&ack) == nil
		s.mu.Lock()
		if open {
			s.pending = slices.DeleteFunc(s.pending, func(e envelope) bool { return e.ID == ack.ID })
		} else {
			s.drop(socket)
		}
		s.mu.Unlock()
		s.Notify()
	}
}

// accept holds mu from before the handshake, at whose end the client already counts as connected.
func (s *Server) accept(w http.ResponseWriter, r *http.Request) *websocket.Conn {
	s.mu.Lock()
	defer s.mu.Unlock()
	upgrader := websocket.Upgrader{CheckOrigin: func(*http.Request) bool { return true }}
	socket, err := upgrader.Upgrade(w, r, nil)
	if err != nil {
		return nil
	}
	s.drop(s.socket)
	s.socket = socket
	_ = socket.WriteJSON(object{"type": "hello", "num_connections": 1})
	// Slack retries events, but not clicks.
	s.pending = slices.DeleteFunc(s.pending, func(e envelope) bool { return e.Type != "events_api" })
	for i := range s.pending {
		s.pending[i].Retry++
		_ = socket.WriteJSON(s.pending[i])
	}
	s.SetConnected(true)
	return socket
}

// ping keeps the client from taking the connection for dead.
func ping(socket *websocket.Conn, closed <-chan struct{}) {
	for {
		_ = socket.WriteControl(websocket.PingMessage, nil, time.Now().Add(time.Minute))
		select {
		case <-closed:
			return
		case <-time.After(5 * time.Second):
		}
	}
}
