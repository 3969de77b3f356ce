/** One row for each item of a batch, folded from its events. `id` gives the order in which runs listed theirs. */
export const BATCHES = `
  CREATE TABLE batch_items (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    run_id TEXT NOT NULL,
    batch_item INTEGER NOT NULL,
    node_id TEXT NOT NULL,
    name TEXT NOT NULL,
    label TEXT NOT NULL,
    key TEXT NOT NULL,
    state TEXT NOT NULL,
    requests INTEGER NOT NULL DEFAULT 0,
    output TEXT NOT NULL DEFAULT '',
    code TEXT NOT NULL DEFAULT '',
    message TEXT NOT NULL DEFAULT '',
    tokens INTEGER NOT NULL DEFAULT 0,
    cost_usd REAL DEFAULT 0,
    kept_from TEXT,
    first_seq INTEGER,
    last_seq INTEGER
  ) STRICT;
  CREATE UNIQUE INDEX batch_items_in_order ON batch_items (run_id, batch_item);
  CREATE INDEX batch_items_by_name ON batch_items (run_id, node_id, name);
  CREATE INDEX batch_items_by_key ON batch_items (key);
`;
