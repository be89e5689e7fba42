-- name: InsertRequest :exec
INSERT INTO requests (id, platform, added, data) VALUES ($1, $2, $3, $4);

-- name: PendingRequests :many
SELECT id FROM requests WHERE reply = '' ORDER BY added, id;

-- name: GetRequest :one
SELECT data FROM requests WHERE id = $1;

-- name: AnswerRequest :exec
UPDATE requests SET reply = $1 WHERE id = $2 AND reply = '';

-- name: ListReplies :many
SELECT data, reply FROM requests WHERE platform = $1 AND reply <> '' ORDER BY added, id;

-- name: DeleteRequest :exec
DELETE FROM requests WHERE id = $1;

-- name: InsertUpload :exec
INSERT INTO uploads (id, added, bytes) VALUES ($1, $2, $3) ON CONFLICT (id) DO NOTHING;

-- name: GetUpload :one
SELECT bytes FROM uploads WHERE id = $1;
