package wire

import (
	"errors"
	"time"

	"github.com/cenkalti/backoff/v5"

	"zoe/chat"
)

// Backoff returns pauses that double from a tenth of a second up to about longest.
func Backoff(longest time.Duration) backoff.BackOff {
	return &backoff.ExponentialBackOff{InitialInterval: 100 * time.Millisecond, Multiplier: 2, RandomizationFactor: 0.2, MaxInterval: longest}
}

// WaitAfter is the pause before another try: what a rate limit asks for, or else the next backoff.
func WaitAfter(err error, pause backoff.BackOff) time.Duration {
	if limit, ok := errors.AsType[*chat.RateLimitError](err); ok {
		return limit.Wait
	}
	return pause.NextBackOff()
}
