-- name: Due :many
SELECT id FROM builds
WHERE (state IN ('queued', 'running', 'review', 'ready') OR id IN (SELECT build FROM commands)) AND worker IN ('', $1)
ORDER BY created, id;

-- name: Claim :one
UPDATE builds SET worker = $1, epoch = epoch + 1 WHERE id = $2 AND worker IN ('', $1) RETURNING epoch;

-- name: GetEpoch :one
SELECT epoch FROM builds WHERE id = $1;

-- name: Release :exec
UPDATE builds SET worker = '', epoch = epoch + 1 WHERE id = $1 AND epoch = $2;

-- name: ReleaseWorker :exec
UPDATE builds SET worker = '', epoch = epoch + 1 WHERE worker = $1;

-- name: Heartbeat :exec
INSERT INTO workers (id, seen) VALUES ($1, $2) ON CONFLICT (id) DO UPDATE SET seen = excluded.seen;

-- name: ListWorkers :many
SELECT id, seen FROM workers;

-- name: DeleteWorker :execrows
DELETE FROM workers WHERE id = $1 AND seen <= $2;
