// Package modeltest is a scripted model on loopback, for running the real agent CLIs in tests. It
// speaks Anthropic's Messages, OpenAI's Responses and Gemini's API. Its errors imitate the vendors'.
package modeltest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

// Every reply reports this usage. The input includes the cached part.
const (
	InputTokens  = 140
	CachedTokens = 40
	OutputTokens = 20
)

// Request is one main request of an agent. Side requests, which offer no tools, are not scripted.
type Request struct {
	// Body is the JSON as it was sent, and Text every string in it, decoded.
	Body, Text string
	// Turn counts the tool results so far in this run of the agent.
	Turn int
	// Key is the API key or token that came with it.
	Key string
}

// Reply is what the model does next. Exactly one of Say, Answer, Run, Write, Read and Fault is set.
type Reply struct {
	// Say ends the run with a message, and Answer with JSON, given as structured output where that is on offer.
	Say, Answer string
	// Run is a shell command.
	Run string
	// Write and Read are paths. Content goes with Write.
	Write, Read, Content string
	Fault                Fault
}

// Fault is an error in place of a reply.
type Fault int

// The faults.
const (
	BadKey Fault = iota + 1
	// UsageLimit lasts until Server.ResetAt.
	UsageLimit
	Overload
	// Hangup closes the connection without a word, and Dropped ends the stream in the middle of a message.
	Hangup
	Dropped
	// OutputLimit and Refusal end a message early, each with the vendor's reason for it.
	OutputLimit
	Refusal
)

// unfinished is the start of a message that a fault ends.
const unfinished = "Next I will"

// Script decides each reply. It may be called concurrently, and may block.
type Script func(Request) Reply

// Steps gives one reply for each turn, and repeats the last.
func Steps(replies ...Reply) Script {
	return func(r Request) Reply { return replies[min(r.Turn, len(replies)-1)] }
}

// Server is the model.
type Server struct {
	URL string
	// ResetAt is when a UsageLimit ends.
	ResetAt time.Time
	// Close makes the model unreachable.
	Close    func()
	script   Script
	ids      atomic.Int64
	mu       sync.Mutex
	requests []Request
}

// New starts a model that lasts as long as the test.
func New(t testing.TB, script Script) *Server {
	t.Helper()
	s := &Server{script: script, ResetAt: time.Now().Add(2 * time.Hour).Truncate(time.Minute)}
	mux := http.NewServeMux()
	mux.HandleFunc("POST /v1/messages", s.handle(`"type":"tool_result"`, s.anthropic))
	mux.HandleFunc("POST /v1/responses", s.handle(`_call_output"`, s.openAI))
	mux.HandleFunc("POST /v1beta/models/{call}", s.handle(`"functionResponse":`, s.gemini))
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	s.URL, s.Close = server.URL, server.Close
	return s
}

// Requests returns the main requests so far.
func (s *Server) Requests() []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

type object = map[string]any

// exchange is one request and the means to answer it.
type exchange struct {
	http.ResponseWriter
	path  string
	body  object
	raw   string
	id    string
	reply Reply
}

func (s *Server) handle(toolResult string, answer func(*exchange)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		raw, _ := io.ReadAll(r.Body)
		x := &exchange{ResponseWriter: w, path: r.URL.Path, raw: string(raw), id: fmt.Sprint(s.ids.Add(1)), reply: Reply{Say: "{}"}}
		if err := json.Unmarshal(raw, &x.body); err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		if tools, _ := x.body["tools"].([]any); len(tools) > 0 || x.body["input"] != nil {
			key := cmp.Or(r.Header.Get("X-Api-Key"), r.Header.Get("X-Goog-Api-Key"), strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "))
			request := Request{Body: x.raw, Text: strings.Join(texts(x.body), "\n"), Turn: strings.Count(x.raw, toolResult), Key: key}
			s.mu.Lock()
			s.requests = append(s.requests, request)
			s.mu.Unlock()
			x.reply = s.script(request)
		}
		if x.reply.Fault == Hangup {
			panic(http.ErrAbortHandler)
		} else if x.reply.Fault != 0 {
			x.reply.Say = unfinished
		}
		answer(x)
	}
}

func texts(node any) (found []string) {
	switch n := node.(type) {
	case string:
		return []string{n}
	case []any:
		for _, child := range n {
			found = append(found, texts(child)...)
		}
	case object:
		for _, child := range n {
			found = append(found, texts(child)...)
		}
	}
	return found
}

func (x *exchange) offers(tool string) bool { return strings.Contains(x.raw, `"name":"`+tool+`"`) }

func (x *exchange) send(status int, body object) {
	x.Header().Set("Content-Type", "application/json")
	x.WriteHeader(status)
	_, _ = io.WriteString(x, encode(body))
}

func (x *exchange) stream(events ...object) {
	x.Header().Set("Content-Type", "text/event-stream")
	for _, event := range events {
		if name, named := event["type"]; named {
			fmt.Fprintf(x, "event: %s\n", name)
		}
		fmt.Fprintf(x, "data: %s\n\n", encode(event))
	}
}

func encode(o object) string {
	data, _ := json.Marshal(o)
	return string(data)
}
