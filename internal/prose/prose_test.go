package prose_test

import (
	"testing"
	"time"

	"zoe/internal/prose"
)

func TestWording(t *testing.T) {
	for _, c := range []struct{ got, want string }{
		{prose.Line(" a\n\tb  c "), "a b c"},
		{prose.List(nil, "and"), ""},
		{prose.List([]string{"a"}, "and"), "a"},
		{prose.List([]string{"a", "b", "c"}, "or"), "a, b or c"},
		{prose.Duration(59900 * time.Millisecond), "59 s"},
		{prose.Duration(119 * time.Second), "1 min"},
		{prose.Duration(2 * time.Hour), "2 h"},
		{prose.Duration(125 * time.Minute), "2 h 5 min"},
		{prose.Capital("retry"), "Retry"},
		{prose.Code("npm\ntest"), "`npm test`"},
		{prose.Code("`a`` b"), "``` `a`` b ```"},
		{prose.Block("a\r\n"), "```\na\n```"},
		{prose.Block("````\n# a"), "`````\n````\n# a\n`````"},
	} {
		if c.got != c.want {
			t.Errorf("got %q, want %q", c.got, c.want)
		}
	}
}
