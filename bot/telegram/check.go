package telegram

import (
	"context"

	tgbotapi "github.com/go-telegram-bot-api/telegram-bot-api/v5"

	"zoe/chat"
)

// Check examines the token and the bot's settings. It does not poll, so it can run beside Zoe.
func (a *Adapter) Check(ctx context.Context) []chat.Finding {
	const reach = "check the network and TELEGRAM_API_URL, then try again"
	var me tgbotapi.User
	if err := a.call(ctx, "getMe", nil, &me); badToken(err) {
		return []chat.Finding{{Subject: "Telegram token", Detail: "refused by Telegram", Fix: tokenFix}}
	} else if err != nil {
		return []chat.Finding{{Subject: "Telegram token", Detail: "not checked: " + err.Error(), Fix: reach}}
	}
	findings := []chat.Finding{
		{Subject: "Telegram token", Detail: "signed in as @" + me.UserName + " (https://t.me/" + me.UserName + ")"},
		privacy(me),
	}
	if !me.CanJoinGroups {
		findings = append(findings, chat.Finding{
			Subject: "Telegram groups", Detail: "the bot cannot be added to groups",
			Fix: "send /setjoingroups to @BotFather and choose Enable", Advice: true,
		})
	}
	var hook tgbotapi.WebhookInfo
	if err := a.call(ctx, "getWebhookInfo", nil, &hook); err != nil {
		findings = append(findings, chat.Finding{Subject: "Telegram webhook", Detail: "not checked: " + err.Error(), Fix: reach, Advice: true})
	} else if hook.IsSet() {
		findings = append(findings, chat.Finding{Subject: "Telegram webhook", Detail: "one is set, so Zoe gets no messages", Fix: webhookFix})
	}
	return findings
}

func privacy(me tgbotapi.User) chat.Finding {
	if me.CanReadAllGroupMessages {
		return chat.Finding{Subject: "Telegram privacy mode", Detail: "off, so mentions in groups reach Zoe"}
	}
	return chat.Finding{
		Subject: "Telegram privacy mode",
		Detail:  "on, so in groups Zoe gets commands such as /spec@" + me.UserName + " and replies to its messages, but no plain mentions",
		Fix:     "for mentions, make the bot an admin of the group, or send /setprivacy to @BotFather, choose Disable, and add the bot to the group again",
		Advice:  true,
	}
}
