import { expect, onTestFinished, test } from "vitest";
import { tempDir } from "../../../testing/temp-dir.ts";
import { Db } from "./database.ts";
import { TimelineFold } from "./timeline.ts";

test("a long timeline that is read as it grows stays small, and adds up as one read at the end does", () => {
  const db = new Db(tempDir(), "writer");
  onTestFinished(() => db.close());
  let seq = 0;
  const add = (kind, item, at) =>
    db.run("INSERT INTO events VALUES (NULL, 'r', ?, ?, 'root', ?, ?, '', ?)", ++seq, kind, item, at, `{"seq":${seq}}`);
  const live = new TimelineFold("r");
  db.transaction("IMMEDIATE", () => {
    // Every hundredth call is still open when the timeline is read.
    for (let item = 1; item <= 5000; item++) {
      add("model_called", item, item * 10);
      if (item % 100 === 0) live.read(db);
      add("model_replied", item, item * 10 + 7);
      add("controls_read", null, item * 10 + 8);
    }
  });
  const { spans, total_ms, readings } = live.read(db);
  expect(total_ms).toEqual({ model: 35_000, code: 0, tool: 0, waiting: 0 });
  expect(spans.length).toBeLessThanOrEqual(1500);
  expect([spans[0].start, spans.at(-1).end]).toEqual([10, 50_007]);
  expect(readings.length).toBeGreaterThanOrEqual(150);
  expect(readings.length).toBeLessThanOrEqual(300);
  expect(readings.at(-1).seq).toBe(seq);
  expect(new TimelineFold("r").read(db)).toEqual({ spans, total_ms, readings });
});
