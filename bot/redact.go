package bot

import (
	"zoe/chat"
	"zoe/conversation"
	"zoe/work"
)

// The engine's text is redacted on its way in as well as out, since a secret that has been
// escaped or clipped is no longer recognised.

func (b *Bot) redact(texts ...*string) {
	for _, text := range texts {
		*text = b.redactor.String(*text)
	}
}

func (b *Bot) redactBuild(build work.Build) work.Build {
	b.redact(&build.Title, &build.Note)
	for i := range build.Active {
		b.redact(&build.Active[i].Title, &build.Active[i].Doing)
	}
	return build
}

func (b *Bot) redactEvent(e *work.Event) {
	b.redact(&e.Text, &e.Tail, &e.URL)
	if h := e.Hold; h != nil {
		b.redact(&h.Text, &h.Tail)
		for i := range h.Options {
			b.redact(&h.Options[i])
		}
	}
}

func (b *Bot) redactReply(r *work.Reply) {
	b.redact(&r.Error, &r.Text)
	for i := range r.Questions {
		q := &r.Questions[i]
		b.redact(&q.Text, &q.Reason)
		for j := range q.Options {
			b.redact(&q.Options[j])
		}
	}
	if r.File != nil {
		b.redact(&r.File.Text)
	}
}

func (b *Bot) redactPost(post conversation.Post) conversation.Post {
	b.redact(&post.Message.Text)
	if f := post.Message.File; f != nil {
		post.Message.File = &chat.File{Name: f.Name, Data: b.redactBytes(f.Data)}
	}
	if post.Fallback != nil {
		post.Fallback = new(b.redactPost(*post.Fallback))
	}
	return post
}

func (b *Bot) redactBytes(data []byte) []byte {
	if !b.redactor.Contains(data) {
		return data
	}
	return []byte(b.redactor.String(string(data)))
}
