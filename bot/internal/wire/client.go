package wire

import (
	"net/http"
	"sync"
	"time"
)

// Client returns the HTTP client for calls to a platform. Each call sets its own deadline.
var Client = sync.OnceValue(func() *http.Client {
	t := http.DefaultTransport.(*http.Transport).Clone()
	// All calls share one HTTP/2 connection. Without pings, one that died silently is used until
	// TCP gives up, a quarter of an hour later.
	t.HTTP2 = &http.HTTP2Config{SendPingTimeout: 30 * time.Second}
	t.MaxIdleConnsPerHost = 16
	return &http.Client{Transport: t}
})
