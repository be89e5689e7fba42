package conversation

import (
	"fmt"
	"slices"
	"strings"

	"zoe/internal/prose"
	"zoe/work"
)

// Yields reports whether a message starts a new request rather than continuing this one.
func (s State) Yields(m Message) bool {
	if !m.Requests() {
		return false
	}
	c := m.command()
	explicit := c.opens() || givenFile(m, c)
	switch {
	case s.Phase == Drafting:
		return false
	case s.Phase != Building:
		return explicit || s.awaiting(m.Person) == nil
	case s.Live():
		// A private chat has no threads to start, so its requests run side by side.
		return explicit && s.Place.Direct && s.awaiting(m.Person) == nil
	}
	followUp := s.BuildState == work.Finished && (m.Threaded || c.Name == wordChanges)
	return explicit || !followUp && c.Name != "review"
}

// Route picks the conversation for a message that is in no thread, among those that its chat has
// heard from, newest first. It returns nil if none fits, with a question if several do.
func Route(recent []State, m Message) (found *State, question string) {
	var best []*State
	top := 0
	for i := range recent {
		switch claim := recent[i].claim(m); {
		case claim > top:
			top, best = claim, []*State{&recent[i]}
		case claim == top && claim > 0:
			best = append(best, &recent[i])
		}
	}
	if len(best) == 0 {
		return nil, ""
	}
	if len(best) == 1 || top != claimsBuild && top != claimsAnswer {
		return best[0], ""
	}
	var lines []string
	for _, s := range best {
		lines = append(lines, fmt.Sprintf("- %s %s", prose.Code(s.ID), plain(s.Title)))
	}
	return nil, "That could be for more than one request. Use the buttons, answer in its thread, or put a build's id after the command:\n\n" + strings.Join(lines, "\n")
}

// How strongly a conversation claims a message.
const (
	claimsNothing = iota
	claimsAsLast  // nothing is live, and this build was the last
	claimsAsLive  // it is going on in this private chat
	claimsAsDraft // and is still being drafted
	claimsBuild   // it has a build that the command could be for
	claimsAnswer  // it waits for this very answer
	claimsByName  // the command gives its id
)

func (s State) claim(m Message) int {
	c := m.command()
	local := m.Here.Direct && m.Here.Channel == s.Place.Channel
	forBuild := s.Phase == Building && (c.controls() || c.inspects() && c.Name != "status" || c.Name == wordChanges || local && c.Name == "review")
	awaited := s.awaiting(m.Person)
	shownHere := func(p *prompt) bool {
		return slices.ContainsFunc(p.Copies, func(to Address) bool {
			return to.Place.Channel == m.Here.Channel || m.Here.Direct && to.Person == m.Person.ID
		})
	}
	switch {
	case m.Named != nil && m.Named.ID == s.ID:
		return claimsByName
	case m.Named != nil:
		return claimsNothing
	case c.Name == wordCancel && s.Phase == Drafting && local,
		c.Name != wordCancel && slices.ContainsFunc(s.offering(c), shownHere),
		m.Here.Direct && c.Name == "" && awaited != nil && shownHere(awaited):
		return claimsAnswer
	case s.Live() && (forBuild || c.Name == wordCancel && m.Here.Channel == s.Place.Channel):
		return claimsBuild
	case local && s.Phase == Drafting:
		return claimsAsDraft
	case local && s.Live():
		return claimsAsLive
	case local && (forBuild || s.Phase == Building && c.Name == "status"):
		return claimsAsLast
	}
	return claimsNothing
}
