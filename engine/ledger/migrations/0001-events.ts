/** `events` is the record. The other tables are folds over it, kept in step within the same transaction. */
export const EVENTS = `
  CREATE TABLE events (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    run_id TEXT NOT NULL,
    seq INTEGER NOT NULL,
    kind TEXT NOT NULL,
    node_id TEXT,
    item INTEGER,
    at INTEGER NOT NULL,
    hash TEXT NOT NULL,
    body TEXT NOT NULL
  ) STRICT;
  CREATE UNIQUE INDEX events_in_order ON events (run_id, seq);
  CREATE INDEX events_by_kind ON events (run_id, kind, seq, node_id, item, at);
  CREATE INDEX events_by_item ON events (run_id, item) WHERE item IS NOT NULL;
  CREATE INDEX decisions ON events (id) WHERE kind = 'request_closed';

  CREATE TABLE runs (
    id INTEGER PRIMARY KEY,
    run_id TEXT NOT NULL UNIQUE,
    last_seq INTEGER NOT NULL,
    last_hash TEXT NOT NULL,
    live_host TEXT,
    state TEXT
  ) STRICT;
  CREATE INDEX live_runs ON runs (live_host) WHERE live_host IS NOT NULL;

  CREATE TABLE refusals (
    run_id TEXT NOT NULL,
    seq INTEGER NOT NULL,
    node_id TEXT NOT NULL,
    at INTEGER NOT NULL,
    rules TEXT NOT NULL,
    message TEXT NOT NULL,
    fate TEXT NOT NULL,
    PRIMARY KEY (run_id, seq)
  ) STRICT, WITHOUT ROWID;

  CREATE TABLE reservations (
    run_id TEXT NOT NULL,
    item INTEGER NOT NULL,
    plan_key TEXT NOT NULL,
    spec_digest TEXT NOT NULL,
    node_id TEXT NOT NULL,
    goals TEXT NOT NULL,
    model TEXT NOT NULL,
    input_tokens INTEGER NOT NULL,
    output_tokens INTEGER NOT NULL,
    cost_usd REAL,
    PRIMARY KEY (run_id, item)
  ) STRICT, WITHOUT ROWID;

  CREATE TABLE usage (
    at INTEGER NOT NULL,
    plan_key TEXT NOT NULL,
    spec_digest TEXT NOT NULL,
    node_id TEXT NOT NULL,
    goals TEXT NOT NULL,
    model TEXT NOT NULL,
    input_tokens INTEGER NOT NULL,
    output_tokens INTEGER NOT NULL,
    cost_usd REAL,
    estimated INTEGER NOT NULL,
    hourly INTEGER NOT NULL
  ) STRICT;
  CREATE INDEX usage_by_time ON usage (hourly, at, plan_key, node_id);
`;
