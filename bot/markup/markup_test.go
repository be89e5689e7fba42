package markup_test

import (
	"strings"
	"testing"

	"zoe/bot/markup"
)

func TestRender(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ name, in, plain, slack, discord, telegram string }{
		{
			"styles", "# Plan\n**a** _b_ ~~c~~ `d`",
			"Plan\na b c `d`", "*Plan*\n*a* _b_ ~c~ `d`", "**Plan**\n**a** *b* ~~c~~ `d`",
			"<b>Plan</b>\n<b>a</b> <i>b</i> <s>c</s> <code>d</code>",
		},
		{
			"a style inside a word", "**计划**是",
			"计划是", "计划是", "**计划**是", "<b>计划</b>是",
		},
		{
			"links", "[PR](https://x.test/?a=1&b=2) or https://x.test/a_b.",
			"PR (https://x.test/?a=1&b=2) or https://x.test/a_b.",
			"<https://x.test/?a=1&amp;b=2|PR> or <https://x.test/a_b>.",
			"[PR](<https://x.test/?a=1&b=2>) or <https://x.test/a_b>.",
			`<a href="https://x.test/?a=1&amp;b=2">PR</a> or <a href="https://x.test/a_b">https://x.test/a_b</a>.`,
		},
		{
			"pings and HTML", "@everyone <!channel> <@U1> </b>",
			"@everyone <!channel> <@U1> </b>",
			"@\u200beveryone &lt;!channel&gt; &lt;@U1&gt; &lt;/b&gt;",
			"@\u200beveryone \\<!channel> \\<@\u200bU1> \\</b>",
			"<code>@everyone</code> &lt;!channel&gt; &lt;<code>@U1</code>&gt; &lt;/b&gt;",
		},
		{
			"pings in link form", "[a](!channel) [b](tg://user?id=1)",
			"a (!channel) b (tg://user?id=1)", "a (!channel) b (tg://user?id=1)",
			"a (!channel) b (tg://user?id=1)", "a (!channel) b (tg://user?id=1)",
		},
		{
			"code is verbatim", "```sh\ntest *a* <b && \\$c\n```",
			"    test *a* <b && \\$c", "```\ntest *a* &lt;b &amp;&amp; \\$c\n```", "```sh\ntest *a* <b && \\$c\n```",
			`<pre><code class="language-sh">test *a* &lt;b &amp;&amp; \$c</code></pre>`,
		},
		{
			"quotes", "> a\n> b",
			"> a\n> b", "&gt; a\n&gt; b", "> a\n> b", "<blockquote>a\nb</blockquote>",
		},
		{
			"escapes stay escaped", `\# \*a\* \&amp;`,
			"# *a* &amp;", "# *a* &amp;amp;", `\# \*a\* &amp;`, "# *a* &amp;amp;",
		},
	} {
		for d, want := range []string{c.plain, c.slack, c.discord, c.telegram} {
			if got := markup.Render(c.in, markup.Dialect(d)); got != want {
				t.Errorf("%s in dialect %d:\n got %q\nwant %q", c.name, d, got, want)
			}
		}
	}
}

func TestRenderLaysOutBlocks(t *testing.T) {
	t.Parallel()
	wide := strings.Repeat("w", 70)
	for in, want := range map[string]string{
		"- a\n  - b\n    c\n- d\n\n3. e\n4. f":        "• a\n   • b\n      c\n• d\n\n3. e\n4. f",
		"| id | n |\n|-|-|\n| 计划 | 2 |":               "    id    n\n    计划  2",
		"| id | n |\n|-|-|\n| T1 | " + wide + " |":    "id · n\nT1 · " + wide,
		"<script>\nalert(1)\n</script>\n\n[x]: y":     "<script>\nalert(1)\n</script>\n\n[x]: y",
		"\x1b[31mred\x1b[0m\x1b]0;title\a &#27;\r\b.": "red .",
		"a\u202eb\u009bc":                             "abc",
	} {
		if got := markup.Render(in, markup.Plain); got != want {
			t.Errorf("Render(%q):\n got %q\nwant %q", in, got, want)
		}
	}
}

func TestCodeCannotCloseItsFence(t *testing.T) {
	t.Parallel()
	for _, d := range []markup.Dialect{markup.Slack, markup.Discord} {
		if got := markup.Render("~~~\n`````\n@everyone\n~~~", d); strings.Count(got, "```") != 2 {
			t.Errorf("dialect %d: %q", d, got)
		}
	}
}
