package discordtest

import (
	"encoding/json"
	"fmt"
	"net/http"

	"github.com/gorilla/websocket"

	"zoe/internal/chattest"
)

const (
	opHeartbeat, opIdentify = 1, 2
	dailyLogins             = 1000
	// neededIntents is guilds, guild messages, direct messages and message content.
	neededIntents = 37377
)

// Dispatch makes the gateway frame of an event, for Deliver.
func Dispatch(name string, data any) []byte {
	frame, err := json.Marshal(object{"op": 0, "t": name, "d": data})
	if err != nil {
		panic(err)
	}
	return frame
}

// Deliver implements chattest.Server. An event for a bot that is not connected is lost.
func (s *Server) Deliver(e chattest.Event) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, frame := range e.Frames {
		s.broadcast(frame)
	}
}

func (s *Server) broadcast(frame []byte) {
	for conn, loggedIn := range s.sockets {
		if loggedIn {
			s.startClock(frame)
			s.write(conn, frame)
		}
	}
}

// write numbers a frame and sends it. A broken socket is noticed by its reader.
func (s *Server) write(conn *websocket.Conn, frame []byte) {
	s.sequence++
	_ = conn.WriteMessage(websocket.TextMessage, fmt.Appendf(nil, `{"s":%d,%s`, s.sequence, frame[1:]))
}

// DropSocket implements chattest.Server.
func (s *Server) DropSocket() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for conn := range s.sockets {
		s.drop(conn)
	}
}

func (s *Server) drop(conn *websocket.Conn) {
	conn.Close()
	delete(s.sockets, conn)
	for _, loggedIn := range s.sockets {
		if loggedIn {
			return
		}
	}
	s.SetConnected(false)
}

func (s *Server) serveGateway(w http.ResponseWriter, r *http.Request) {
	conn, err := new(websocket.Upgrader).Upgrade(w, r, nil)
	if err != nil {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	defer s.drop(conn)
	s.sockets[conn] = false
	s.write(conn, []byte(`{"op":10,"d":{"heartbeat_interval":41250}}`))
	for {
		var frame struct {
			Op   int             `json:"op"`
			Data json.RawMessage `json:"d"`
		}
		s.mu.Unlock()
		err := conn.ReadJSON(&frame)
		s.mu.Lock()
		if _, open := s.sockets[conn]; err != nil || !open {
			return
		}
		switch frame.Op {
		case opHeartbeat:
			s.write(conn, []byte(`{"op":11}`))
		case opIdentify:
			if code := s.identify(conn, frame.Data); code != 0 {
				_ = conn.WriteMessage(websocket.CloseMessage, websocket.FormatCloseMessage(code, ""))
				return
			}
		default:
			s.Violate("unexpected gateway op %d", frame.Op)
		}
	}
}

// identify answers a login, or returns the code to close the socket with.
func (s *Server) identify(conn *websocket.Conn, data []byte) int {
	var login struct {
		Token   string `json:"token"`
		Intents int    `json:"intents"`
	}
	if s.settings.LoginsUsed++; s.settings.LoginsUsed > dailyLogins {
		s.Violate("more than %d logins in a day: Discord resets the token", dailyLogins)
	}
	defer s.Notify()
	switch {
	case json.Unmarshal(data, &login) != nil:
		return 4002
	case login.Token != "Bot "+Token && login.Token != Token:
		return 4004
	case s.settings.NoIntent:
		return 4014
	case login.Intents != neededIntents:
		s.Violate("logged in with intents %d, want %d", login.Intents, neededIntents)
	}
	if replies := s.settings.LoginReplies; len(replies) > 0 {
		if s.settings.LoginReplies = replies[1:]; replies[0] != "" {
			s.write(conn, []byte(replies[0]))
		}
		return 0
	}
	s.write(conn, Dispatch("READY", object{
		"v": 9, "session_id": s.newID(), "user": object{"id": BotID, "username": "zoe", "bot": true},
		"guilds": []object{{"id": guildID, "unavailable": true}},
	}))
	s.write(conn, Dispatch("GUILD_CREATE", s.guild()))
	s.sockets[conn] = true
	s.SetConnected(true)
	return 0
}

func (s *Server) guild() object {
	channels, threads := []object{}, []object{}
	for _, c := range s.channels {
		switch {
		case c.kind == textChannel:
			channels = append(channels, c.object())
		case c.kind == threadChannel && !c.archived:
			threads = append(threads, c.object())
		}
	}
	roles := []object{{"id": guildID, "name": "@everyone"}, {"id": RoleID, "name": "zoe", "managed": true, "tags": object{"bot_id": BotID}}}
	return object{"id": guildID, "channels": channels, "threads": threads, "roles": roles}
}
