// Package resident keeps an idle service small.
package resident

import (
	"context"
	"runtime/debug"
	"time"
)

const (
	afterStart = 3 * time.Second
	interval   = 5 * time.Minute
)

// Trim gives back, after start-up and then now and again, the memory that is not in use: the free
// heap, and the pages of the program that were mapped for work that is over. It runs until ctx ends.
func Trim(ctx context.Context) error {
	for wait := afterStart; ; wait = interval {
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(wait):
			debug.FreeOSMemory()
			unmapProgram()
		}
	}
}
