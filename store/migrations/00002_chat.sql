-- The chat side. "data" columns hold JSON that only package bot reads.

-- +goose Up
CREATE TABLE conversations (
    id        TEXT PRIMARY KEY,
    platform  TEXT NOT NULL,
    channel   TEXT NOT NULL,
    thread    TEXT NOT NULL,
    requester TEXT NOT NULL,
    is_work   BOOLEAN NOT NULL,
    live      BOOLEAN NOT NULL,
    fetching  BOOLEAN NOT NULL,
    due       BIGINT NOT NULL,
    created   BIGINT NOT NULL,
    updated   BIGINT NOT NULL,
    data      TEXT NOT NULL
);
CREATE INDEX conversations_by_thread ON conversations (platform, channel, thread, created);
CREATE INDEX conversations_by_requester ON conversations (requester, created) WHERE is_work;
CREATE INDEX conversations_live ON conversations (platform, requester) WHERE live;
CREATE INDEX conversations_fetching ON conversations (platform) WHERE fetching;
CREATE INDEX conversations_due ON conversations (platform, due) WHERE due > 0;

-- Every message of a conversation, Zoe's and people's. Only Zoe's have a slot.
CREATE TABLE messages (
    platform     TEXT NOT NULL,
    channel      TEXT NOT NULL,
    id           TEXT NOT NULL,
    conversation TEXT NOT NULL REFERENCES conversations (id) ON DELETE CASCADE,
    slot         TEXT NOT NULL,
    PRIMARY KEY (platform, channel, id)
);
CREATE INDEX messages_by_slot ON messages (conversation, slot);

CREATE TABLE received (
    platform TEXT NOT NULL,
    key      TEXT NOT NULL,
    at       BIGINT NOT NULL,
    PRIMARY KEY (platform, key)
);

-- One row each time a person asks for something that counts against their hourly limit.
CREATE TABLE asks (
    person TEXT NOT NULL,
    at     BIGINT NOT NULL
);
CREATE INDEX asks_by_person ON asks (person, at);

CREATE TABLE cursors (
    platform TEXT NOT NULL,
    channel  TEXT NOT NULL,
    thread   TEXT NOT NULL,
    direct   BOOLEAN NOT NULL,
    message  TEXT NOT NULL,
    PRIMARY KEY (platform, channel, thread)
);

CREATE TABLE moves (
    platform TEXT NOT NULL,
    old_id   TEXT NOT NULL,
    new_id   TEXT NOT NULL,
    PRIMARY KEY (platform, old_id)
);

CREATE TABLE outbox (
    id           TEXT PRIMARY KEY,
    seq          BIGINT NOT NULL,
    owner        TEXT NOT NULL,
    lane         TEXT NOT NULL,
    conversation TEXT NOT NULL,
    slot         TEXT NOT NULL,
    passable     BOOLEAN NOT NULL,
    not_before   BIGINT NOT NULL,
    first_tried  BIGINT NOT NULL,
    failures     BIGINT NOT NULL,
    data         TEXT NOT NULL
);
CREATE INDEX outbox_in_order ON outbox (lane, seq);
CREATE INDEX outbox_by_urgency ON outbox (lane, passable, seq);
CREATE INDEX outbox_by_conversation ON outbox (conversation, seq);
CREATE INDEX outbox_tried ON outbox (lane) WHERE first_tried > 0;

-- Messages that cannot be understood until an outbox row is known to have arrived or not.
CREATE TABLE deferred (
    id     TEXT PRIMARY KEY,
    outbox TEXT NOT NULL,
    data   TEXT NOT NULL
);

CREATE TABLE dead_letters (
    id           TEXT PRIMARY KEY,
    at           BIGINT NOT NULL,
    lane         TEXT NOT NULL,
    conversation TEXT NOT NULL,
    cause        TEXT NOT NULL,
    data         TEXT NOT NULL
);

-- An empty repo stands for every repository.
CREATE TABLE grants (
    person TEXT NOT NULL,
    repo   TEXT NOT NULL,
    role   TEXT NOT NULL,
    PRIMARY KEY (person, repo, role)
);
