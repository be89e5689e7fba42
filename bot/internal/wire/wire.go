// Package wire holds the plumbing that chat adapters share.
package wire

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"time"
	"unicode/utf16"

	"zoe/chat"
)

// Clip shortens s to at most limit UTF-16 units, ending it with an ellipsis if it was cut.
func Clip(s string, limit int) string {
	units, cut := 0, 0
	for i, r := range s {
		if units < limit {
			cut = i
		}
		if units += utf16.RuneLen(r); units > limit {
			return s[:cut] + "…"
		}
	}
	return s
}

// WithoutURL drops the address that net/http puts in its errors, since it may hold a token.
func WithoutURL(err error) error {
	if withURL, ok := errors.AsType[*url.Error](err); ok {
		return withURL.Err
	}
	return err
}

// ErrTooLarge refuses an attachment past chat.MaxFileSize.
var ErrTooLarge = fmt.Errorf("%w: the file is larger than %d MB", chat.ErrRefused, chat.MaxFileSize>>20)

// Fetch reads the file at address, up to chat.MaxFileSize. Its errors leave the address out.
func Fetch(ctx context.Context, address string) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, 2*time.Minute)
	defer cancel()
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, WithoutURL(err)
	}
	resp, err := Client().Do(req)
	if err != nil {
		return nil, WithoutURL(err)
	}
	defer resp.Body.Close()
	switch {
	case resp.StatusCode == http.StatusForbidden || resp.StatusCode == http.StatusNotFound:
		return nil, fmt.Errorf("%w: HTTP %s", chat.ErrRefused, resp.Status)
	case resp.StatusCode != http.StatusOK:
		return nil, fmt.Errorf("HTTP %s", resp.Status)
	case resp.ContentLength > chat.MaxFileSize:
		return nil, ErrTooLarge
	}
	data, err := io.ReadAll(io.LimitReader(resp.Body, chat.MaxFileSize+1))
	if err != nil {
		return nil, err
	}
	if len(data) > chat.MaxFileSize {
		return nil, ErrTooLarge
	}
	return data, nil
}
