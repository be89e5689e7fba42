package discordtest

import (
	"cmp"
	"regexp"
	"strings"

	"zoe/internal/chattest"
)

var (
	// token matches each piece of Discord's Markdown. Only one group of a match is filled.
	token = regexp.MustCompile("(?s)" + strings.Join([]string{
		`\\([^\pL\pN\s])`,
		"```(?:[\\w+#.-]*\n)?(.*?)\n?```",
		"`` ?(.+?) ?``",
		"`([^`]+)`",
		`<(https?://[^\s>]+)>`,
		`\[((?:\\.|[^\]\\])+)\]\(<[^\s>]+>\)`,
		`<@!?(\d+)>`,
		`\*+|~~|__|\|\||(?m:^> )`,
	}, "|"))
	// mention is looked for in code too, which is the strict reading.
	mention   = regexp.MustCompile(`@everyone|@here|<@&\d+>|<@!?(\d+)>`)
	invisible = strings.NewReplacer("\u200b", "", "\u2060", "")
)

// display returns content as a person sees it, and the ids that it mentions.
func (s *Server) display(content string) (text string, named []string) {
	for _, match := range mention.FindAllStringSubmatch(content, -1) {
		named = append(named, cmp.Or(match[1], chattest.Everyone))
	}
	text = token.ReplaceAllStringFunc(content, func(match string) string {
		groups := token.FindStringSubmatch(match)
		if label := groups[6]; label != "" {
			label, _ = s.display(label)
			return label
		}
		if id := groups[7]; id != "" {
			return "@" + cmp.Or(s.people[id].Name, "unknown-user")
		}
		return cmp.Or(groups[1:]...)
	})
	return invisible.Replace(text), named
}
