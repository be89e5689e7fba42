// Package chat is the platform-neutral vocabulary that adapters, the bot and conversations share.
package chat

import "time"

// Platform names a chat service.
type Platform string

// The platforms. Webhook only sends.
const (
	Slack    Platform = "slack"
	Discord  Platform = "discord"
	Telegram Platform = "telegram"
	Terminal Platform = "terminal"
	Webhook  Platform = "webhook"
)

// MaxFileSize is the largest attachment that Zoe reads.
const MaxFileSize = 20 << 20

// Person is an account on one platform.
type Person struct {
	Platform Platform `json:"platform"`
	ID       string   `json:"id"`
	// Name is for display only, and may be empty.
	Name string `json:"name,omitempty"`
}

// Key is the form that ZOE_USERS takes, such as "slack:U123".
func (p Person) Key() string { return string(p.Platform) + ":" + p.ID }

// Place is somewhere a message can be posted.
type Place struct {
	Platform Platform `json:"platform"`
	// Channel is the channel, group or private chat; for a Discord thread, its parent.
	Channel string `json:"channel"`
	// Topic is a Telegram forum topic.
	Topic string `json:"topic,omitempty"`
	// Thread is Slack's root ts, Discord's thread id, or the message that starts a reply chain.
	// It is empty at the top of a channel.
	Thread string `json:"thread,omitempty"`
	// Direct marks a private chat with one person.
	Direct bool `json:"direct,omitempty"`
}

// Incoming is a message or a click.
type Incoming struct {
	// Key is the same for every delivery of one event on one platform, catch-up included.
	Key string
	// Place has an empty Thread where the platform gives only ReplyTo.
	Place Place
	// MessageID is the message itself, or the one that carried the clicked button.
	MessageID string
	// ReplyTo is the direct parent of a reply.
	ReplyTo string
	From    Person
	// Anonymous is set when the platform hides the sender. From must then not be trusted.
	Anonymous bool
	// Addressed is set for a mention, a command, a private message or a reply to Zoe.
	Addressed bool
	// Text is plain text as typed, without the mention; "/spec@bot x" arrives as "spec x".
	// With Button set, it is what the person typed into that button's form.
	Text string
	// Button is the ID of the clicked button.
	Button string
	Files  []Attachment
	// At is the platform's own time for a message. Zero for a click.
	At time.Time
}

// Attachment is a file that a person sent, before it is downloaded.
type Attachment struct {
	Name string `json:"name"`
	Size int64  `json:"size"`
	// Ref is whatever the adapter needs to download it. It holds no token.
	Ref string `json:"ref"`
}

// Message is something Zoe posts.
type Message struct {
	// Text is Markdown. Adapters render it so that it pings nobody and HTML stays text.
	Text    string   `json:"text"`
	Buttons []Button `json:"buttons,omitempty"`
	// File is uploaded with the message. A message with a file has no buttons and is never edited.
	File *File `json:"file,omitempty"`
	// Mention is the id of the one person whom this message pings.
	Mention string `json:"mention,omitempty"`
	// WantsReply asks for typed text: Telegram opens the reply box, which passes privacy mode.
	WantsReply bool `json:"wantsReply,omitempty"`
}

// File is an upload.
type File struct {
	Name string `json:"name"`
	Data []byte `json:"data"`
}

// Style is a button's emphasis, where the platform has any.
type Style string

// The styles. The zero value is a plain button.
const (
	Primary Style = "primary"
	Danger  Style = "danger"
)

// Button is one choice under a message.
type Button struct {
	// ID is opaque ASCII of at most 48 bytes.
	ID    string `json:"id"`
	Label string `json:"label"`
	Style Style  `json:"style,omitempty"`
	// Typed is the text that does the same as a click.
	Typed string `json:"typed,omitempty"`
	// Form, if set, is the question of a one-field form that the click opens. The adapter then
	// delivers only the submission. A platform without forms delivers the click with no text.
	Form string `json:"form,omitempty"`
}
