package discordtest

import (
	"cmp"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"zoe/chat"
	"zoe/internal/chattest"
)

const (
	maxContent = 2000
	maxRows    = 5
	maxPerRow  = 5
	maxNonce   = 25
	maxUpload  = 10 << 20
	nonceLife  = 3 * time.Minute
)

var (
	unknownMessage = refuse(http.StatusNotFound, 10008, "Unknown Message")
	lockedThread   = refuse(http.StatusForbidden, 160005, "Thread is locked")
)

func (s *Server) openDM(r *request) reply {
	if _, known := s.people[r.body.Recipient]; !known {
		return refuse(http.StatusBadRequest, 50033, "Invalid Recipient(s)")
	}
	return ok(s.ensure(channel{kind: dmChannel, recipient: r.body.Recipient}).object())
}

func (s *Server) startThread(r *request) reply {
	m, found := s.find(r)
	switch {
	case !within(r.body.Name, 100) || !slices.Contains([]int{0, 60, 1440, 4320, 10080}, r.body.ArchiveAfter):
		return s.invalid("thread %q, archived after %d minutes, is past a limit", r.body.Name, r.body.ArchiveAfter)
	case r.channel.kind != textChannel:
		return refuse(http.StatusBadRequest, 50024, "Cannot execute action on this channel type")
	case s.settings.NoThreads:
		return refuse(http.StatusForbidden, 50013, "Missing Permissions")
	case !found:
		return unknownMessage
	case s.channels[m.ID] != nil:
		return refuse(http.StatusBadRequest, 160004, "A thread has already been created for this message")
	}
	thread := &channel{id: m.ID, kind: threadChannel, parent: r.channel.id, name: r.body.Name}
	s.channels[m.ID] = thread
	s.broadcast(Dispatch("THREAD_CREATE", thread.object()))
	return reply{http.StatusCreated, thread.object()}
}

func (s *Server) editThread(r *request) reply {
	if r.channel.locked {
		return lockedThread
	}
	if r.body.Archived != nil {
		r.channel.archived = *r.body.Archived
	}
	return ok(r.channel.object())
}

func (s *Server) find(r *request) (chattest.Message, bool) {
	m, found := s.Message(r.PathValue("id"))
	return m, found && s.holders[m.ID] == r.channel.id
}

func (s *Server) getMessage(r *request) reply {
	if m, found := s.find(r); found {
		return ok(s.message(m, true))
	}
	return unknownMessage
}

// listMessages gives the page nearest to the id asked for, newest first either way.
func (s *Server) listMessages(r *request) reply {
	query := r.URL.Query()
	limit, _ := strconv.Atoi(cmp.Or(query.Get("limit"), "50"))
	if limit < 1 || limit > 100 || query.Has("before") && query.Has("after") {
		return s.invalid("bad query for a page of messages: %s", r.URL.RawQuery)
	}
	number := func(id string) uint64 {
		n, _ := strconv.ParseUint(id, 10, 64) // An absent bound is 0.
		return n
	}
	before, after := number(query.Get("before")), number(query.Get("after"))
	all := s.Messages(func(m chattest.Message) bool {
		return !m.Deleted && s.holders[m.ID] == r.channel.id && number(m.ID) > after && (before == 0 || number(m.ID) < before)
	})
	if query.Has("after") {
		all = all[:min(limit, len(all))]
	}
	page := []object{}
	for _, m := range slices.Backward(all[max(len(all)-limit, 0):]) {
		page = append(page, s.message(m, true))
	}
	return ok(page)
}

