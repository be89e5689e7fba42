package slack

import (
	"context"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/slack-go/slack"

	"zoe/chat"
)

var (
	controlSequence = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`<[^<>]+>`) })
	entities        = strings.NewReplacer("&lt;", "<", "&gt;", ">", "&amp;", "&")
)

// incoming translates a message, and reports false for what no person wrote: bots, edits, joins.
func (a *Adapter) incoming(ctx context.Context, selfID string, m slack.Msg) (chat.Incoming, bool) {
	written := m.SubType == "" || m.SubType == "thread_broadcast" || m.SubType == "file_share"
	if !written || m.BotID != "" || m.User == "" || m.User == selfID {
		return chat.Incoming{}, false
	}
	text, mentioned := typed(m.Text, selfID)
	in := chat.Incoming{
		// A mention arrives as two events, and again in a catch-up, all with one ts.
		Key:       m.Channel + ":" + m.Timestamp,
		Place:     place(m.Channel, m.ThreadTimestamp, m.Timestamp),
		MessageID: m.Timestamp,
		From:      a.person(ctx, m.User),
		Text:      text,
		At:        timeOf(m.Timestamp),
	}
	in.Addressed = mentioned || in.Place.Direct || m.ParentUserId == selfID
	for _, f := range m.Files {
		in.Files = append(in.Files, chat.Attachment{Name: f.Name, Size: int64(f.Size), Ref: f.URLPrivate})
	}
	return in, true
}

// place puts a thread's root at the top of its channel, where it was when it was written.
func place(channel, thread, id string) chat.Place {
	if thread == id {
		thread = ""
	}
	return chat.Place{Platform: chat.Slack, Channel: channel, Thread: thread, Direct: strings.HasPrefix(channel, "D")}
}

func stampAt(t time.Time) string { return strconv.FormatInt(t.Unix(), 10) + ".000000" }

func timeOf(ts string) time.Time {
	whole, fraction, _ := strings.Cut(ts, ".")
	seconds, _ := strconv.ParseInt(whole, 10, 64)
	micros, _ := strconv.ParseInt(fraction, 10, 64)
	return time.Unix(seconds, micros*int64(time.Microsecond))
}

// typed undoes what Slack does to a person's text, and takes out the mention of Zoe.
func typed(text, selfID string) (plain string, mentioned bool) {
	text = controlSequence().ReplaceAllStringFunc(text, func(sequence string) string {
		target, label, labelled := strings.Cut(sequence[1:len(sequence)-1], "|")
		switch {
		case target == "@"+selfID:
			mentioned = true
			return ""
		case strings.HasPrefix(target, "!") && !labelled:
			return "@" + target[1:]
		case strings.HasPrefix(target, "@") || label == "":
			return target
		case strings.HasPrefix(target, "#"):
			return "#" + label
		// Slack makes links out of names such as PRD.md and git@host.com.
		case strings.HasPrefix(target, "!") || target == label || target == "http://"+label || target == "mailto:"+label:
			return label
		default:
			return label + " (" + target + ")"
		}
	})
	text = strings.TrimSpace(entities.Replace(text))
	if mentioned {
		text = strings.TrimLeft(text, ":, ")
	}
	return text, mentioned
}
