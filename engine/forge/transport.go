package forge

import (
	"bytes"
	"io"
	"maps"
	"net/http"
	"strconv"
	"sync"
	"time"

	"golang.org/x/time/rate"
)

// GitHub allows 900 points a minute, where a read costs 1 and a write 5, and 80 writes a minute.
// A full burst and a minute at the steady rate stay under both.
const (
	pointsPerSecond, pointsBurst = 13, 100
	writesPerSecond, writesBurst = 1, 15
	writePoints                  = 5

	maxAnswer = 16 << 20
)

// transport keeps a service's requests within its limits: it paces them, revalidates reads with
// ETags, which costs no quota, and sends nothing while the service has asked for quiet.
type transport struct {
	next           http.RoundTripper
	points, writes *rate.Limiter
	cache          cache
	writing        sync.Mutex

	mu    sync.Mutex
	until time.Time
}

func newTransport(next http.RoundTripper) *transport {
	return &transport{
		next:   next,
		points: rate.NewLimiter(pointsPerSecond, pointsBurst),
		writes: rate.NewLimiter(writesPerSecond, writesBurst),
	}
}

func (t *transport) RoundTrip(req *http.Request) (*http.Response, error) {
	t.mu.Lock()
	until := t.until
	t.mu.Unlock()
	if time.Now().Before(until) {
		return nil, &LimitError{Until: until}
	}
	if req.Method == http.MethodGet {
		return t.read(req)
	}
	t.writing.Lock()
	defer t.writing.Unlock()
	if err := t.writes.Wait(req.Context()); err != nil {
		return nil, err
	}
	resp, _, err := t.send(req, writePoints)
	return resp, err
}

func (t *transport) read(req *http.Request) (*http.Response, error) {
	key := req.URL.String()
	known, ok := t.cache.get(key)
	if ok {
		req = req.Clone(req.Context())
		req.Header.Set("If-None-Match", known.header.Get("ETag"))
	}
	resp, body, err := t.send(req, 1)
	switch {
	case err != nil:
		return nil, err
	case ok && resp.StatusCode == http.StatusNotModified:
		header := known.header.Clone()
		maps.Copy(header, resp.Header)
		resp.StatusCode, resp.Status, resp.Header = http.StatusOK, "200 OK", header
		resp.Body, resp.ContentLength = io.NopCloser(bytes.NewReader(known.body)), int64(len(known.body))
	case resp.StatusCode == http.StatusOK && resp.Header.Get("ETag") != "":
		t.cache.put(key, answer{header: resp.Header.Clone(), body: body})
	}
	return resp, nil
}

func (t *transport) send(req *http.Request, points int) (*http.Response, []byte, error) {
	if err := t.points.WaitN(req.Context(), points); err != nil {
		return nil, nil, err
	}
	resp, err := t.next.RoundTrip(req)
	if err != nil {
		return nil, nil, err
	}
	defer resp.Body.Close()
	// Only a log is ever this long, and its end is what matters.
	body, err := readTail(resp.Body, maxAnswer)
	if err != nil {
		return nil, nil, err
	}
	if until, limited := limitedUntil(resp, body); limited {
		t.mu.Lock()
		t.until = until
		t.mu.Unlock()
		return nil, nil, &LimitError{Until: until}
	}
	resp.Body = io.NopCloser(bytes.NewReader(body))
	return resp, body, nil
}

// limitedUntil tells a rate limit from an ordinary refusal, since both can be a 403.
func limitedUntil(resp *http.Response, body []byte) (time.Time, bool) {
	if resp.StatusCode != http.StatusForbidden && resp.StatusCode != http.StatusTooManyRequests {
		return time.Time{}, false
	}
	// The bounds guard against a server whose clock differs from ours.
	after := func(d time.Duration) time.Time { return time.Now().Add(min(max(d, time.Second), time.Hour)) }
	if seconds, err := strconv.Atoi(resp.Header.Get("Retry-After")); err == nil {
		return after(time.Duration(seconds) * time.Second), true
	}
	reset, err := strconv.ParseInt(resp.Header.Get("X-RateLimit-Reset"), 10, 64)
	if err == nil && resp.Header.Get("X-RateLimit-Remaining") == "0" {
		return after(time.Until(time.Unix(reset, 0))), true
	}
	return after(time.Minute), resp.StatusCode == http.StatusTooManyRequests || bytes.Contains(body, []byte("secondary rate limit"))
}

// readTail reads to the end and keeps the last limit bytes, in bounded memory.
func readTail(r io.Reader, limit int) ([]byte, error) {
	var kept bytes.Buffer
	for {
		n, err := kept.ReadFrom(io.LimitReader(r, int64(limit)))
		kept.Next(max(0, kept.Len()-limit))
		if err != nil || n < int64(limit) {
			return kept.Bytes(), err
		}
	}
}
