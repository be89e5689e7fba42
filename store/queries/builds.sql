-- name: InsertBuild :exec
INSERT INTO builds (id, state, title, repo, path, branch, platform, created, updated, data)
VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10);

-- name: PutSpec :exec
INSERT INTO specs (build, data) VALUES ($1, $2) ON CONFLICT (build) DO UPDATE SET data = excluded.data;

-- name: GetBuild :one
SELECT data FROM builds WHERE id = $1;

-- name: GetSpec :one
SELECT data FROM specs WHERE build = $1;

-- name: ListBuilds :many
SELECT data FROM builds ORDER BY created DESC, id DESC LIMIT $1 OFFSET $2;

-- name: ListSummaries :many
SELECT id, state, title, branch, landed, total FROM builds ORDER BY created DESC, id DESC LIMIT $1;

-- name: OpenBuilds :many
SELECT data FROM builds WHERE state IN ('parked', 'queued', 'running', 'paused', 'blocked', 'review', 'ready')
ORDER BY created, id;

-- name: CountBuilds :many
SELECT state, count(*) AS builds FROM builds GROUP BY state;

-- name: ShellBuilds :many
SELECT data FROM builds WHERE repo = $1 AND path = $2 AND platform = '' ORDER BY created DESC, id DESC;

-- name: SaveBuild :one
UPDATE builds SET state = @state, title = @title, landed = @landed, total = @total, updated = @updated, data = @data,
    last_seq = last_seq + @events, version = version + 1
WHERE id = @id AND epoch = @epoch RETURNING last_seq;

-- name: PutTask :exec
INSERT INTO tasks (build, key, position, data) VALUES ($1, $2, $3, $4)
ON CONFLICT (build, key) DO UPDATE SET position = excluded.position, data = excluded.data;

-- name: DeleteTasks :exec
DELETE FROM tasks WHERE build = $1;

-- name: ListTasks :many
SELECT data FROM tasks WHERE build = $1 ORDER BY position;

-- name: InsertEvent :exec
INSERT INTO events (build, seq, data) VALUES ($1, $2, $3);

-- name: ListEvents :many
SELECT data FROM events WHERE build = $1 AND seq > $2 ORDER BY seq;

-- name: LastSeq :one
SELECT last_seq FROM builds WHERE id = $1;

-- name: Unrelayed :many
SELECT data, version, relayed_seq, last_seq FROM builds WHERE platform = $1 AND version > relayed;

-- name: MarkRelayed :exec
UPDATE builds SET relayed = $1, relayed_seq = $2 WHERE id = $3;

-- name: InsertCommand :exec
INSERT INTO commands (id, build, added, data) VALUES ($1, $2, $3, $4);

-- name: ListCommands :many
SELECT data FROM commands WHERE build = $1 ORDER BY added, id;

-- name: DeleteCommand :exec
DELETE FROM commands WHERE id = $1;

