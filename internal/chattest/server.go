// Package chattest is what the loopback Slack, Discord and Telegram servers share, so that one
// suite can run against all three.
package chattest

import (
	"testing"

	"zoe/chat"
)

// Server is one platform on loopback. An implementation embeds a *Core, has a constructor
// New(testing.TB), and stops when the test ends.
type Server interface {
	// Shared is provided by the embedded Core.
	Shared() *Core
	Platform() chat.Platform
	// Env is the settings, as K=V, that point the binary at this server.
	Env() []string
	// Person returns the account of that name, made on first use.
	Person(name string) chat.Person
	// Channel returns the group channel of that name, made on first use, with Zoe in it.
	Channel(name string) chat.Place
	// Private returns a person's private chat with Zoe.
	Private(p chat.Person) chat.Place
	// Write puts a person's message on the board, and so in the history, without delivering it.
	Write(p Post) (Message, Event)
	// Press makes a click without delivering it. If the bot answers the click with a form, the
	// server submits formText. A platform without forms ignores formText.
	Press(from chat.Person, on Message, b Button, formText string) Event
	// Deliver hands an event to the bot, again if called again, and does not wait. While the bot
	// is down it does what the platform does: queue the event, or lose it.
	Deliver(e Event)
	// DropSocket cuts the bot's connection without a goodbye.
	DropSocket()
	// CheckSpecs fails the test for each recorded request that the API description in dir refuses.
	CheckSpecs(t testing.TB, dir string)
}

// Post is what a person writes.
type Post struct {
	From chat.Person
	// In is a channel or a private chat. It is ignored when Under is set.
	In chat.Place
	// Under is the message answered: the post goes into its thread (into a new one if it has
	// none), and is a direct reply to it on Telegram.
	Under *Message
	// Mention puts a mention of Zoe before Text.
	Mention bool
	Text    string
	Files   []chat.File
}

// Event is what a platform sends for one act of a person. Only its server reads it.
type Event struct {
	// Frames are the platform's payloads: Slack sends two for a mention.
	Frames [][]byte
}

// Chat acts as people on a Server.
type Chat struct {
	Server
	*Core
}

// Drive wraps a server for a test.
func Drive(s Server) *Chat { return &Chat{Server: s, Core: s.Shared()} }

// Say writes a post and delivers it.
func (c *Chat) Say(p Post) Message {
	m, e := c.Write(p)
	c.Deliver(e)
	return m
}

// Mention addresses Zoe at the top of a channel.
func (c *Chat) Mention(from chat.Person, in chat.Place, text string, files ...chat.File) Message {
	return c.Say(Post{From: from, In: in, Mention: true, Text: text, Files: files})
}

// Reply writes under a message, without a mention.
func (c *Chat) Reply(from chat.Person, under Message, text string, files ...chat.File) Message {
	return c.Say(Post{From: from, Under: &under, Text: text, Files: files})
}

// DM writes to Zoe in private.
func (c *Chat) DM(from chat.Person, text string, files ...chat.File) Message {
	return c.Say(Post{From: from, In: c.Private(from), Text: text, Files: files})
}

// Click presses the button of on whose label starts with label. The message may be an old copy,
// whose buttons have since been removed. The event is returned, to be delivered again.
func (c *Chat) Click(from chat.Person, on Message, label string) Event {
	c.t.Helper()
	return c.Fill(from, on, label, "")
}

// Fill presses a button and submits text in the form that it opens.
func (c *Chat) Fill(from chat.Person, on Message, label, text string) Event {
	c.t.Helper()
	b, ok := on.Button(label)
	if !ok {
		c.t.Fatalf("no button %q on:\n%s", label, on)
	}
	e := c.Press(from, on, b, text)
	c.Deliver(e)
	return e
}
