package store

import (
	"context"

	"zoe/store/internal/db"
	"zoe/work"
)

// BuildsInState returns a page of the builds in one state, newest first.
func (r Reader) BuildsInState(ctx context.Context, state work.State, limit, offset int32) ([]work.Build, error) {
	return decodeAll[work.Build](r.q.BuildsInState(ctx, db.BuildsInStateParams{State: column(string(state)), Limit: limit, Offset: offset}))
}

// LatestEvents returns a page of a build's events, newest first.
func (r Reader) LatestEvents(ctx context.Context, build string, limit, offset int32) ([]work.Event, error) {
	return decodeAll[work.Event](r.q.LatestEvents(ctx, db.LatestEventsParams{Build: build, Limit: limit, Offset: offset}))
}

// LatestReviews returns a page of a build's Reviewed events, newest first.
func (r Reader) LatestReviews(ctx context.Context, build string, limit, offset int32) ([]work.Event, error) {
	return decodeAll[work.Event](r.q.LatestReviews(ctx, db.LatestReviewsParams{Build: build, Limit: limit, Offset: offset}))
}

// LatestAttempts returns a page of a build's runs, newest first.
func (r Reader) LatestAttempts(ctx context.Context, build string, limit, offset int32) ([]work.Attempt, error) {
	return decodeAll[work.Attempt](r.q.LatestAttempts(ctx, db.LatestAttemptsParams{Build: build, Limit: limit, Offset: offset}))
}
