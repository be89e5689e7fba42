package conversation

import (
	"fmt"

	"zoe/chat"
)

// noteSlot marks the note about a message that was given up on.
const noteSlot = "undelivered"

// Undelivered says that a post will never arrive.
type Undelivered struct {
	Post  Post
	Cause string
}

// apply leaves a note in the post's place. If that is refused too, Zoe is shut out there, and tells
// the requester in private.
func (u Undelivered) apply(t *turn) {
	cause := brief(u.Cause, 300)
	t.Lost = true
	if u.Post.Slot != noteSlot {
		t.post(Post{To: u.Post.To, Slot: noteSlot, Message: chat.Message{
			Text: "One of my messages could not be posted here: " + cause + ". Type `status` to see where things stand.",
		}})
		return
	}
	if t.ShutOut || u.Post.To.Place.Direct {
		return
	}
	t.ShutOut = true
	about := "your message"
	if t.Title != "" {
		about = "**" + plain(t.Title) + "**"
	}
	t.post(Post{To: t.private(), Message: chat.Message{Text: fmt.Sprintf(
		"I cannot answer %s where you wrote it: %s. Once I may post there, type `status` under it. Or ask me again here.", about, cause)}})
}
