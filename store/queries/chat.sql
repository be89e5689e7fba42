-- name: InsertConversation :exec
INSERT INTO conversations (id, platform, channel, thread, requester, is_work, live, fetching, due, created, updated, data)
VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12);

-- name: UpdateConversation :exec
UPDATE conversations SET channel = $1, thread = $2, live = $3, fetching = $4, due = $5, updated = $6, data = $7 WHERE id = $8;

-- name: GetConversation :one
SELECT data FROM conversations WHERE id = $1;

-- name: ThreadConversation :one
SELECT data FROM conversations WHERE platform = $1 AND channel = $2 AND thread = $3 ORDER BY created DESC LIMIT 1;

-- name: MessageConversation :one
SELECT c.data FROM messages m JOIN conversations c ON c.id = m.conversation
WHERE m.platform = $1 AND m.channel = $2 AND m.id = $3;

-- name: LiveConversations :many
SELECT data FROM conversations WHERE live AND platform = $1 AND requester = $2 ORDER BY updated DESC LIMIT $3;

-- name: LastConversations :many
SELECT data FROM conversations WHERE is_work AND requester = $1 AND NOT live ORDER BY created DESC LIMIT $2;

-- name: ChannelConversations :many
SELECT data FROM conversations WHERE platform = $1 AND channel = $2 AND is_work ORDER BY created;

-- name: FetchingConversations :many
SELECT id FROM conversations WHERE fetching AND platform = $1;

-- name: NextDueConversation :one
SELECT id, due FROM conversations WHERE platform = $1 AND due > 0 ORDER BY due LIMIT 1;

-- name: InsertAsk :exec
INSERT INTO asks (person, at) VALUES ($1, $2);

-- name: CountAsks :one
SELECT count(*) FROM asks WHERE person = $1;

-- name: PruneAsks :exec
DELETE FROM asks WHERE person = $1 AND at <= $2;

-- name: PutMessage :exec
INSERT INTO messages (platform, channel, id, conversation, slot) VALUES ($1, $2, $3, $4, $5)
ON CONFLICT (platform, channel, id) DO UPDATE SET conversation = excluded.conversation, slot = excluded.slot;

-- name: SlottedMessages :many
SELECT * FROM messages WHERE conversation = $1 AND slot > '';

-- name: SlotMessage :one
SELECT * FROM messages WHERE conversation = $1 AND slot = $2;

-- name: VacateSlot :exec
UPDATE messages SET slot = '' WHERE conversation = $1 AND slot = $2;

-- name: DeleteChannelMessages :exec
DELETE FROM messages WHERE platform = $1 AND channel = $2;

-- name: InsertReceived :execrows
INSERT INTO received (platform, key, at) VALUES ($1, $2, $3) ON CONFLICT (platform, key) DO NOTHING;

-- name: AdvanceCursor :exec
INSERT INTO cursors (platform, channel, thread, direct, message) VALUES ($1, $2, $3, $4, $5)
ON CONFLICT (platform, channel, thread) DO UPDATE SET message = excluded.message
WHERE (length(cursors.message), cursors.message) < (length(excluded.message), excluded.message);

-- name: ListCursors :many
SELECT * FROM cursors k WHERE k.platform = $1 AND (k.thread = '' OR EXISTS (
    SELECT 1 FROM conversations c
    WHERE c.platform = k.platform AND c.channel = k.channel AND c.thread = k.thread AND (c.live OR c.is_work AND c.updated > $2)
)) ORDER BY k.channel, k.thread;

-- name: InsertMove :execrows
INSERT INTO moves (platform, old_id, new_id) VALUES ($1, $2, $3) ON CONFLICT (platform, old_id) DO NOTHING;

-- name: ListMoves :many
SELECT old_id, new_id FROM moves WHERE platform = $1;

-- name: InsertOutbox :exec
INSERT INTO outbox (id, owner, lane, conversation, slot, passable, not_before, data, seq, first_tried, failures)
VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, 0, 0);

-- name: LastOutboxSeq :one
SELECT seq FROM outbox WHERE lane = $1 ORDER BY seq DESC LIMIT 1;

-- name: UpdateOutbox :exec
UPDATE outbox SET not_before = $1, first_tried = $2, failures = $3, data = $4 WHERE id = $5;

