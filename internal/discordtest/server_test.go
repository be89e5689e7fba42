package discordtest_test

import (
	"net/http"
	"strings"
	"testing"

	"zoe/internal/chattest"
	"zoe/internal/discordtest"
)

func post(t *testing.T, s *discordtest.Server, body string) int {
	t.Helper()
	req, err := http.NewRequest(http.MethodPost, s.Config().APIURL+"/api/v9/channels/"+s.Channel("dev").Channel+"/messages", strings.NewReader(body))
	if err != nil {
		t.Fatal(err)
	}
	req.Header.Set("Authorization", "Bot "+discordtest.Token)
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		t.Fatal(err)
	}
	resp.Body.Close()
	return resp.StatusCode
}

func TestLimitsAreEnforced(t *testing.T) {
	s := discordtest.New(t)
	row := func(ids ...string) string {
		return `{"components":[{"type":1,"components":[{"label":"x","custom_id":"` + strings.Join(ids, `"},{"label":"x","custom_id":"`) + `"}]}]}`
	}
	for name, body := range map[string]string{
		"empty":        `{"content":" "}`,
		"long text":    `{"content":"x` + strings.Repeat("😀", 1000) + `"}`,
		"long nonce":   `{"content":"x","nonce":"` + strings.Repeat("n", 26) + `"}`,
		"long id":      row(strings.Repeat("i", 101)),
		"repeated id":  row("a", "a"),
		"six in a row": row("a", "b", "c", "d", "e", "f"),
	} {
		if status, violations := post(t, s, body), s.TakeViolations(); status != http.StatusBadRequest || len(violations) != 1 {
			t.Errorf("%s: HTTP %d with the violations %q", name, status, violations)
		}
	}
}

func TestMentionsPingUnlessTurnedOff(t *testing.T) {
	s := discordtest.New(t)
	post(t, s, `{"content":"@everyone"}`)
	post(t, s, `{"content":"@everyone","allowed_mentions":{"parse":[]}}`)
	if got := s.Posted(); len(got) != 2 || strings.Join(got[0].Pinged, ",") != chattest.Everyone || got[1].Pinged != nil {
		t.Errorf("got %+v", got)
	}
}
