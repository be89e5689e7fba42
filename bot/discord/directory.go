package discord

import (
	"context"
	"sync"

	"github.com/bwmarrin/discordgo"

	"zoe/chat"
)

type channel struct {
	ID            string                `json:"id"`
	Type          discordgo.ChannelType `json:"type"`
	ParentID      string                `json:"parent_id"`
	LastMessageID string                `json:"last_message_id"`
}

func (c channel) place() chat.Place {
	if (&discordgo.Channel{Type: c.Type}).IsThread() {
		return chat.Place{Platform: chat.Discord, Channel: c.ParentID, Thread: c.ID}
	}
	return chat.Place{Platform: chat.Discord, Channel: c.ID, Direct: c.Type == discordgo.ChannelTypeDM}
}

type guild struct {
	ID       string    `json:"id"`
	Channels []channel `json:"channels"`
	Threads  []channel `json:"threads"`
	Roles    []struct {
		ID   string `json:"id"`
		Tags struct {
			BotID string `json:"bot_id"`
		} `json:"tags"`
	} `json:"roles"`
}

// directory remembers what a message does not say: where its channel lies, and which roles are Zoe's.
type directory struct {
	mu sync.Mutex
	// places is keyed by channel or thread id. A thread that could not be opened maps to its parent.
	places map[string]chat.Place
	roles  map[string]bool
}

func (d *directory) find(id string) (chat.Place, bool) {
	d.mu.Lock()
	defer d.mu.Unlock()
	p, ok := d.places[id]
	return p, ok
}

func (d *directory) put(id string, p chat.Place) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.places == nil {
		d.places = map[string]chat.Place{}
	}
	d.places[id] = p
}

func (d *directory) forget(id string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	delete(d.places, id)
}

func (d *directory) addRole(id string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.roles == nil {
		d.roles = map[string]bool{}
	}
	d.roles[id] = true
}

func (d *directory) ownRole(id string) bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.roles[id]
}

// locate says where a channel or thread lies, asking Discord the first time.
func (a *Adapter) locate(ctx context.Context, id string) (chat.Place, error) {
	if p, ok := a.directory.find(id); ok {
		return p, nil
	}
	var c channel
	if err := a.get(ctx, resource("channels", id), &c); err != nil {
		return chat.Place{}, err
	}
	a.directory.put(id, c.place())
	return c.place(), nil
}
