package store

import (
	"context"
	"time"

	"zoe/store/internal/db"
	"zoe/work"
)

// AddRequest stores slow work for the engine. The caller sets its ID.
func (tx *Tx) AddRequest(ctx context.Context, r work.Request) error {
	tx.Changed(Requests)
	return tx.q.InsertRequest(ctx, db.InsertRequestParams{
		ID: r.ID, Platform: r.Origin.Platform, Added: time.Now().UnixMicro(), Data: encode(r),
	})
}

// PendingRequests returns the ids of the unanswered requests, oldest first.
func (r Reader) PendingRequests(ctx context.Context) ([]string, error) {
	return r.q.PendingRequests(ctx)
}

// Request returns a request, or ErrNotFound once it has been withdrawn.
func (r Reader) Request(ctx context.Context, id string) (work.Request, error) {
	return decode[work.Request](r.q.GetRequest(ctx, id))
}

// AnswerRequest stores a reply, unless the request was answered or withdrawn meanwhile.
func (tx *Tx) AnswerRequest(ctx context.Context, id string, reply work.Reply) error {
	tx.Changed(Replies)
	return tx.q.AnswerRequest(ctx, db.AnswerRequestParams{Reply: encode(reply), ID: id})
}

// Answered is a request with its reply.
type Answered struct {
	Request work.Request
	Reply   work.Reply
}

// Replies returns a platform's answered requests, oldest first; "" stands for the shell.
func (r Reader) Replies(ctx context.Context, platform string) ([]Answered, error) {
	rows, err := r.q.ListReplies(ctx, platform)
	answered := make([]Answered, len(rows))
	for i := 0; i < len(rows) && err == nil; i++ {
		answered[i].Request, err = decode[work.Request](rows[i].Data, nil)
		answered[i].Reply, err = decode[work.Reply](rows[i].Reply, err)
	}
	return answered, err
}

// DeleteRequest drops a request whose reply has been taken, or withdraws a pending one.
func (tx *Tx) DeleteRequest(ctx context.Context, id string) error {
	tx.Changed(Requests)
	return tx.q.DeleteRequest(ctx, id)
}

// AddUpload stores an attachment's bytes under an id of the caller's choice.
func (tx *Tx) AddUpload(ctx context.Context, id string, data []byte) error {
	// A nil slice would be stored as NULL.
	return tx.q.InsertUpload(ctx, db.InsertUploadParams{ID: id, Added: time.Now().UnixMilli(), Bytes: append([]byte{}, data...)})
}

// Upload returns an attachment's bytes, or ErrNotFound.
func (r Reader) Upload(ctx context.Context, id string) ([]byte, error) { return r.q.GetUpload(ctx, id) }
