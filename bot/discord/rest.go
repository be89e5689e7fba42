package discord

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"time"

	"github.com/bwmarrin/discordgo"

	"zoe/bot/internal/wire"
	"zoe/chat"
	"zoe/internal/await"
)

// Discord's JSON error codes.
const (
	codeUnknownChannel  = 10003
	codeUnknownMessage  = 10008
	codeTooManyOldEdits = 30046
	codeDMsTooFast      = 40003
	codeNoAccess        = 50001
	codeNoPermission    = 50013
	codeThreadArchived  = 50083
	codeThreadExists    = 160004
	codeThreadLocked    = 160005
)

const tokenFix = "open the Bot page at https://discord.com/developers/applications, press Reset Token, and set DISCORD_BOT_TOKEN to the new token"

// apiError is an answer other than success.
type apiError struct {
	Status, Code int
	Message      string
}

func (e *apiError) Error() string {
	text := fmt.Sprintf("Discord answered HTTP %d", e.Status)
	if e.Message != "" {
		text += fmt.Sprintf(": %s (code %d)", e.Message, e.Code)
	}
	if e.Code == codeNoAccess || e.Code == codeNoPermission {
		text += "; let the bot's role view this channel, read its history, send messages and files, and create and write in threads"
	}
	return text
}

// Is wants one of Discord's own codes. A 401 has none and nor has a proxy's error page, so
// messages wait for a mended token or network instead of being dropped.
func (e *apiError) Is(target error) bool {
	return target == chat.ErrRefused && (e.Status/100 == 4 && e.Code != 0 || e.Status == http.StatusRequestEntityTooLarge)
}

func hasCode(err error, codes ...int) bool {
	answer, ok := errors.AsType[*apiError](err)
	return ok && slices.Contains(codes, answer.Code)
}

func hasStatus(err error, status int) bool {
	answer, ok := errors.AsType[*apiError](err)
	return ok && answer.Status == status
}

// resource builds a path below the API's root, in which each part stays one segment.
func resource(parts ...string) string {
	joined := url.PathEscape(parts[0])
	for _, part := range parts[1:] {
		joined += "/" + url.PathEscape(part)
	}
	return joined
}

// call makes one request, with body as JSON, and decodes the answer into result. Either may be nil.
func (a *Adapter) call(ctx context.Context, method, resource string, body, result any, files ...*discordgo.File) error {
	contentType, payload, err := encode(body, files)
	if err != nil {
		return err
	}
	// The library sleeps on a used bucket and ignores ctx meanwhile. Limits are the transport's job.
	bucket := discordgo.NewRatelimiter().LockBucket("")
	answer, err := a.rest.RequestWithLockedBucket(method, discordgo.EndpointAPI+resource, contentType, payload, bucket, 0, discordgo.WithContext(ctx))
	if err != nil {
		return translate(err)
	}
	if result == nil {
		return nil
	}
	if err := json.Unmarshal(answer, result); err != nil {
		return fmt.Errorf("decoding Discord's answer: %w", err)
	}
	return nil
}

func encode(body any, files []*discordgo.File) (contentType string, payload []byte, err error) {
	if len(files) > 0 {
		return discordgo.MultipartBodyWithJSON(body, files)
	}
	if body != nil {
		payload, err = json.Marshal(body)
	}
	return "application/json", payload, err
}

func translate(err error) error {
	rest, ok := errors.AsType[*discordgo.RESTError](err)
	if !ok {
		return wire.WithoutURL(err)
	}
	answer := &apiError{Status: rest.Response.StatusCode}
	if rest.Message != nil {
		answer.Code, answer.Message = rest.Message.Code, rest.Message.Message
	}
	if answer.Code == codeDMsTooFast {
		return &chat.RateLimitError{Wait: 10 * time.Second}
	}
	return answer
}

// get reads a resource. It sits out a short rate limit, so that a paged read need not start over.
func (a *Adapter) get(ctx context.Context, resource string, result any) error {
	for try := 1; ; try++ {
		err := a.call(ctx, http.MethodGet, resource, nil, result)
		limit, ok := errors.AsType[*chat.RateLimitError](err)
		if !ok || limit.Wait > 10*time.Second || try == 3 {
			return err
		}
		if err := await.Sleep(ctx, limit.Wait); err != nil {
			return err
		}
	}
}

// selfID returns the bot's own user id.
func (a *Adapter) selfID(ctx context.Context) (string, error) {
	if id := a.self.Load(); id != nil {
		return *id, nil
	}
	var me discordgo.User
	if err := a.get(ctx, "users/@me", &me); err != nil {
		return "", err
	}
	a.self.Store(&me.ID)
	return me.ID, nil
}
