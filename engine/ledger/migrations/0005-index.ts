/**
 * The tables behind search and reports. They start empty, so that migrating takes no time, and are filled behind the
 * commits. `index_progress` has the last event that each part has read, and counts deletions.
 */
export const INDEX = `
  CREATE TABLE index_progress (
    reports INTEGER NOT NULL,
    text INTEGER NOT NULL,
    deletions INTEGER NOT NULL,
    purged INTEGER NOT NULL
  ) STRICT;
  INSERT INTO index_progress VALUES (0, 0, 0, 0);

  CREATE VIRTUAL TABLE event_text USING fts5(
    words, content = '', contentless_delete = 1, detail = none, tokenize = 'trigram case_sensitive 1'
  );
  INSERT INTO event_text (event_text, rank) VALUES ('automerge', 0), ('crisismerge', 200);
  CREATE TABLE event_sieves (id INTEGER PRIMARY KEY, sieve BLOB NOT NULL) STRICT;

  CREATE TABLE report_runs (
    run_id TEXT PRIMARY KEY,
    plan TEXT NOT NULL,
    title TEXT NOT NULL,
    scripted INTEGER NOT NULL
  ) STRICT, WITHOUT ROWID;

  CREATE TABLE report_spend (
    at INTEGER NOT NULL,
    run_id TEXT NOT NULL,
    model TEXT NOT NULL,
    scripted INTEGER NOT NULL,
    calls INTEGER NOT NULL,
    input_tokens REAL NOT NULL,
    output_tokens REAL NOT NULL,
    known_cost_usd REAL NOT NULL,
    estimated_cost_usd REAL NOT NULL,
    unpriced_calls INTEGER NOT NULL,
    estimated_calls INTEGER NOT NULL,
    reported_calls INTEGER NOT NULL,
    list_price_calls INTEGER NOT NULL,
    PRIMARY KEY (at, run_id, model)
  ) STRICT, WITHOUT ROWID;

  CREATE TABLE report_decisions (
    id INTEGER PRIMARY KEY,
    at INTEGER NOT NULL,
    run_id TEXT NOT NULL,
    outcome TEXT NOT NULL,
    decided_by TEXT NOT NULL,
    seq INTEGER,
    call_item INTEGER,
    held_at INTEGER,
    node_id TEXT,
    item TEXT,
    action TEXT NOT NULL,
    subject TEXT NOT NULL,
    by TEXT,
    via TEXT,
    rule TEXT,
    code TEXT,
    reason TEXT NOT NULL,
    words TEXT NOT NULL
  ) STRICT;
  CREATE INDEX report_decisions_by_kind ON report_decisions (id, at, decided_by, outcome, run_id);
  CREATE INDEX report_holds ON report_decisions (run_id, call_item) WHERE outcome = 'held';
`;
