package chattest

import (
	"strconv"

	"zoe/chat"
)

// Accounts holds a server's people by their numeric ids.
type Accounts map[string]chat.Person

// Named returns the account of that name, made on first use with the next id from firstID.
func (a Accounts) Named(platform chat.Platform, name string, firstID int) chat.Person {
	for _, p := range a {
		if p.Name == name {
			return p
		}
	}
	p := chat.Person{Platform: platform, ID: strconv.Itoa(firstID + len(a)), Name: name}
	a[p.ID] = p
	return p
}
