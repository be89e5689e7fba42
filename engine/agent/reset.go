package agent

import (
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"
)

type resetWordings struct{ epoch, date, delay, amount, clock *regexp.Regexp }

var resetWording = sync.OnceValue(func() resetWordings {
	const amount = `(\d+(?:\.\d+)?) ?(ms|d|h|m|s)[a-z]*`
	return resetWordings{
		epoch:  regexp.MustCompile(`\|(\d{10})\b`),
		date:   regexp.MustCompile(`regain access on (\d{4}-\d\d-\d\d at \d\d:\d\d) UTC`),
		amount: regexp.MustCompile(amount),
		delay:  regexp.MustCompile(`(?:resets?|try again|retry) (?:in|after) ((?:` + amount + `[, ]*(?:and )?)+)`),
		clock: regexp.MustCompile(`(?i)(?:resets|reset at|try again at) (?:([a-z]{3})[a-z]* (\d{1,2})(?:st|nd|rd|th)?,? (?:(\d{4}),? )?(?:at )?)?` +
			`(\d{1,2})(?::(\d\d))? ?([ap]m)(?: \(([\w/+-]+)\))?`),
	}
})

// resetTime reads when a limit ends from a message printed at now, in now's zone unless the message
// names one. It returns the zero time if the message does not say.
func resetTime(message string, now time.Time) time.Time {
	w := resetWording()
	if match := w.epoch.FindStringSubmatch(message); match != nil {
		return time.Unix(int64(number(match[1])), 0)
	}
	if match := w.date.FindStringSubmatch(message); match != nil {
		at, _ := time.Parse("2006-01-02 at 15:04", match[1]) // An impossible date gives the zero time.
		return at
	}
	if match := w.delay.FindStringSubmatch(strings.ToLower(message)); match != nil {
		units := map[string]time.Duration{"d": 24 * time.Hour, "h": time.Hour, "m": time.Minute, "s": time.Second, "ms": time.Millisecond}
		for _, part := range w.amount.FindAllStringSubmatch(match[1], -1) {
			count, _ := strconv.ParseFloat(part[1], 64)
			now = now.Add(time.Duration(min(count, 1e5) * float64(units[part[2]])))
		}
		return now
	}
	match := w.clock.FindStringSubmatch(message)
	if match == nil {
		return time.Time{}
	}
	monthName, day, year, hour, minute, half, zone := match[1], match[2], match[3], match[4], match[5], match[6], match[7]
	if place, err := time.LoadLocation(zone); zone != "" && err == nil {
		now = now.In(place)
	}
	clock := number(hour) % 12
	if strings.EqualFold(half, "pm") {
		clock += 12
	}
	on := func(year int, month time.Month, day int) time.Time {
		return time.Date(year, month, day, clock, number(minute), 0, 0, now.Location())
	}
	// The CLIs drop the seconds, so the present minute is not yet tomorrow's.
	past := func(t time.Time) bool { return t.Before(now.Add(-time.Minute)) }
	month, err := time.Parse("Jan", monthName)
	switch {
	case err != nil && past(on(now.Date())):
		return on(now.AddDate(0, 0, 1).Date())
	case err != nil:
		return on(now.Date())
	case year != "":
		return on(number(year), month.Month(), number(day))
	case past(on(now.Year(), month.Month(), number(day))):
		return on(now.Year()+1, month.Month(), number(day))
	}
	return on(now.Year(), month.Month(), number(day))
}

// number is zero for an empty string.
func number(digits string) int {
	n, _ := strconv.Atoi(digits)
	return n
}
