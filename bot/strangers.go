package bot

import (
	"maps"
	"time"

	"golang.org/x/time/rate"
)

// strangers bounds how often people without a role are answered, so that they cannot use Zoe to
// flood a channel or to use up its pace. Only transactions touch it, and they take turns.
type strangers struct {
	all  *rate.Limiter
	each map[string]*rate.Limiter
}

func (s *strangers) allow(person string) bool {
	const burst = 3
	if s.all == nil {
		s.all, s.each = rate.NewLimiter(rate.Every(10*time.Second), 10), map[string]*rate.Limiter{}
	}
	if s.all.Tokens() < 1 {
		return false
	}
	maps.DeleteFunc(s.each, func(_ string, l *rate.Limiter) bool { return l.Tokens() >= burst })
	if s.each[person] == nil {
		s.each[person] = rate.NewLimiter(rate.Every(10*time.Minute), burst)
	}
	return s.each[person].Allow() && s.all.Allow()
}
