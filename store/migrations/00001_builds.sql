-- Every migration runs unchanged on SQLite and PostgreSQL. Times are Unix milliseconds, and
-- "data" columns hold the JSON of a type in package work.

-- +goose Up
CREATE TABLE builds (
    id          TEXT PRIMARY KEY,
    state       TEXT NOT NULL,
    title       TEXT NOT NULL,
    repo        TEXT NOT NULL,
    path        TEXT NOT NULL,
    branch      TEXT NOT NULL,
    platform    TEXT NOT NULL,
    landed      BIGINT NOT NULL DEFAULT 0,
    total       BIGINT NOT NULL DEFAULT 0,
    created     BIGINT NOT NULL,
    updated     BIGINT NOT NULL,
    worker      TEXT NOT NULL DEFAULT '',
    epoch       BIGINT NOT NULL DEFAULT 0,
    version     BIGINT NOT NULL DEFAULT 1,
    last_seq    BIGINT NOT NULL DEFAULT 0,
    relayed     BIGINT NOT NULL DEFAULT 0,
    relayed_seq BIGINT NOT NULL DEFAULT 0,
    data        TEXT NOT NULL
);
CREATE INDEX builds_by_age ON builds (created, id);
CREATE INDEX builds_by_state ON builds (state);
CREATE INDEX builds_by_file ON builds (repo, path);
CREATE INDEX builds_unrelayed ON builds (platform) WHERE version > relayed;

CREATE TABLE specs (
    build TEXT PRIMARY KEY,
    data  TEXT NOT NULL
);

CREATE TABLE tasks (
    build    TEXT NOT NULL,
    key      TEXT NOT NULL,
    position BIGINT NOT NULL,
    data     TEXT NOT NULL,
    PRIMARY KEY (build, key)
);

CREATE TABLE events (
    build TEXT NOT NULL,
    seq   BIGINT NOT NULL,
    data  TEXT NOT NULL,
    PRIMARY KEY (build, seq)
);

CREATE TABLE commands (
    id    TEXT PRIMARY KEY,
    build TEXT NOT NULL,
    added BIGINT NOT NULL,
    data  TEXT NOT NULL
);

CREATE TABLE attempts (
    id      TEXT PRIMARY KEY,
    build   TEXT NOT NULL,
    started BIGINT NOT NULL,
    ended   BOOLEAN NOT NULL,
    data    TEXT NOT NULL
);
CREATE INDEX attempts_by_build ON attempts (build, started);

CREATE TABLE spend (
    day          TEXT NOT NULL,
    agent        TEXT NOT NULL,
    runs         BIGINT NOT NULL,
    millis       BIGINT NOT NULL,
    input        BIGINT NOT NULL,
    output       BIGINT NOT NULL,
    usd          DOUBLE PRECISION NOT NULL,
    estimated    BOOLEAN NOT NULL,
    cost_unknown BOOLEAN NOT NULL,
    PRIMARY KEY (day, agent)
);

CREATE TABLE raises (
    day   TEXT PRIMARY KEY,
    times BIGINT NOT NULL
);

CREATE TABLE requests (
    id       TEXT PRIMARY KEY,
    platform TEXT NOT NULL,
    added    BIGINT NOT NULL,
    data     TEXT NOT NULL,
    reply    TEXT NOT NULL DEFAULT ''
);

CREATE TABLE uploads (
    id    TEXT PRIMARY KEY,
    added BIGINT NOT NULL,
    bytes BYTEA NOT NULL
);

CREATE TABLE audit (
    id       TEXT PRIMARY KEY,
    at       BIGINT NOT NULL,
    who      TEXT NOT NULL,
    action   TEXT NOT NULL,
    subject  TEXT NOT NULL,
    revision TEXT NOT NULL,
    detail   TEXT NOT NULL
);
CREATE INDEX audit_by_time ON audit (at, id);

CREATE TABLE workers (
    id   TEXT PRIMARY KEY,
    seen BIGINT NOT NULL
);
