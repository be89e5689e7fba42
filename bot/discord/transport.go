package discord

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"path"
	"strings"
	"sync"
	"time"

	"github.com/bwmarrin/discordgo"
	"golang.org/x/time/rate"

	"zoe/bot/internal/wire"
	"zoe/chat"
)

const (
	requestsPerSecond = 45 // Discord allows 50 across all routes.
	everyRoute        = "*"
)

// transport sends discordgo's requests to the configured server and keeps to the rate limits. It
// reports a wait where the library would sleep through it.
type transport struct {
	base    string
	overall *rate.Limiter

	mu      sync.Mutex
	blocked map[string]time.Time
}

// newTransport takes a server's address with or without "/api" or "/api/v9" at its end.
func newTransport(apiURL string) *transport {
	t := &transport{blocked: map[string]time.Time{}, overall: rate.NewLimiter(rate.Inf, 0)}
	base := strings.TrimRight(apiURL, "/")
	switch {
	case base == "":
		t.base, t.overall = discordgo.EndpointAPI, rate.NewLimiter(requestsPerSecond, 5)
	case strings.HasSuffix(path.Dir(base), "/api"):
		t.base = base + "/"
	default:
		t.base = strings.TrimSuffix(base, "/api") + "/api/v" + discordgo.APIVersion + "/"
	}
	return t
}

func (t *transport) RoundTrip(req *http.Request) (*http.Response, error) {
	resource, ok := strings.CutPrefix(req.URL.String(), discordgo.EndpointAPI)
	if !ok {
		return nil, fmt.Errorf("not following a redirect to %s", req.URL.Host)
	}
	target, err := url.Parse(t.base + resource)
	if err != nil {
		return nil, err
	}
	route := routeOf(req.Method, resource)
	// An answer to a click is due in 3 s, and is exempt from the overall limit.
	if !strings.HasPrefix(resource, "interactions/") {
		if wait := t.wait(route); wait > 0 {
			return nil, &chat.RateLimitError{Wait: wait}
		}
		if err := t.overall.Wait(req.Context()); err != nil {
			return nil, err
		}
	}
	req = req.Clone(req.Context())
	req.URL, req.Host = target, target.Host
	resp, err := wire.Client().Transport.RoundTrip(req)
	if err != nil {
		return nil, err
	}
	if resp.Header.Get("X-RateLimit-Remaining") == "0" {
		t.block(route, seconds(resp.Header.Get("X-RateLimit-Reset-After")))
	}
	if resp.StatusCode == http.StatusTooManyRequests {
		defer resp.Body.Close()
		return nil, t.limited(resp)
	}
	return resp, nil
}

// limited reads a 429. One that is not JSON comes from Cloudflare, and covers every route.
func (t *transport) limited(resp *http.Response) error {
	var body struct {
		Code       int         `json:"code"`
		Message    string      `json:"message"`
		RetryAfter json.Number `json:"retry_after"`
		Global     bool        `json:"global"`
	}
	err := json.NewDecoder(io.LimitReader(resp.Body, 1<<16)).Decode(&body)
	if body.Code == codeTooManyOldEdits {
		return &apiError{Status: resp.StatusCode, Code: body.Code, Message: body.Message}
	}
	wait := cmp.Or(seconds(body.RetryAfter.String()), seconds(resp.Header.Get("Retry-After")), time.Second)
	if err != nil || body.Global {
		t.block(everyRoute, wait)
	}
	return &chat.RateLimitError{Wait: wait}
}

func (t *transport) wait(route string) time.Duration {
	t.mu.Lock()
	defer t.mu.Unlock()
	return max(time.Until(t.blocked[route]), time.Until(t.blocked[everyRoute]))
}

func (t *transport) block(route string, wait time.Duration) {
	t.mu.Lock()
	defer t.mu.Unlock()
	now := time.Now()
	maps.DeleteFunc(t.blocked, func(_ string, until time.Time) bool { return until.Before(now) })
	t.blocked[route] = now.Add(wait)
}

// routeOf names a rate-limit bucket: Discord counts per method and channel, whatever the message.
func routeOf(method, resource string) string {
	resource, _, _ = strings.Cut(resource, "?")
	parts := strings.Split(resource, "/")
	if len(parts) > 3 {
		parts[3] = "*"
	}
	return method + " " + strings.Join(parts, "/")
}

func seconds(s string) time.Duration {
	d, _ := time.ParseDuration(s + "s") // A missing or odd value is no wait.
	return max(d, 0)
}