-- name: DeleteOutbox :exec
DELETE FROM outbox WHERE id = $1;

-- name: OutboxLanes :many
SELECT DISTINCT lane FROM outbox WHERE owner = $1;

-- name: OldestOutbox :one
SELECT * FROM outbox o WHERE o.lane = $1 AND o.not_before <= $2 AND o.conversation NOT IN (
    SELECT f.conversation FROM outbox f WHERE f.lane = $1 AND f.first_tried > 0 AND f.not_before > $2
) ORDER BY o.seq LIMIT 1;

-- name: MostUrgentOutbox :one
SELECT * FROM outbox o WHERE o.lane = $1 AND o.not_before <= $2 AND o.conversation NOT IN (
    SELECT f.conversation FROM outbox f WHERE f.lane = $1 AND f.first_tried > 0 AND f.not_before > $2
) ORDER BY o.passable, o.seq LIMIT 1;

-- name: NextOutboxTime :one
SELECT not_before FROM outbox WHERE lane = $1 AND not_before > $2 ORDER BY not_before LIMIT 1;

-- name: TriedOutbox :many
SELECT * FROM outbox WHERE lane = $1 AND first_tried > 0;

-- name: ConversationOutbox :many
SELECT * FROM outbox WHERE conversation = $1 AND passable ORDER BY seq;

-- name: InsertDeferred :exec
INSERT INTO deferred (id, outbox, data) VALUES ($1, $2, $3);

-- name: ListDeferred :many
SELECT data FROM deferred WHERE outbox = $1 ORDER BY id;

-- name: DeleteDeferred :exec
DELETE FROM deferred WHERE outbox = $1;

-- name: InsertDeadLetter :exec
INSERT INTO dead_letters (id, at, lane, conversation, cause, data) VALUES ($1, $2, $3, $4, $5, $6);

-- name: ListDeadLetters :many
SELECT at, lane, conversation, cause FROM dead_letters ORDER BY at DESC, id DESC LIMIT $1;

-- name: HasUnsent :one
SELECT EXISTS (SELECT 1 FROM outbox WHERE owner = $1)
    OR EXISTS (SELECT 1 FROM builds WHERE platform = $1 AND version > relayed);

-- name: HasWorkUnderWay :one
SELECT EXISTS (SELECT 1 FROM outbox WHERE owner = $1)
    OR EXISTS (SELECT 1 FROM builds b WHERE b.platform = $1 AND b.version > b.relayed)
    OR EXISTS (SELECT 1 FROM builds b WHERE b.state IN ('queued', 'running', 'review') AND b.platform = $1)
    OR EXISTS (SELECT 1 FROM commands c JOIN builds b ON b.id = c.build WHERE b.platform = $1)
    OR EXISTS (SELECT 1 FROM requests r WHERE r.platform = $1)
    OR EXISTS (SELECT 1 FROM conversations c WHERE c.fetching AND c.platform = $1);

-- name: ClaimEventSeq :one
UPDATE builds SET last_seq = last_seq + 1, version = version + 1 WHERE id = $1 RETURNING last_seq;

-- name: InsertGrant :exec
INSERT INTO grants (person, repo, role) VALUES ($1, $2, $3) ON CONFLICT (person, repo, role) DO NOTHING;

-- name: DeleteGrant :exec
DELETE FROM grants WHERE person = $1 AND repo = $2 AND role = $3;

-- name: PersonGrants :many
SELECT * FROM grants WHERE person = $1;

-- name: ListGrants :many
SELECT * FROM grants ORDER BY person, repo, role;

-- name: PruneReceived :exec
DELETE FROM received WHERE at < $1;

-- name: PruneDeadLetters :exec
DELETE FROM dead_letters WHERE at < $1;

-- name: PruneConversations :exec
DELETE FROM conversations WHERE NOT live AND updated < $1 AND id NOT IN (SELECT conversation FROM outbox);

-- name: PruneCursors :exec
DELETE FROM cursors WHERE thread <> '' AND NOT EXISTS (
    SELECT 1 FROM conversations c WHERE c.platform = cursors.platform AND c.channel = cursors.channel AND c.thread = cursors.thread
);
