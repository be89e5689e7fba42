package main

import (
	"zoe/bot"
	"zoe/bot/discord"
	"zoe/bot/slack"
	"zoe/bot/telegram"
	"zoe/bot/webhook"
	"zoe/chat"
)

// chatAdapters returns an adapter for each platform that has a token.
func (a *app) chatAdapters() []chat.Adapter {
	var adapters []chat.Adapter
	if a.cfg.Slack.BotToken != "" {
		adapters = append(adapters, slack.New(a.cfg.Slack, a.log))
	}
	if a.cfg.Discord.BotToken != "" {
		adapters = append(adapters, discord.New(a.cfg.Discord, a.log))
	}
	if a.cfg.Telegram.BotToken != "" {
		adapters = append(adapters, telegram.New(a.cfg.Telegram, a.log))
	}
	return adapters
}

// newBot returns the bot for some platforms, which copies their notices to the webhooks. Given no
// adapter, it does that for the builds that were started from a shell.
func (a *app) newBot(adapters ...chat.Adapter) *bot.Bot {
	return bot.New(bot.Options{
		Config: a.cfg, Store: a.store, Redactor: a.redactor, Log: a.log,
		Adapters: append([]chat.Adapter{webhook.New(a.cfg)}, adapters...), ShellNotices: len(adapters) == 0,
	})
}
