package chattest

import "zoe/chat"

// MustSend sends through an adapter and returns the message whose id it gave.
func (c *Core) MustSend(a chat.Adapter, out chat.Outgoing) Message {
	c.t.Helper()
	id, err := a.Send(c.t.Context(), out)
	m, found := c.Message(id)
	if err != nil || !found {
		c.t.Fatalf("Send = %q, %v", id, err)
	}
	return m
}
