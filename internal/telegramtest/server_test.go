package telegramtest_test

import (
	"net/http"
	"net/url"
	"strings"
	"testing"

	"zoe/internal/telegramtest"
)

func send(t *testing.T, s *telegramtest.Server, field, value string) int {
	t.Helper()
	form := url.Values{"chat_id": {s.Channel("dev").Channel}, "text": {"x"}, "parse_mode": {"HTML"}}
	form.Set(field, value)
	resp, err := http.PostForm(s.Config().APIURL+"/bot"+telegramtest.Token+"/sendMessage", form)
	if err != nil {
		t.Fatal(err)
	}
	resp.Body.Close()
	return resp.StatusCode
}

func TestLimitsAreEnforced(t *testing.T) {
	s := telegramtest.New(t)
	for name, c := range map[string][2]string{
		"empty":         {"text", "<b></b>"},
		"long text":     {"text", "x" + strings.Repeat("😀", 2048)},
		"stray end tag": {"text", "x</b>"},
		"open tag":      {"text", "<b>x"},
		"unknown tag":   {"text", "<p>x</p>"},
		"null keyboard": {"reply_markup", `{"inline_keyboard":null}`},
		"long data":     {"reply_markup", `{"inline_keyboard":[[{"text":"x","callback_data":"` + strings.Repeat("d", 65) + `"}]]}`},
	} {
		if status, violations := send(t, s, c[0], c[1]), s.TakeViolations(); status != http.StatusBadRequest || len(violations) != 1 {
			t.Errorf("%s: HTTP %d with the violations %q", name, status, violations)
		}
	}
}

func TestUsernamesPingOutsideCode(t *testing.T) {
	s := telegramtest.New(t)
	send(t, s, "text", "@alice <code>@bobby</code>")
	if got := s.Posted(); len(got) != 1 || strings.Join(got[0].Pinged, ",") != "alice" {
		t.Errorf("got %+v", got)
	}
}
