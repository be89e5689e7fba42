package forge

import (
	"net/http"
	"net/http/httptest"
	"sync"
	"testing"
	"testing/synctest"
	"time"
)

// meter is a server that counts GitHub's points, second by second.
type meter struct {
	start          time.Time
	mu             sync.Mutex
	points, writes [300]int
}

func (m *meter) RoundTrip(req *http.Request) (*http.Response, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	second := int(time.Since(m.start).Seconds())
	if m.points[second]++; req.Method != http.MethodGet {
		m.points[second] += 4
		m.writes[second]++
	}
	return httptest.NewRecorder().Result(), nil
}

func TestNoMinutePassesGitHubsLimits(t *testing.T) {
	t.Parallel()
	for _, readers := range []int{0, 50} {
		synctest.Test(t, func(t *testing.T) {
			server := &meter{start: time.Now()}
			client := &http.Client{Transport: newTransport(server)}
			flood := func(method string) {
				for time.Since(server.start) < 3*time.Minute {
					req, _ := http.NewRequest(method, "http://127.0.0.1/", nil)
					resp, err := client.Do(req)
					if err != nil {
						t.Error(err)
						return
					}
					resp.Body.Close()
				}
			}
			var callers sync.WaitGroup
			for range readers {
				callers.Go(func() { flood(http.MethodGet) })
			}
			flood(http.MethodPost)
			callers.Wait()
			for first := range 120 {
				points, writes := 0, 0
				for second := first; second < first+60; second++ {
					points, writes = points+server.points[second], writes+server.writes[second]
				}
				if points > 900 || writes > 80 || writes == 0 {
					t.Fatalf("the minute from second %d had %d points and %d writes", first, points, writes)
				}
			}
		})
	}
}
