//go:build real

package main_test

import (
	"testing"

	"github.com/chromedp/chromedp"

	"zoe/internal/browsertest"
)

func TestRealDashboardFollowsABuildAndKeepsHTMLAsText(t *testing.T) {
	const markup = `<img src=x onerror="window.hacked=1"><script>window.hacked=1</script>`
	s := newShop(t, "echo 'first "+markup+"'; await more; echo 'second line'; await end; echo '"+markup+"' >page.html", "T1 Escape "+markup)
	b := browsertest.New(t)
	harmless := func() {
		t.Helper()
		if got := b.Eval(`[window.hacked, document.querySelectorAll("main img, main script").length]`); got != ",0" {
			t.Errorf("markup took effect on %s: %s", b.Eval("location"), got)
		}
	}
	b.Do(chromedp.Navigate(serveDashboard(s.Zoe)))
	b.WaitForText("No builds yet")
	if query := b.Eval("location.search"); query != "" {
		t.Errorf("the address still holds %s", query)
	}

	build := s.Start("build")
	s.WaitForRun("T1", 1)
	b.WaitForText("Shop")
	b.Click(".lead a")
	b.WaitForText("T1 Escape " + markup)
	harmless()
	b.Screenshot("running")
	b.Click(".lead a")
	task := b.Eval("location")
	b.Click(".runs summary a")
	b.WaitForText("first " + markup)
	s.Release("more")
	b.WaitForText("second line")
	harmless()

	s.Release("end")
	if result := build.Wait(); result.Code != 0 {
		t.Fatal(result.Output())
	}
	b.Do(chromedp.Navigate(task))
	b.WaitForText("+" + markup)
	harmless()
	b.Screenshot("landed")
}
