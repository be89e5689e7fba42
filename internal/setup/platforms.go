package setup

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"zoe/bot/discord"
	"zoe/bot/slack"
	"zoe/chat"
	"zoe/internal/doctor"
)

// guide is how to get one platform's tokens.
type guide struct {
	platform chat.Platform
	name     string
	steps    []string
	// link, if set, goes on a line of its own after the steps.
	link   string
	tokens []token
	// reach says how to write to the bot.
	reach string
}

type token struct{ variable, question string }

func guides() []guide {
	return []guide{{
		platform: chat.Slack, name: "Slack",
		steps: []string{
			"Open the link below, which fills in Zoe's manifest. Choose your workspace, and create the app.",
			"Under Install App, install it and copy the Bot User OAuth Token.",
			"Under Basic Information, generate an App-Level Token with the scope connections:write.",
		},
		link:   slack.ManifestURL(),
		tokens: []token{{"SLACK_BOT_TOKEN", "Bot token, xoxb-…"}, {"SLACK_APP_TOKEN", "App-level token, xapp-…"}},
		reach:  "open Zoe under Apps in Slack",
	}, {
		platform: chat.Discord, name: "Discord",
		steps: []string{
			"At https://discord.com/developers/applications, choose New Application.",
			"On its Bot page, switch on Message Content Intent.",
			"Press Reset Token there, and copy the token.",
		},
		tokens: []token{{"DISCORD_BOT_TOKEN", "Bot token"}},
		reach:  "mention the bot in your Discord server, or message it",
	}, {
		platform: chat.Telegram, name: "Telegram",
		steps:  []string{"Open https://t.me/BotFather and send /newbot.", "Give the bot a name and a username, and copy the token."},
		tokens: []token{{"TELEGRAM_BOT_TOKEN", "Bot token"}},
		reach:  "open the bot's t.me link above, press Start",
	}}
}

func (f *form) platforms(ctx context.Context) error {
	for all := guides(); ; {
		f.heading("Chat")
		connected := doctor.Platforms(f.cfg)
		var choices []string
		for _, g := range all {
			if slices.Contains(connected, g.platform) {
				g.name += " (connected)"
			}
			choices = append(choices, g.name)
		}
		last, preset := "None: the terminal only", 0
		if len(connected) > 0 {
			last, preset = "Done", len(all)
		}
		chosen, err := f.ask.choose(ctx, "Connect which platform?", append(choices, last), preset)
		if err != nil || chosen == len(all) {
			return err
		}
		if err := f.connect(ctx, all[chosen]); err != nil {
			return err
		}
	}
}

func (f *form) connect(ctx context.Context, g guide) error {
	f.heading(g.name)
	for i, step := range g.steps {
		f.report.Hang(fmt.Sprintf("%d. ", i+1), step)
	}
	if g.link != "" {
		fmt.Fprintf(f.Out, "\n%s\n\n", g.link)
	}
	// Tokens that were given up on must not count as connected.
	before := *f.cfg
	before.Env = maps.Clone(before.Env)
	if works, err := f.takeTokens(ctx, g); !works || err != nil {
		*f.cfg = before
		return err
	}
	for _, t := range g.tokens {
		if err := f.save(t.variable, f.cfg.Env[t.variable]); err != nil {
			return err
		}
	}
	if g.platform == chat.Discord {
		link, err := discord.New(f.cfg.Discord, f.Doctor.Log).InviteURL(ctx)
		if err != nil {
			return err
		}
		fmt.Fprintf(f.Out, "\nInvite the bot to your server, with the permissions that it needs:\n%s\n\n", link)
	}
	return f.admit(ctx, g)
}

// takeTokens asks until the platform accepts the tokens, or the person gives up.
func (f *form) takeTokens(ctx context.Context, g guide) (works bool, err error) {
	const enter, check, skip = 0, 1, 2
	for next := enter; next != skip; {
		for i := 0; next == enter && i < len(g.tokens); i++ {
			if value, err := f.secret(ctx, g.tokens[i].variable, g.tokens[i].question); value == "" || err != nil {
				return false, err
			}
		}
		findings := f.Doctor.Platform(ctx, g.platform)
		f.report.Print(findings)
		if !doctor.Faulty(findings) {
			return true, nil
		}
		choices := []string{enter: "Enter the token again", check: "I have fixed it: check again", skip: "Skip " + g.name}
		if next, err = f.ask.choose(ctx, "What now?", choices, enter); err != nil {
			return false, err
		}
	}
	return false, nil
}
