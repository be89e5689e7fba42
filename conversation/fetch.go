package conversation

import (
	"slices"
	"strings"

	"zoe/chat"
	"zoe/internal/prose"
	"zoe/work"
)

// keepFiles queues attachments for the next drafting call, or refuses them all.
func (t *turn) keepFiles(files []chat.Attachment) bool {
	if len(files) == 0 {
		return true
	}
	if t.Phase == Building {
		t.tell("I read attachments only before a build is approved. Paste the part that matters as text.")
		return false
	}
	if !t.may(toTakePart) {
		return false
	}
	for _, f := range files {
		if f.Size > chat.MaxFileSize {
			t.tell("%s is over %d MB, which is the most that I read. Send the message again with a smaller file, or none.", prose.Code(f.Name), chat.MaxFileSize>>20)
			return false
		}
	}
	if len(t.Brief.Uploads)+len(t.Unread.Files)+len(files) > maxFiles {
		t.tell("I read at most %d files for one request. Send the message again with fewer.", maxFiles)
		return false
	}
	t.Unread.Files = append(t.Unread.Files, files...)
	return true
}

// Fetching reports whether a call is held until State.Unread has been fetched.
func (s State) Fetching() bool {
	return slices.ContainsFunc(s.Calls, func(c call) bool { return c.Held })
}

func (f Fetched) apply(t *turn) {
	if t.Phase != Drafting {
		return
	}
	t.Unread.Files = slices.DeleteFunc(t.Unread.Files, func(a chat.Attachment) bool { return slices.Contains(f.Of.Files, a) })
	if f.Of.Before != "" {
		t.Unread.Before, t.Brief.Earlier = "", f.Earlier
	}
	i := slices.IndexFunc(t.Calls, func(c call) bool { return c.Held })
	if i >= 0 && t.Calls[i].Kind == work.LoadPRD && t.Calls[i].Path == "" && t.Unread.Empty() {
		if len(f.Problems) > 0 || len(f.Uploads) == 0 {
			load := t.Calls[i]
			t.Calls, t.Unread = slices.Delete(t.Calls, i, i+1), f.Of
			t.offerRetry(&load, plain(strings.Join(f.Problems, "\n")))
			return
		}
		t.Calls[i].Upload, f.Uploads = &f.Uploads[len(f.Uploads)-1], nil
	}
	t.Brief.Uploads = append(t.Brief.Uploads, f.Uploads...)
	for _, problem := range f.Problems {
		t.say("%s I am going on without it.", plain(problem))
	}
	if i >= 0 && t.Unread.Empty() {
		t.Calls[i].Held = false
		t.submit(t.Calls[i])
	}
}
