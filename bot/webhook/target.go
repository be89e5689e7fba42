package webhook

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"zoe/bot/internal/wire"
	"zoe/bot/markup"
	"zoe/chat"
	"zoe/internal/config"
)

// target is one address that takes a POST. The address is a secret.
type target struct {
	name, setting, address string
	// query is added to whatever query the address has.
	query   url.Values
	dialect markup.Dialect
	limit   int
	pace    time.Duration
	body    func(text string) (contentType string, body []byte)
	// deleted stops further posts: Discord bans addresses that keep calling a deleted webhook.
	deleted atomic.Bool
}

func targets(cfg *config.Config) []*target {
	var all []*target
	if address := cfg.Slack.WebhookURL; address != "" {
		all = append(all, &target{
			name: "slack", setting: "SLACK_WEBHOOK_URL", address: address,
			dialect: markup.Slack, limit: 3000, pace: time.Second,
			body: func(text string) (string, []byte) {
				return asJSON(map[string]any{"text": text, "unfurl_links": false})
			},
		})
	}
	if address := cfg.Discord.WebhookURL; address != "" {
		all = append(all, &target{
			name: "discord", setting: "DISCORD_WEBHOOK_URL", address: address,
			// Without wait, Discord answers 204 even when it saved nothing.
			query:   url.Values{"wait": {"true"}},
			dialect: markup.Discord, limit: 2000, pace: time.Second,
			body: func(text string) (string, []byte) {
				return asJSON(map[string]any{"content": text, "allowed_mentions": map[string][]string{"parse": {}}})
			},
		})
	}
	if tg := cfg.Telegram; tg.ChatID != "" && tg.BotToken != "" {
		server := strings.TrimRight(cmp.Or(tg.APIURL, "https://api.telegram.org"), "/")
		all = append(all, &target{
			name: "telegram", setting: "TELEGRAM_CHAT_ID", address: server + "/bot" + tg.BotToken + "/sendMessage",
			dialect: markup.Telegram, limit: 4096, pace: 3 * time.Second,
			body: func(text string) (string, []byte) {
				form := url.Values{"chat_id": {tg.ChatID}, "text": {text}, "parse_mode": {"HTML"}}
				return "application/x-www-form-urlencoded", []byte(form.Encode())
			},
		})
	}
	return all
}

func asJSON(fields map[string]any) (string, []byte) {
	body, _ := json.Marshal(fields) // Strings and booleans always encode.
	return "application/json", body
}

func (t *target) post(ctx context.Context, client *http.Client, text string) error {
	if t.deleted.Load() {
		return fmt.Errorf("it no longer exists; set a new one and restart: %w", chat.ErrRefused)
	}
	contentType, body := t.body(text)
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, t.address, bytes.NewReader(body))
	if err != nil {
		return fmt.Errorf("it is not a valid address: %w", chat.ErrRefused)
	}
	req.Header.Set("Content-Type", contentType)
	query := req.URL.Query()
	for name, values := range t.query {
		query[name] = values
	}
	req.URL.RawQuery = query.Encode()
	resp, err := client.Do(req)
	if err != nil {
		return wire.WithoutURL(err)
	}
	defer resp.Body.Close()
	answer, _ := io.ReadAll(io.LimitReader(resp.Body, 300)) // The status decides; the body only explains.
	switch code := resp.StatusCode; {
	case code < 300:
		return nil
	case code == http.StatusTooManyRequests:
		return &chat.RateLimitError{Wait: retryAfter(resp.Header, answer)}
	case code < 500 && code != http.StatusRequestTimeout:
		t.deleted.Store(code == http.StatusNotFound)
		// A proxy's error page may quote the path.
		reason := strings.ReplaceAll(string(answer), cmp.Or(strings.Trim(req.URL.Path, "/"), t.address), "…")
		return fmt.Errorf("%s %q; check the setting: %w", resp.Status, reason, chat.ErrRefused)
	default:
		return errors.New(resp.Status)
	}
}

// retryAfter reads Slack's header, and Discord's and Telegram's bodies.
func retryAfter(header http.Header, body []byte) time.Duration {
	type wait struct {
		Seconds float64 `json:"retry_after"`
	}
	var answer struct {
		wait
		Parameters wait `json:"parameters"`
	}
	_ = json.Unmarshal(body, &answer)
	seconds, _ := strconv.ParseFloat(header.Get("Retry-After"), 64)
	return time.Duration(cmp.Or(answer.Seconds, answer.Parameters.Seconds, seconds, 1) * float64(time.Second))
}
