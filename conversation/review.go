package conversation

import (
	"slices"
	"strings"

	"zoe/work"
)

// parseReview reads "[PR] TARGET [with AGENT] [focus]".
func parseReview(args string) call {
	c := call{Kind: work.Review}
	var focus []string
	words := strings.Fields(args)
	for i := 0; i < len(words); i++ {
		word, next := bare(words[i]), ""
		if i+1 < len(words) {
			next = bare(words[i+1])
		}
		switch {
		case word == "--agent" && next != "", strings.EqualFold(word, "with") && isAgent(next):
			c.Agent = strings.ToLower(next)
			i++
		case strings.HasPrefix(word, "--") && isAgent(word[2:]):
			c.Agent = strings.ToLower(word[2:])
		case c.Target == "" && focus == nil && strings.EqualFold(word, "pr") && isTarget(next):
		case c.Target == "" && focus == nil && strings.EqualFold(word, "build") && isName(next):
			c.Target = next
			i++
		case c.Target == "" && focus == nil && isTarget(word):
			c.Target = strings.TrimPrefix(word, "#")
		default:
			focus = append(focus, words[i])
		}
	}
	c.Text = strings.Join(focus, " ")
	return c
}

func isAgent(word string) bool {
	return slices.Contains(work.KnownAgents(), strings.ToLower(word))
}

func isTarget(word string) bool {
	number := strings.TrimPrefix(word, "#")
	return number != "" && strings.Trim(number, "0123456789") == "" ||
		strings.Contains(word, "://") || strings.Contains(strings.Trim(word, "."), "..") ||
		strings.HasPrefix(word, "HEAD") || isName(word) && strings.ContainsAny(word, "0123456789")
}

// isName reports whether a word has the shape of a build's id or of a commit.
func isName(word string) bool {
	return len(word) == 8 && strings.Trim(word, "abcdefghijklmnopqrstuvwxyz234567") == "" ||
		len(word) >= 7 && strings.Trim(word, "0123456789abcdef") == ""
}
