package forge

import (
	"context"
	"errors"
	"fmt"
	"time"

	"zoe/internal/await"
)

// decided reads a pull request, giving the service a few seconds to work out whether it can merge.
func decided(ctx context.Context, f Forge, number int) (Pull, error) {
	for pause := 100 * time.Millisecond; ; pause *= 2 {
		p, err := f.Pull(ctx, number)
		if err != nil || p.Closed || p.Standing != Undecided || pause > 2*time.Second {
			return p, err
		}
		if err := await.Sleep(ctx, pause); err != nil {
			return p, err
		}
	}
}

// mergedAnyway reports whether a merge took effect although its answer was an error, or was lost.
func mergedAnyway(ctx context.Context, f Forge, number int, head string) bool {
	p, err := f.Pull(ctx, number)
	return err == nil && p.Merged && p.Head == head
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
