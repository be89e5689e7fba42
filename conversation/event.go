package conversation

import (
	"zoe/chat"
	"zoe/work"
)

// Event is something that happened to a conversation.
type Event interface{ apply(*turn) }

// Sender is who wrote or clicked, with what they may do at that moment.
type Sender struct {
	chat.Person
	// Here is where an answer to this person goes.
	Here chat.Place
	// Repos lists every configured repository, with this person's roles in it.
	Repos []Access
	// Everywhere holds the roles that do not depend on the repository.
	Everywhere []Role
	// Build is the conversation's build as it stands, if it has one.
	Build *work.Build
}

// Message is typed text.
type Message struct {
	Sender
	ID, Text  string
	Addressed bool
	Files     []chat.Attachment
	// Threaded is set for a message inside a thread or reply chain.
	Threaded bool
	// Seen holds the slots of the messages that had been posted when this one was typed.
	Seen []string
	// Named is the build whose id the command gives.
	Named *work.Build
	// Open lists the builds that have not ended, for `status`.
	Open []work.Build
}

// Click is a press of a button. Text is what was typed into its form.
type Click struct {
	Sender
	Button, Text string
}

// Reply is the engine's answer to a request.
type Reply struct {
	ID string
	work.Reply
}

// Update is a build's standing, with what happened since the last one.
type Update struct {
	Build  work.Build
	Events []work.Event
}

// Fetched is the result of the Fetch that the state named.
type Fetched struct {
	// Of is that Fetch.
	Of      Fetch
	Earlier []string
	Uploads []work.Upload
	// Problems says in plain text what could not be read, and why.
	Problems []string
}

// Tick says that the time given by State.Due has come.
type Tick struct{}

// Recap shows again where things stand, for a terminal that has lost its screen.
type Recap struct{ Build *work.Build }

// Moved says that the conversation's channel has a new id, where its messages do not exist.
type Moved struct{ Channel string }
