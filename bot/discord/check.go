package discord

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"strconv"

	"github.com/bwmarrin/discordgo"

	"zoe/chat"
)

const permissions = discordgo.PermissionViewChannel | discordgo.PermissionSendMessages | discordgo.PermissionEmbedLinks |
	discordgo.PermissionAttachFiles | discordgo.PermissionReadMessageHistory |
	discordgo.PermissionCreatePublicThreads | discordgo.PermissionSendMessagesInThreads

// contentFlags are the application flags for the Message Content intent: for a verified bot, and
// for one in fewer than 100 servers.
const contentFlags = 1<<18 | 1<<19

type application struct {
	ID              string `json:"id"`
	Flags           int64  `json:"flags"`
	InteractionsURL string `json:"interactions_endpoint_url"`
	Servers         *int   `json:"approximate_guild_count"`
}

func (app application) inviteURL() string {
	query := url.Values{"client_id": {app.ID}, "scope": {"bot"}, "permissions": {strconv.FormatInt(permissions, 10)}}
	return "https://discord.com/oauth2/authorize?" + query.Encode()
}

func (a *Adapter) application(ctx context.Context) (application, error) {
	var app application
	if err := a.get(ctx, "applications/@me", &app); err != nil {
		return app, fmt.Errorf("reading the Discord application: %w", err)
	}
	return app, nil
}

// InviteURL returns the link that adds the bot to a server with the permissions that Zoe needs.
func (a *Adapter) InviteURL(ctx context.Context) (string, error) {
	app, err := a.application(ctx)
	if err != nil {
		return "", err
	}
	return app.inviteURL(), nil
}

// Check examines the token and the application's settings. It uses up no login.
func (a *Adapter) Check(ctx context.Context) []chat.Finding {
	const reach = "check the network and DISCORD_API_URL, then try again"
	var me user
	if err := a.get(ctx, "users/@me", &me); hasStatus(err, http.StatusUnauthorized) {
		return []chat.Finding{{Subject: "Discord token", Detail: "refused by Discord", Fix: tokenFix}}
	} else if err != nil {
		return []chat.Finding{{Subject: "Discord token", Detail: "not checked: " + err.Error(), Fix: reach}}
	}
	findings := []chat.Finding{{Subject: "Discord token", Detail: "signed in as " + me.Username}}
	app, err := a.application(ctx)
	if err != nil {
		return append(findings, chat.Finding{Subject: "Discord intents", Detail: "not checked: " + err.Error(), Fix: reach})
	}
	intents := chat.Finding{Subject: "Discord intents", Detail: "Message Content is on"}
	if app.Flags&contentFlags == 0 {
		intents.Detail, intents.Fix = "Message Content is off, so Discord refuses the login", intentFix
	}
	findings = append(findings, intents)
	if app.InteractionsURL != "" {
		findings = append(findings, chat.Finding{
			Subject: "Discord buttons", Detail: "clicks go to a web address instead of to Zoe",
			Fix: "open General Information at https://discord.com/developers/applications and clear Interactions Endpoint URL",
		})
	}
	// The count lags behind an invitation, so none is no fault.
	if app.Servers != nil && *app.Servers == 0 {
		findings = append(findings, chat.Finding{
			Subject: "Discord servers", Detail: "the bot is in no server yet", Fix: "invite it: " + app.inviteURL(), Advice: true,
		})
	}
	return findings
}
