package discord

import (
	"context"
	"errors"
	"net"
	"sync/atomic"
	"time"
)

const (
	// silence ends a connection. A live one answers a heartbeat about every 41 s.
	silence = 100 * time.Second
	// maxHeartbeat is above the size of a heartbeat inside TLS, and below that of a login.
	maxHeartbeat = 128
)

// socket is the connection under one gateway session, held here so that it can be watched and cut.
type socket struct {
	net.Conn
	// live closes the connection when it ends.
	live     context.Context
	broken   chan error
	loggedIn atomic.Bool
}

func (s *socket) dial(ctx context.Context, network, address string) (net.Conn, error) {
	conn, err := new(net.Dialer).DialContext(ctx, network, address)
	if err != nil {
		return nil, err
	}
	s.Conn = conn
	context.AfterFunc(s.live, func() { conn.Close() })
	return s, nil
}

func (s *socket) Read(p []byte) (int, error) {
	if err := s.SetReadDeadline(time.Now().Add(silence)); err != nil {
		return 0, s.report(err)
	}
	n, err := s.Conn.Read(p)
	return n, s.report(err)
}

// Write lets only heartbeats through after the login. discordgo answers every "invalid session"
// with another login at once, and tells nobody, which could use up the day's budget in minutes.
func (s *socket) Write(p []byte) (int, error) {
	if s.loggedIn.Load() && len(p) > maxHeartbeat {
		return 0, s.report(errors.New("the gateway declared the session invalid"))
	}
	return s.Conn.Write(p)
}

func (s *socket) report(err error) error {
	if err != nil {
		select {
		case s.broken <- err:
		default: // The first cause is the one to tell.
		}
	}
	return err
}
