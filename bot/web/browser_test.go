//go:build real

package web_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/chromedp/chromedp"

	"zoe/internal/browsertest"
)

// The dashboard is served under a path prefix here, as a proxy might. `-artifacts` keeps the screenshots.
func TestRealEveryPageFitsEveryScreen(t *testing.T) {
	s := newSite(t, nil)
	s.addSample()
	server := httptest.NewServer(http.StripPrefix("/under", s))
	defer server.Close()
	root := server.URL + "/under"
	b := browsertest.New(t)

	inspect := func(name string) {
		t.Helper()
		for _, width := range []int64{360, 1200} {
			for scheme, background := range map[string]string{"light": "rgb(246, 246, 249)", "dark": "rgb(18, 18, 24)"} {
				b.Look(width, scheme)
				const state = `[document.documentElement.scrollWidth <= innerWidth, window.hacked, getComputedStyle(document.body).backgroundColor]`
				if got, want := b.Eval(state), "true,,"+background; got != want {
					t.Errorf("%s at %d px: fits, hacked and background are %q, want %q", name, width, got, want)
				}
				b.Screenshot(fmt.Sprintf("%s-%d-%s", name, width, scheme))
			}
		}
	}
	b.Do(chromedp.Navigate(root + pages["tasks"]))
	inspect("signin")
	b.Do(chromedp.SendKeys(chromedp.CSS("#token"), token))
	b.Click("button")
	b.WaitForText("Rate limiter for the API")

	for name, path := range pages {
		b.Do(chromedp.Navigate(root + path))
		inspect(name)
	}
}
