package conversation

import (
	"slices"
	"strings"

	"zoe/internal/prose"
)

// narrow turns the full-width forms of a CJK keyboard into the characters that they stand for.
func narrow(text string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r >= '！' && r <= '～':
			return r - '！' + '!'
		case r == '。':
			return '.'
		case r == '、':
			return ','
		}
		return r
	}, text)
}

func isColon(r rune) bool { return r == ':' || r == '：' }

// unquote takes off the marks around a whole text, which a copy of one of Zoe's hints brings along.
func unquote(text string) string {
	for _, pair := range [][2]string{{"**", "**"}, {"*", "*"}, {"`", "`"}, {`"`, `"`}, {"'", "'"}, {"“", "”"}, {"「", "」"}, {"(", ")"}, {"[", "]"}} {
		inner, opens := strings.CutPrefix(text, pair[0])
		if inner, closes := strings.CutSuffix(inner, pair[1]); opens && closes && !strings.Contains(inner, pair[1]) {
			text = strings.TrimSpace(inner)
		}
	}
	return text
}

// bare is a word without its quotes or the end of its sentence. A question mark or an ellipsis
// stays, since "approve?" and "approve..." are not decisions.
func bare(word string) string {
	trim := func(word string) string {
		if strings.HasSuffix(word, "..") {
			return word
		}
		return strings.TrimRight(word, ".,;! 。，；！")
	}
	return trim(unquote(trim(word)))
}

// keyword is the form in which typed text is compared with one of Zoe's words.
func keyword(text string) string {
	return strings.TrimPrefix(bare(strings.ToLower(prose.Line(narrow(text)))), "/")
}

// isCourtesy reports whether text only greets, thanks or agrees, and so asks for nothing to be built.
func isCourtesy(text string) bool {
	return slices.Contains([]string{
		"hi", "hello", "hey", "what can you do", "thanks", "thank you", "thx",
		"ok", "okay", "yes", "no", "great", "nice", "👍", ":+1:", "你好", "谢谢", "好", "好的",
	}, strings.TrimSuffix(keyword(text), "?"))
}
