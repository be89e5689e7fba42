package doctor

import (
	"context"
	"slices"
	"strings"

	"zoe/bot/discord"
	"zoe/bot/slack"
	"zoe/bot/telegram"
	"zoe/chat"
	"zoe/internal/config"
	"zoe/store"
)

// Adapter is a chat adapter that can check its own set-up.
type Adapter interface {
	chat.Adapter
	Check(context.Context) []Finding
}

// Platforms lists the platforms that have a token.
func Platforms(cfg *config.Config) []chat.Platform {
	tokens := map[chat.Platform]string{
		chat.Slack: cfg.Slack.BotToken + cfg.Slack.AppToken, chat.Discord: cfg.Discord.BotToken, chat.Telegram: cfg.Telegram.BotToken,
	}
	return slices.DeleteFunc([]chat.Platform{chat.Slack, chat.Discord, chat.Telegram}, func(p chat.Platform) bool { return tokens[p] == "" })
}

// Adapter returns the adapter of Slack, Discord or Telegram, with the present settings.
func (d *Doctor) Adapter(p chat.Platform) Adapter {
	switch p {
	case chat.Slack:
		return slack.New(d.Config.Slack, d.Log)
	case chat.Discord:
		return discord.New(d.Config.Discord, d.Log)
	}
	return telegram.New(d.Config.Telegram, d.Log)
}

// Platform checks one platform's tokens and settings.
func (d *Doctor) Platform(ctx context.Context, p chat.Platform) []Finding {
	return together(ctx, d.Adapter(p).Check)
}

func (d *Doctor) chat(ctx context.Context) []Finding {
	var checks []check
	for _, p := range Platforms(d.Config) {
		checks = append(checks, d.Adapter(p).Check)
	}
	findings := together(ctx, checks...)
	if len(checks) == 0 {
		findings = advice("Chat", "no platform is connected; `zoe chat` works in the terminal", "run `zoe setup` to connect Slack, Discord or Telegram")
	}
	if t := d.Config.Telegram; t.ChatID != "" && t.BotToken == "" {
		findings = append(findings, fault("Telegram notices", "TELEGRAM_CHAT_ID is set, but there is no bot to post there", "set TELEGRAM_BOT_TOKEN")...)
	}
	return findings
}

// access finds the platforms on which Zoe would refuse everyone.
func (d *Doctor) access(grants []store.Grant) (findings []Finding) {
	people := slices.Clone(d.Config.Users)
	for _, g := range grants {
		people = append(people, g.Person)
	}
	for _, repo := range d.Config.Repos {
		for _, holders := range repo.Roles {
			people = append(people, holders...)
		}
	}
	for _, p := range Platforms(d.Config) {
		prefix := string(p) + ":"
		if !slices.ContainsFunc(people, func(key string) bool { return strings.HasPrefix(key, prefix) }) {
			findings = append(findings, fault("Users", "nobody on "+string(p)+" may use Zoe",
				"run `zoe setup`, or add "+prefix+"ID to ZOE_USERS; Zoe tells a refused person their id")...)
		}
	}
	return findings
}
