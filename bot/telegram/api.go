package telegram

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	tgbotapi "github.com/go-telegram-bot-api/telegram-bot-api/v5"

	"zoe/bot/internal/wire"
	"zoe/chat"
)

// callTimeout is above pollSeconds, and leaves time for an upload.
const callTimeout = 75 * time.Second

const tokenFix = "send /token to @BotFather and set TELEGRAM_BOT_TOKEN to the token that it gives"

// apiError is an answer other than success.
type apiError struct {
	Code        int
	Description string
	// MovedTo is the new id of a group that has become a supergroup.
	MovedTo int64
}

func (e *apiError) Error() string {
	return fmt.Sprintf("Telegram answered %d: %s", e.Code, e.Description)
}

// Is leaves out a bad token, so that messages wait for a mended one instead of being dropped.
func (e *apiError) Is(target error) bool {
	return target == chat.ErrRefused &&
		(e.Code == http.StatusBadRequest || e.Code == http.StatusForbidden || e.Code == http.StatusRequestEntityTooLarge)
}

// badToken includes 404, which is Telegram's answer to a token of the wrong shape.
func badToken(err error) bool {
	answer, ok := errors.AsType[*apiError](err)
	return ok && (answer.Code == http.StatusUnauthorized || answer.Code == http.StatusNotFound)
}

// says matches Telegram's description, the only thing that tells its 400s apart.
func says(err error, phrases ...string) bool {
	answer, ok := errors.AsType[*apiError](err)
	if !ok {
		return false
	}
	for _, phrase := range phrases {
		if strings.Contains(strings.ToLower(answer.Description), phrase) {
			return true
		}
	}
	return false
}

// exchange is the library's HTTP client for one call. It adds the context that the library lacks,
// and keeps the status, which the library drops.
type exchange struct {
	ctx        context.Context
	status     int
	retryAfter string
}

func (x *exchange) Do(req *http.Request) (*http.Response, error) {
	resp, err := wire.Client().Do(req.WithContext(x.ctx))
	if err == nil {
		x.status, x.retryAfter = resp.StatusCode, resp.Header.Get("Retry-After")
	}
	return resp, err
}

// call makes one request and decodes its result, unless result is nil. No error holds the token.
func (a *Adapter) call(ctx context.Context, method string, params tgbotapi.Params, result any, files ...tgbotapi.RequestFile) error {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	x := &exchange{ctx: ctx}
	api := tgbotapi.BotAPI{Token: a.token, Client: x} // The constructors call getMe.
	api.SetAPIEndpoint(strings.ReplaceAll(a.base, "%", "%%") + "/bot%s/%s")

	var resp *tgbotapi.APIResponse
	var err error
	if len(files) > 0 {
		resp, err = api.UploadFiles(method, params, files)
	} else {
		resp, err = api.MakeRequest(method, params)
	}
	if err != nil {
		return a.translate(x, resp, err)
	}
	if result == nil {
		return nil
	}
	if err := json.Unmarshal(resp.Result, result); err != nil {
		return fmt.Errorf("decoding Telegram's answer: %w", err)
	}
	return nil
}

func (a *Adapter) translate(x *exchange, resp *tgbotapi.APIResponse, err error) error {
	refusal, ok := errors.AsType[*tgbotapi.Error](err)
	switch {
	case x.status == http.StatusTooManyRequests || ok && refusal.RetryAfter > 0:
		seconds, _ := strconv.Atoi(x.retryAfter) // A proxy's 429 has only this, if that.
		if ok {
			seconds = cmp.Or(refusal.RetryAfter, seconds)
		}
		return &chat.RateLimitError{Wait: time.Duration(max(seconds, 1)) * time.Second}
	case ok:
		description := refusal.Message
		if a.token != "" { // A gateway in between may quote the path.
			description = strings.ReplaceAll(description, a.token, "<token>")
		}
		// The library leaves refusal.Code zero for an upload.
		return &apiError{resp.ErrorCode, description, refusal.MigrateToChatID}
	case x.status >= http.StatusBadRequest:
		// A page that is not Telegram's own says nothing about the token or the message.
		return fmt.Errorf("HTTP %d %s", x.status, http.StatusText(x.status))
	}
	return wire.WithoutURL(err)
}
