package slack

import (
	"strings"
	"testing"
)

func FuzzTyped(f *testing.F) {
	f.Add("<@UZOE> a <b|c> &amp;lt; <!here>")
	escape := strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;")
	f.Fuzz(func(t *testing.T, text string) {
		typed(text, "UZOE")
		if got, mentioned := typed(escape.Replace(text), "UZOE"); got != strings.TrimSpace(text) || mentioned {
			t.Errorf("typed %q, got %q, mentioned %v", text, got, mentioned)
		}
	})
}
