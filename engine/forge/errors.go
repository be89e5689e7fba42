package forge

import (
	"errors"
	"fmt"
	"net/http"
)

// explain words a failed call for a person. status is 0 if there was no answer.
func explain(doing string, status int, tokenName string, err error) error {
	if limit, ok := errors.AsType[*LimitError](err); ok {
		return fmt.Errorf("%s: %w", doing, limit)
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

// mergeRefusal says why a pull request, as just read, must not be sent for merging.
func mergeRefusal(p Pull, head string) error {
	switch {
	case p.Head != head:
		return ErrHeadMoved
	case p.Closed:
		return errors.New("the pull request is closed")
	}
	switch p.Standing {
	case Mergeable:
		return nil
	case Conflicting:
		return fmt.Errorf("the pull request conflicts with %s; Zoe will merge that in and say when it is ready", p.Base)
	case Behind:
		return fmt.Errorf("branch protection wants the latest %s first; Zoe will merge that in and say when it is ready", p.Base)
	case Protected:
		return fmt.Errorf("branch protection on %s is not satisfied, and Zoe never bypasses it; get the approvals or checks that %s asks for, then merge again", p.Base, p.URL)
	case Draft:
		return errors.New("the pull request is a draft; mark it ready for review, then merge again")
	default:
		return errors.New("the forge has found a conflict, or is still looking for one; try again in a moment")
	}
}
