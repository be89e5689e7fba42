-- name: InsertAudit :exec
INSERT INTO audit (id, at, who, action, subject, revision, detail) VALUES ($1, $2, $3, $4, $5, $6, $7);

-- name: ListAudit :many
SELECT * FROM audit ORDER BY at DESC, id DESC LIMIT $1 OFFSET $2;
