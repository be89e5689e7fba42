package slack

import (
	"context"
	_ "embed"
	"encoding/json"
	"net/url"
	"slices"
	"strings"

	"github.com/slack-go/slack"

	"zoe/chat"
	"zoe/internal/prose"
)

//go:embed manifest.json
var manifest string

// Without optionalScopes, Zoe shows ids for names, and catches up only on channels that it knows.
var optionalScopes = []string{"users:read", "channels:read", "groups:read", "im:read"}

// ManifestURL opens Slack's page for a new app with the manifest filled in.
func ManifestURL() string {
	return "https://api.slack.com/apps?new_app=1&manifest_json=" + url.PathEscape(prose.Line(manifest))
}

// Check tries both tokens, and compares the granted scopes with the manifest's.
func (a *Adapter) Check(ctx context.Context) []chat.Finding {
	var findings []chat.Finding
	self, err := a.api.AuthTestContext(ctx)
	switch {
	case err != nil:
		findings = append(findings, failed("Slack bot token", err, botTokenFix))
	case self.BotID == "" && !strings.HasPrefix(a.cfg.BotToken, "xoxb-"):
		findings = append(findings, chat.Finding{Subject: "Slack bot token", Detail: "it is not a bot's token", Fix: botTokenFix})
	default:
		findings = append(findings, chat.Finding{Subject: "Slack bot token", Detail: "@" + self.User + " in " + self.Team})
		if granted := self.Header.Get("X-OAuth-Scopes"); granted != "" {
			findings = append(findings, checkScopes(strings.Split(strings.ReplaceAll(granted, " ", ""), ",")))
		}
	}
	if _, _, err := a.api.StartSocketModeContext(ctx); err != nil {
		return append(findings, failed("Slack app token", err, appTokenFix))
	}
	return append(findings, chat.Finding{Subject: "Slack app token", Detail: "Socket Mode is available"})
}

func failed(subject string, err error, fix string) chat.Finding {
	if code(err) == "" {
		fix = "check that this machine can reach Slack, and SLACK_API_URL if it is set"
	}
	return chat.Finding{Subject: subject, Detail: err.Error(), Fix: fix}
}

func checkScopes(granted []string) chat.Finding {
	var app slack.Manifest
	_ = json.Unmarshal([]byte(manifest), &app) // Embedded, and covered by a test.
	missing := slices.DeleteFunc(app.OAuthConfig.Scopes.Bot, func(s string) bool { return slices.Contains(granted, s) })
	if len(missing) == 0 {
		return chat.Finding{Subject: "Slack scopes", Detail: "all granted"}
	}
	return chat.Finding{
		Subject: "Slack scopes", Detail: "missing " + strings.Join(missing, ", "),
		Fix:    "add them under OAuth & Permissions, then reinstall the app",
		Advice: !slices.ContainsFunc(missing, func(s string) bool { return !slices.Contains(optionalScopes, s) }),
	}
}
