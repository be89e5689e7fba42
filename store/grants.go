package store

import (
	"context"

	"zoe/store/internal/db"
)

// Grant gives a person a role in one repository or, with an empty Repo, in all.
type Grant = db.Grant

// AddGrant stores a grant, unless it is there already.
func (tx *Tx) AddGrant(ctx context.Context, g Grant) error {
	return tx.q.InsertGrant(ctx, db.InsertGrantParams(g))
}

// DeleteGrant takes a grant back.
func (tx *Tx) DeleteGrant(ctx context.Context, g Grant) error {
	return tx.q.DeleteGrant(ctx, db.DeleteGrantParams(g))
}

// Grants returns one person's grants.
func (r Reader) Grants(ctx context.Context, person string) ([]Grant, error) {
	return r.q.PersonGrants(ctx, column(person))
}

// AllGrants returns every grant, by person.
func (r Reader) AllGrants(ctx context.Context) ([]Grant, error) { return r.q.ListGrants(ctx) }
