package prose

import "strings"

// Fence returns a row of at least n backticks, longer than any in text.
func Fence(text string, n int) string {
	run := 0
	for i := range len(text) {
		if run++; text[i] != '`' {
			run = 0
		}
		n = max(n, run+1)
	}
	return strings.Repeat("`", n)
}

// Code shows text on one line, as a Markdown code span that it cannot close.
func Code(text string) string {
	text = Line(text)
	fence := Fence(text, 1)
	if len(fence) > 1 {
		text = " " + text + " "
	}
	return fence + text + fence
}

// Block shows text as a Markdown code block that it cannot close.
func Block(text string) string {
	fence := Fence(text, 3)
	return fence + "\n" + strings.Trim(text, "\r\n") + "\n" + fence
}
