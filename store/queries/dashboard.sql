-- name: BuildsInState :many
SELECT data FROM builds WHERE state = $1 ORDER BY created DESC, id DESC LIMIT $2 OFFSET $3;

-- name: LatestEvents :many
SELECT data FROM events WHERE build = $1 ORDER BY seq DESC LIMIT $2 OFFSET $3;

-- name: LatestReviews :many
-- A quote inside a JSON string is escaped, so no event's text can match.
SELECT data FROM events WHERE build = $1 AND data LIKE '%"kind":"reviewed"%' ORDER BY seq DESC LIMIT $2 OFFSET $3;

-- name: LatestAttempts :many
SELECT data FROM attempts WHERE build = $1 ORDER BY started DESC, id DESC LIMIT $2 OFFSET $3;