func (s *Server) createMessage(r *request) reply {
	m := chattest.Message{Key: r.body.Nonce, Files: r.files}
	switch problem := s.compose(&m, r.body); {
	case problem != "":
		return s.invalid("%s", problem)
	case len(m.Key) > maxNonce:
		return s.invalid("nonce %q is longer than %d", m.Key, maxNonce)
	case m.Raw == "" && m.Files == nil && m.Buttons == nil:
		s.Violate("an empty message")
		return refuse(http.StatusBadRequest, 50006, "Cannot send an empty message")
	case slices.ContainsFunc(m.Files, func(f chat.File) bool { return len(f.Data) > maxUpload }):
		s.Violate("an upload past %d bytes", maxUpload)
		return refuse(http.StatusRequestEntityTooLarge, 40005, "Request entity too large")
	case r.channel.locked:
		return lockedThread
	case s.RefusesDM(r.channel.recipient):
		return refuse(http.StatusForbidden, 50007, "Cannot send messages to this user")
	}
	if r.body.EnforceNonce && m.Key != "" && !s.settings.NoncesExpired {
		for _, first := range s.Posted(func(old chattest.Message) bool { return old.Key == m.Key && time.Since(old.At) < nonceLife }) {
			return ok(s.message(first, true))
		}
	}
	if ref := r.body.Reference; ref != nil {
		if _, found := s.Message(ref.MessageID); found && s.holders[ref.MessageID] == r.channel.id {
			m.ReplyTo = ref.MessageID
		} else if ref.MustExist == nil || *ref.MustExist {
			return refuse(http.StatusBadRequest, 50035, "Invalid Form Body")
		}
	}
	posted := s.message(s.add(r.channel, m), true)
	s.broadcast(Dispatch("MESSAGE_CREATE", posted))
	return ok(posted)
}

func (s *Server) editMessage(r *request) reply {
	m, found := s.find(r)
	switch problem := s.compose(&m, r.body); {
	case problem != "":
		return s.invalid("%s", problem)
	case !found:
		return unknownMessage
	case !m.ByZoe():
		return refuse(http.StatusForbidden, 50005, "Cannot edit a message authored by another user")
	case r.channel.archived:
		return refuse(http.StatusBadRequest, 50083, "Thread is archived")
	}
	s.Edit(m.ID, func(stored *chattest.Message) { *stored = m })
	return ok(s.message(m, true))
}

// compose applies the fields that a body has to m, and returns the limit that it breaks, if any.
func (s *Server) compose(m *chattest.Message, b body) string {
	if b.Content != nil {
		if chattest.Units(*b.Content) > maxContent {
			return "content of " + strconv.Itoa(chattest.Units(*b.Content)) + " characters"
		}
		m.Raw = strings.TrimSpace(*b.Content)
		var named []string
		m.Text, named = s.display(m.Raw)
		for _, id := range named {
			if b.pings(id) && !slices.Contains(m.Pinged, id) {
				m.Pinged = append(slices.Clone(m.Pinged), id)
			}
		}
	}
	if b.Components == nil {
		return ""
	}
	m.Buttons = nil
	for i, row := range b.Components {
		if i == maxRows || len(row.Components) == 0 || len(row.Components) > maxPerRow {
			return "more than 5 rows, or a row without 1 to 5 buttons"
		}
		for _, c := range row.Components {
			repeated := slices.ContainsFunc(m.Buttons, func(b chattest.Button) bool { return b.Data == c.CustomID })
			if !within(c.Label, 80) || !within(c.CustomID, 100) || repeated {
				return "button " + strconv.Quote(c.Label) + " is past a limit, or repeats a custom_id"
			}
			style := map[int]chat.Style{1: chat.Primary, 4: chat.Danger}[c.Style]
			m.Buttons = append(m.Buttons, chattest.Button{Label: c.Label, Data: c.CustomID, Style: style})
		}
	}
	return ""
}

// pings reports whether a mention of id notifies anyone. Without allowed_mentions, all do.
func (b body) pings(id string) bool {
	allowed := b.AllowedMentions
	switch {
	case allowed == nil:
		return true
	case id == chattest.Everyone:
		return slices.Contains(allowed.Parse, "everyone") || slices.Contains(allowed.Parse, "roles")
	}
	return slices.Contains(allowed.Parse, "users") || slices.Contains(allowed.Users, id)
}
