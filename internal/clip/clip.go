// Package clip shortens text without splitting a character.
package clip

import "unicode/utf8"

// Head returns text if it fits in limit bytes, and otherwise as much of its start as fits with an ellipsis.
func Head(text string, limit int) string {
	const ellipsis = "…"
	if len(text) <= limit {
		return text
	}
	end := max(limit-len(ellipsis), 0)
	for end > 0 && !utf8.RuneStart(text[end]) {
		end--
	}
	return text[:end] + ellipsis
}
