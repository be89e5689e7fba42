package forge

import (
	"errors"
	"fmt"
	"net/http"
)

type outage struct{ error }

func (o outage) Unwrap() error { return o.error }

// Unreachable reports whether a call failed without the forge saying how things stand.
func Unreachable(err error) bool {
	_, down := errors.AsType[outage](err)
	_, limited := errors.AsType[*LimitError](err)
	return down || limited
}

// explain words a failed call for a person. status is 0 if there was no answer.
func explain(doing string, status int, tokenName string, err error) error {
	if limit, ok := errors.AsType[*LimitError](err); ok {
		return fmt.Errorf("%s: %w", doing, limit)
	}
	if status == 0 || status >= http.StatusInternalServerError {
		err = outage{err}
	}
	switch status {
	case http.StatusUnauthorized:
		return fmt.Errorf("%s: %w; the token is wrong or has expired, so set a new %s", doing, err, tokenName)
	case http.StatusForbidden:
		return fmt.Errorf("%s: %w; `zoe doctor` shows what %s may do", doing, err, tokenName)
	case http.StatusNotFound:
		return fmt.Errorf("%s: %w; it does not exist, or %s may not see it", doing, err, tokenName)
	}
	return fmt.Errorf("%s: %w", doing, err)
}
