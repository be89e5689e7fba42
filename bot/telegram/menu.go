package telegram

import (
	"context"
	"errors"

	"github.com/cenkalti/backoff/v5"
	tgbotapi "github.com/go-telegram-bot-api/telegram-bot-api/v5"

	"zoe/chat"
)

var menu = []tgbotapi.BotCommand{
	{Command: "spec", Description: "Describe a feature, and get questions, a plan and a PRD"},
	{Command: "do", Description: "Make one small change"},
	{Command: "build", Description: "Build a task file"},
	{Command: "status", Description: "Show what is running and what is waiting"},
	{Command: "start", Description: "Start a build that was approved for later"},
	{Command: "cancel", Description: "Cancel a request or a build"},
	{Command: "pause", Description: "Pause a build"},
	{Command: "resume", Description: "Resume a paused build"},
	{Command: "retry", Description: "Try a stopped task again"},
	{Command: "skip", Description: "Skip a task"},
	{Command: "done", Description: "Mark a task as done"},
	{Command: "steer", Description: "Give a running build new guidance"},
	{Command: "logs", Description: "Show a task's log"},
	{Command: "diff", Description: "Show what a build has changed"},
	{Command: "review", Description: "Review a pull request"},
	{Command: "user", Description: "Add, remove or list people, or change a role"},
	{Command: "help", Description: "Show what Zoe can do"},
}

func (a *Adapter) registerMenu(ctx context.Context) error {
	params := tgbotapi.Params{}
	if err := params.AddInterface("commands", menu); err != nil {
		return err
	}
	_, err := backoff.Retry(ctx, func() (struct{}, error) {
		err := a.call(ctx, "setMyCommands", params, nil)
		if limit, ok := errors.AsType[*chat.RateLimitError](err); ok {
			return struct{}{}, &backoff.RetryAfterError{Duration: limit.Wait}
		}
		return struct{}{}, err
	}, backoff.WithMaxTries(5))
	return err
}
