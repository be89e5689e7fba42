package slack

import (
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"

	"github.com/slack-go/slack"

	"zoe/chat"
)

const (
	botTokenFix = "set SLACK_BOT_TOKEN to the Bot User OAuth Token (xoxb-…) under OAuth & Permissions at https://api.slack.com/apps"
	appTokenFix = "set SLACK_APP_TOKEN to an App-Level Token (xapp-…) with the connections:write scope, made under Basic Information at https://api.slack.com/apps"
)

// code is Slack's name for an error, or empty when Slack gave no verdict.
func code(err error) string {
	refusal, _ := errors.AsType[slack.SlackErrorResponse](err)
	return refusal.Err
}

func badToken(err error) bool {
	switch code(err) {
	case "invalid_auth", "not_authed", "account_inactive", "token_revoked", "token_expired", "not_allowed_token_type":
		return true
	}
	return false
}

// explain names the activity, and sorts an error into the kinds that the outbox acts on.
func explain(doing string, err error) error {
	if limit, ok := errors.AsType[*slack.RateLimitedError](err); ok {
		return fmt.Errorf("%s: %w", doing, &chat.RateLimitError{Wait: limit.RetryAfter})
	}
	if badToken(err) {
		// Not final: the message can go out once the token is right.
		return fmt.Errorf("%s: %w; %s", doing, err, botTokenFix)
	}
	fix := ""
	switch code(err) {
	case "", "internal_error", "fatal_error", "service_unavailable", "request_timeout", "ratelimited", "rate_limited",
		"update_failed", "external_channel_migrating", "team_added_to_org", "org_login_required":
		return fmt.Errorf("%s: %w", doing, err)
	case "message_not_found", "edit_window_closed", "cant_update_message":
		return fmt.Errorf("%s: %w: %w", doing, err, chat.ErrGone)
	case "not_in_channel", "channel_not_found":
		fix = "; /invite the app to the channel"
	case "messages_tab_disabled":
		fix = "; switch on the Messages Tab under App Home"
	case "missing_scope":
		refusal, _ := errors.AsType[slack.SlackErrorResponse](err)
		fix = "; add the " + refusal.Needed + " scope and reinstall the app"
	}
	return fmt.Errorf("%s: %w%s: %w", doing, err, fix, chat.ErrRefused)
}

// passingDownload tells a network or server fault from the library's untyped refusals: a foreign
// host, or a redirect to the sign-in page.
func passingDownload(err error) bool {
	if status, ok := errors.AsType[slack.StatusCodeError](err); ok {
		return status.Code >= http.StatusInternalServerError || status.Code == http.StatusTooManyRequests
	}
	_, limited := errors.AsType[*slack.RateLimitedError](err)
	_, network := errors.AsType[net.Error](err)
	return limited || network || errors.Is(err, io.ErrUnexpectedEOF)
}
