// Package prose words things alike wherever Zoe shows them: in chat, in a shell and on a forge.
package prose

import (
	"fmt"
	"strings"
	"time"
)

// Line folds every run of white space into one space.
func Line(text string) string { return strings.Join(strings.Fields(text), " ") }

// List joins items as in "a, b or c", where "or" is the conjunction.
func List(items []string, conjunction string) string {
	if last := len(items) - 1; last > 0 {
		return strings.Join(items[:last], ", ") + " " + conjunction + " " + items[last]
	}
	return strings.Join(items, "")
}

// Duration rounds down, to seconds below a minute and to minutes above.
func Duration(d time.Duration) string {
	hours, minutes := int(d.Hours()), int(d.Minutes())%60
	switch {
	case d < time.Minute:
		return fmt.Sprintf("%d s", int(d.Seconds()))
	case hours == 0:
		return fmt.Sprintf("%d min", minutes)
	case minutes == 0:
		return fmt.Sprintf("%d h", hours)
	}
	return fmt.Sprintf("%d h %d min", hours, minutes)
}

// Capital starts an ASCII word with a capital letter.
func Capital(word string) string {
	if word == "" {
		return ""
	}
	return strings.ToUpper(word[:1]) + word[1:]
}
