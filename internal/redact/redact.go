// Package redact keeps known secrets out of logs, chat and the store.
package redact

import (
	"bytes"
	"encoding/json"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/sirupsen/logrus"
)

// Mark stands where a secret was.
const Mark = "[redacted]"

// minLength keeps a placeholder such as "none" from blanking ordinary words.
const minLength = 6

// Redactor finds secrets, also in their JSON, Go-quoted and URL-escaped forms.
// It is safe for concurrent use.
type Redactor struct {
	mu      sync.RWMutex
	secrets []string
	forms   [][]byte
}

// New returns a Redactor for the given secrets.
func New(secrets ...string) *Redactor {
	r := &Redactor{}
	r.Add(secrets...)
	return r
}

// Add teaches r more secrets. Those under six bytes are ignored.
func (r *Redactor) Add(secrets ...string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, secret := range secrets {
		secret = strings.TrimSpace(secret)
		if len(secret) < minLength || slices.Contains(r.secrets, secret) {
			continue
		}
		r.secrets = append(r.secrets, secret)
		for _, form := range spellings(secret) {
			r.forms = append(r.forms, []byte(form))
		}
	}
}

func spellings(secret string) []string {
	asJSON, _ := json.Marshal(secret) //nolint:errchkjson // A string always encodes.
	asGo := strconv.Quote(secret)
	forms := []string{
		secret,
		string(asJSON[1 : len(asJSON)-1]),
		asGo[1 : len(asGo)-1],
		url.QueryEscape(secret),
		url.PathEscape(secret),
	}
	slices.Sort(forms)
	return slices.Compact(forms)
}

// Secrets returns what r hides, so that another process can hide the same.
func (r *Redactor) Secrets() []string {
	r.mu.RLock()
	defer r.mu.RUnlock()
	return slices.Clone(r.secrets)
}

// patterns needs no copy: the slice is only ever appended to.
func (r *Redactor) patterns() [][]byte {
	r.mu.RLock()
	defer r.mu.RUnlock()
	return r.forms
}

// Contains reports whether data holds a secret.
func (r *Redactor) Contains(data []byte) bool {
	return slices.ContainsFunc(r.patterns(), func(p []byte) bool { return bytes.Contains(data, p) })
}

// String returns s with every secret replaced by Mark.
func (r *Redactor) String(s string) string {
	return string(r.bytes([]byte(s)))
}

func (r *Redactor) bytes(data []byte) []byte {
	out, _ := mask(nil, data, r.patterns(), 0, len(data))
	return out
}

// mask appends data[from:upTo] to out with the secrets that start before upTo replaced; overlapping
// ones share a Mark. It also returns how far it got, which is past upTo when a secret straddles it.
func mask(out, data []byte, patterns [][]byte, from, upTo int) ([]byte, int) {
	type span struct{ start, end int }
	var spans []span
	for _, p := range patterns {
		for at := 0; ; at++ {
			i := bytes.Index(data[at:], p)
			if at += i; i < 0 || at >= upTo {
				break
			}
			spans = append(spans, span{at, at + len(p)})
		}
	}
	slices.SortFunc(spans, func(a, b span) int { return a.start - b.start })
	for _, s := range spans {
		if s.start >= from {
			out = append(append(out, data[from:s.start]...), Mark...)
		}
		from = max(from, s.end)
	}
	if from < upTo {
		out = append(out, data[from:upTo]...)
	}
	return out, max(from, upTo)
}

// Formatter wraps inner so that no log line holds a secret, in its message or its fields.
func (r *Redactor) Formatter(inner logrus.Formatter) logrus.Formatter {
	return formatter{r, inner}
}

type formatter struct {
	redactor *Redactor
	inner    logrus.Formatter
}

func (f formatter) Format(entry *logrus.Entry) ([]byte, error) {
	line, err := f.inner.Format(entry)
	return f.redactor.bytes(line), err
}
