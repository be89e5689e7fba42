package slacktest

import (
	"cmp"
	"regexp"
	"strings"

	"zoe/internal/chattest"
)

var (
	control  = regexp.MustCompile(`<([^<>|]+)(?:\|([^<>]*))?>`)
	bareName = regexp.MustCompile(`@(everyone|channel|here)\b`)
	code     = regexp.MustCompile("(?s)```\n?(.*?)\n?```|`([^`\n]+)`")
	styled   = regexp.MustCompile(`(^|[\s\pP])(?:\*(\S|\S.*?\S)\*|_(\S|\S.*?\S)_|~(\S|\S.*?\S)~)($|[\s\pP])`)
	unescape = strings.NewReplacer("&lt;", "<", "&gt;", ">", "&amp;", "&", "\u200b", "")
)

// read returns the text that a person sees, and who is pinged. Control sequences work even in code.
func read(t textObject) (shown string, pinged []string) {
	if t.Type != "mrkdwn" {
		return t.Text, nil
	}
	if !t.Verbatim && bareName.MatchString(t.Text) {
		pinged = append(pinged, chattest.Everyone)
	}
	text := control.ReplaceAllStringFunc(t.Text, func(sequence string) string {
		parts := control.FindStringSubmatch(sequence)
		switch target := parts[1]; target[0] {
		case '@':
			pinged = append(pinged, target[1:])
			return "@" + nameOf(target[1:])
		case '!':
			pinged = append(pinged, chattest.Everyone)
			return "@" + target[1:]
		default:
			return cmp.Or(parts[2], target)
		}
	})
	var out strings.Builder
	done := 0
	for _, at := range code.FindAllStringSubmatchIndex(text, -1) {
		out.WriteString(unstyle(text[done:at[0]]))
		out.Write(code.ExpandString(nil, "$1$2", text, at))
		done = at[1]
	}
	return unescape.Replace(out.String() + unstyle(text[done:])), pinged
}

func unstyle(text string) string {
	for strings.ContainsAny(text, "*_~") && styled.MatchString(text) {
		text = styled.ReplaceAllString(text, "$1$2$3$4$5")
	}
	return text
}
