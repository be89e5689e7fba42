// Package clip shortens text without splitting a character.
package clip

import (
	"strings"
	"unicode/utf8"
)

const ellipsis = "…"

// Head returns text if it fits in limit bytes, and otherwise as much of its start as fits with an ellipsis.
func Head(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	end := max(limit-len(ellipsis), 0)
	for end > 0 && !utf8.RuneStart(text[end]) {
		end--
	}
	return text[:end] + ellipsis
}

// Runes returns text if it has at most limit characters, and otherwise its start with an ellipsis.
func Runes(text string, limit int) string {
	if runes := []rune(text); len(runes) > limit {
		return strings.TrimSpace(string(runes[:limit-1])) + ellipsis
	}
	return text
}
