package markup_test

import (
	"encoding/xml"
	"flag"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"pgregory.net/rapid"

	"zoe/bot/markup"
)

var dialects = []markup.Dialect{markup.Plain, markup.Slack, markup.Discord, markup.Telegram}

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1") // A flag on the command line still wins.
	os.Exit(m.Run())
}

func TestSplitLeavesAShortTextAlone(t *testing.T) {
	t.Parallel()
	if got := markup.Split("- *a*", markup.Slack, 10); !slices.Equal(got, []string{"- *a*"}) {
		t.Errorf("got %q", got)
	}
}

func TestSplitFencesEachPieceOfACodeBlock(t *testing.T) {
	t.Parallel()
	var want, got []string
	for i := range 300 {
		want = append(want, fmt.Sprintf("  x[%d] = *p * `q`", i))
	}
	for _, piece := range markup.Split("~~~go\n"+strings.Join(want, "\n")+"\n~~~", markup.Discord, 500) {
		lines := strings.Split(markup.Render(piece, markup.Discord), "\n")
		if lines[0] != "```go" || lines[len(lines)-1] != "```" {
			t.Fatalf("not fenced: %q", piece)
		}
		got = append(got, lines[1:len(lines)-1]...)
	}
	if !slices.Equal(got, want) {
		t.Errorf("the code changed:\n%s", strings.Join(got, "\n"))
	}
}

func TestSplitKeepsCharactersWhole(t *testing.T) {
	t.Parallel()
	const family = "👨‍👩‍👧"
	pieces := markup.Split(strings.Repeat(family+"计划", 4200), markup.Discord, 2000)
	families := 0
	for _, piece := range pieces {
		families += strings.Count(markup.Render(piece, markup.Discord), family)
	}
	if families != 4200 || len(pieces) > 22 {
		t.Errorf("%d whole emoji in %d pieces, want 4200 in at most 22", families, len(pieces))
	}
}

var slackLink = regexp.MustCompile(`<https?://[^<>]*>`)

// checkPieces holds for any input at all.
func checkPieces(t rapid.TB, markdown string, d markup.Dialect, limit int) (pieces []string) {
	pieces = markup.Split(markdown, d, limit)
	if len(pieces) == 0 {
		t.Fatalf("no pieces")
	}
	for _, piece := range pieces {
		out := markup.Render(piece, d)
		if markup.Units(out) > limit || !utf8.ValidString(out) || out != markup.Clean(out) {
			t.Fatalf("over %d units, or unclean: %q", limit, out)
		}
		if d == markup.Slack && strings.ContainsAny(slackLink.ReplaceAllString(out, ""), "<>") {
			t.Fatalf("a Slack control sequence: %q", out)
		}
		if d == markup.Telegram && !strings.ContainsAny(out, "\ufffe\uffff") {
			if err := xml.Unmarshal([]byte("<p>"+out+"</p>"), new(struct{})); err != nil {
				t.Fatalf("%v: %q", err, out)
			}
		}
	}
	return pieces
}

func TestSplitFitsAndLosesNothing(t *testing.T) {
	t.Parallel()
	parts := rapid.SampledFrom([]string{
		"word", "计划", "👨‍👩‍👧", " ", " ", "\n", "\n\n", "**", "*", "_", "`", "~~", "\n```\n", "\n- ", "\n  - ", "\n1. ", "\n> ",
		"\n# ", "\n    ", "|", "\n|-|-|\n", "<!channel>", "<@U1>", "</b>", "@everyone", "&", "\\", "[a](https://x.test)",
	})
	letters := func(markdown string) string {
		shown := strings.ReplaceAll(markup.Render(markdown, markup.Plain), "https://x.test", "")
		return strings.Join(strings.FieldsFunc(shown, func(r rune) bool { return !unicode.IsLetter(r) }), "")
	}
	rapid.Check(t, func(t *rapid.T) {
		markdown := strings.Join(rapid.SliceOfN(parts, 50, 300).Draw(t, "parts"), "")
		d := rapid.SampledFrom(dialects[1:]).Draw(t, "dialect")
		var got strings.Builder
		for _, piece := range checkPieces(t, markdown, d, rapid.IntRange(200, 400).Draw(t, "limit")) {
			got.WriteString(letters(piece))
		}
		if want := letters(markdown); got.String() != want {
			t.Fatalf("got  %s\nwant %s", got.String(), want)
		}
	})
}

func FuzzSplit(f *testing.F) {
	f.Add("# a\n- **b** `c`\n  > [d](https://x.test) <!channel>\n\n|a|b|\n|-|-|\n```go\n"+strings.Repeat("计划 ", 60), uint8(3))
	f.Fuzz(func(t *testing.T, markdown string, n uint8) {
		checkPieces(t, markdown, dialects[n%4], 100+int(n))
	})
}

// BenchmarkSplit takes 100 KB of prose, and of each pattern that is slow in plain goldmark.
func BenchmarkSplit(b *testing.B) {
	for _, unit := range []string{"word 计划 👨‍👩‍👧 ", "- **a** `b`\n", "[a](", "*a_ ", "~a", "> ", "1. "} {
		markdown := strings.Repeat(unit, 100_000/len(unit))
		b.Run(unit, func(b *testing.B) {
			for b.Loop() {
				markup.Split(markdown, markup.Discord, 2000)
			}
		})
	}
}
