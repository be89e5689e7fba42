package wire

import (
	"errors"
	"time"

	"github.com/cenkalti/backoff/v5"

	"zoe/chat"
)

// WaitAfter is the pause before another try: what a rate limit asks for, or else the next backoff.
func WaitAfter(err error, pause backoff.BackOff) time.Duration {
	if limit, ok := errors.AsType[*chat.RateLimitError](err); ok {
		return limit.Wait
	}
	return pause.NextBackOff()
}
