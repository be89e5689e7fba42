package chattest

import (
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"time"
)

// Op is what a request does, whatever the platform calls it.
type Op string

// The operations. Send covers every request that makes a message appear, a file's included.
const (
	Send  Op = "send"
	Edit  Op = "edit"
	Other Op = "other"
)

// Request is one call that the bot made.
type Request struct {
	Op Op
	// Method is the platform's name for it: "chat.update", or "PATCH /channels/1/messages/2".
	Method string
	// Channel is as in chat.Place, and Text is the message text as sent. Both may be empty.
	Channel, Text string
	// Params holds form and query fields, and Body a JSON body.
	Params url.Values
	Body   []byte

	// At and Status are filled in by Handle.
	At     time.Time
	Status int
	// Early marks a request made before the wait that a 429 had asked for was over.
	Early bool
}

// Fault disturbs the requests that it matches. A zero Op, Method, Channel or Contains matches all.
type Fault struct {
	Op       Op
	Method   string
	Channel  string
	Contains string
	// Times is how many requests it takes: one when zero, and all until Heal when negative.
	Times int

	// Wait answers 429, and keeps doing so for the channel's sends and edits until it has passed.
	Wait time.Duration
	// Status answers with that HTTP status and a body that is not JSON, as a proxy would.
	Status int
	// Stored lets the request take effect before Hook runs and Status is answered.
	Stored bool
	// Hook runs while the bot waits for the answer.
	Hook func(Request)
}

func (f *Fault) matches(r Request) bool {
	return f.Times != 0 && (f.Op == "" || f.Op == r.Op) && (f.Method == "" || f.Method == r.Method) &&
		(f.Channel == "" || f.Channel == r.Channel) && strings.Contains(r.Text, f.Contains)
}

// Inject adds a fault. Of those that match a request, the earliest applies.
func (c *Core) Inject(f Fault) {
	if f.Times == 0 {
		f.Times = 1
	}
	c.update(func() { c.faults = append(c.faults, &f) })
}

// Heal removes every fault, and ends every wait.
func (c *Core) Heal() {
	c.update(func() {
		c.faults = nil
		clear(c.limited)
	})
}

// Requests returns the calls answered so far.
func (c *Core) Requests() []Request {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Clone(c.requests)
}

// Handle is how a server answers every API call: it applies faults and records the request.
// serve does the work, and limit writes the platform's form of a 429.
func (c *Core) Handle(w http.ResponseWriter, r Request, serve func(http.ResponseWriter), limit func(http.ResponseWriter, time.Duration)) {
	r.At = time.Now()
	f := c.faultFor(&r)
	answer := httptest.NewRecorder()
	if f.Stored {
		serve(answer)
	}
	if f.Hook != nil {
		f.Hook(r)
	}
	switch {
	case f.Wait > 0:
		answer = httptest.NewRecorder()
		limit(answer, f.Wait)
	case f.Status != 0:
		answer = httptest.NewRecorder()
		http.Error(answer, http.StatusText(f.Status), f.Status)
	case !f.Stored:
		serve(answer)
	}
	r.Status = answer.Code
	c.update(func() { c.requests = append(c.requests, r) })
	maps.Copy(w.Header(), answer.Header())
	w.WriteHeader(answer.Code)
	_, _ = answer.Body.WriteTo(w) // A hook may have killed the bot.
}

func (c *Core) faultFor(r *Request) Fault {
	c.mu.Lock()
	defer c.mu.Unlock()
	if left := c.limited[r.Channel].Sub(r.At); r.Op != Other && left > 0 {
		r.Early = true
		return Fault{Wait: left}
	}
	for _, f := range c.faults {
		if !f.matches(*r) {
			continue
		}
		f.Times--
		if f.Wait > 0 && r.Op != Other {
			c.limited[r.Channel] = r.At.Add(f.Wait)
		}
		return *f
	}
	return Fault{}
}
