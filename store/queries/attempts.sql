-- name: PutAttempt :execrows
INSERT INTO attempts (id, build, started, ended, data) VALUES ($1, $2, $3, $4, $5)
ON CONFLICT (id) DO UPDATE SET ended = excluded.ended, data = excluded.data WHERE NOT attempts.ended;

-- name: GetAttempt :one
SELECT data FROM attempts WHERE id = $1;

-- name: ListAttempts :many
SELECT data FROM attempts WHERE build = $1 ORDER BY started, id;

-- name: OpenAttempts :many
SELECT data FROM attempts WHERE build = $1 AND NOT ended;

-- name: AddSpend :exec
INSERT INTO spend (day, agent, runs, millis, input, output, usd, estimated, cost_unknown)
VALUES ($1, $2, 1, $3, $4, $5, $6, $7, $8)
ON CONFLICT (day, agent) DO UPDATE SET runs = spend.runs + 1, millis = spend.millis + excluded.millis,
    input = spend.input + excluded.input, output = spend.output + excluded.output, usd = spend.usd + excluded.usd,
    estimated = spend.estimated OR excluded.estimated, cost_unknown = spend.cost_unknown OR excluded.cost_unknown;

-- name: ListSpend :many
SELECT * FROM spend WHERE day >= $1 ORDER BY day DESC, agent;

-- name: RaiseDay :exec
INSERT INTO raises (day, times) VALUES ($1, 1) ON CONFLICT (day) DO UPDATE SET times = raises.times + 1;

-- name: GetRaises :one
SELECT CAST(coalesce(max(times), 0) AS BIGINT) FROM raises WHERE day = $1;
