package chat

import (
	"context"
	"errors"
	"fmt"
	"time"
)

// Adapter translates between one platform and this package. It decides nothing and retries no
// send: order, pacing and retries belong to the outbox. Its methods may be called concurrently,
// and before Run has connected.
type Adapter interface {
	Platform() Platform
	// Run receives events until ctx ends, reconnecting and catching up by itself. It returns
	// early only for a fault that a person must fix, with the cause and the fix.
	Run(ctx context.Context, inbox Inbox) error
	// Pace is the least average time between two sends or edits in one channel.
	Pace(Place) time.Duration
	// Split cuts Markdown into pieces that each fit one message once rendered.
	Split(text string) []string
	// Send posts one piece and returns its id.
	Send(ctx context.Context, out Outgoing) (string, error)
	// Edit replaces a message's text and buttons. An edit that changes nothing succeeds.
	Edit(ctx context.Context, at Place, id string, m Message) error
	// Direct returns the private chat with a person.
	Direct(ctx context.Context, personID string) (Place, error)
	// Download reads an attachment, up to MaxFileSize.
	Download(ctx context.Context, a Attachment) ([]byte, error)
	// History returns what people wrote in a thread before a message, oldest first; none where
	// the platform keeps no history.
	History(ctx context.Context, at Place, before string) ([]Incoming, error)
}

// Outgoing is one send.
type Outgoing struct {
	// To may name a thread that does not exist yet: Thread is then the id of the message to start
	// it from, and the adapter opens it, or replies to that message where there are no threads.
	To Place
	// Title names a thread that this send opens.
	Title   string
	Message Message
	// Key identifies this send across tries: at most 25 ASCII letters and digits.
	Key string
	// FirstTried is set when an earlier try may have arrived. The adapter then looks for Key in
	// what was posted since, where the platform allows, and returns that message's id.
	FirstTried time.Time
}

// Inbox is where an adapter hands what it receives.
type Inbox interface {
	// Receive stores an event. Acknowledge the platform only after it returns nil.
	Receive(ctx context.Context, in Incoming) error
	// Cursors lists the channels and live threads to catch up on after a gap.
	Cursors(ctx context.Context, p Platform) ([]Cursor, error)
	// People lists the ids of those who have a role.
	People(ctx context.Context, p Platform) ([]string, error)
	// Moved records that a channel has a new id.
	Moved(ctx context.Context, p Platform, from, to string) error
	// Connected reports that the connection came up or went down.
	Connected(p Platform, up bool)
}

// Cursor is the newest message received in a channel or thread.
type Cursor struct {
	Place     Place
	MessageID string
}

// Errors that an adapter wraps. Any other error is passing, and the send is tried again.
var (
	// ErrRefused means that trying again cannot help: no access, a refused DM, a bad body.
	ErrRefused = errors.New("refused by the platform")
	// ErrGone means that the message to edit was deleted or can no longer be edited.
	ErrGone = errors.New("message is gone")
)

// RateLimitError asks for a wait before the next call to the same channel.
type RateLimitError struct{ Wait time.Duration }

func (e *RateLimitError) Error() string { return fmt.Sprintf("rate limited for %s", e.Wait) }

// Finding is the result of checking one thing about a platform's set-up.
type Finding struct {
	// Subject is what was checked, and Detail what was found.
	Subject, Detail string
	// Fix is empty when all is well.
	Fix string
	// Advice marks a Fix that Zoe works without.
	Advice bool
}
