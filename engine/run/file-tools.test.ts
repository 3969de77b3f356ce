import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { FILE_AGENT, openHarness, toolCall } from "../../testing/harness.ts";

const tools = [
  { name: "edit_file", effect: "write" },
  { name: "search_files", effect: "read" },
];
const PLAN = { goal: "Mend", agent: { ...FILE_AGENT, tools } };
const files = { "out/a.csv": "\ufeffseed,packs\r\nbean,4\r\n", "out/private/b.txt": "bean CANARY" };

test("a search passes, and an edit is held as an overwrite, with its diff", async () => {
  const app = await openHarness({ files });
  const edit = toolCall("edit_file", { path: "a.csv", old_text: "4", new_text: "5" });
  const { finished, model } = await app.start(PLAN, [toolCall("search_files", { pattern: "bean" }), edit, "Done"]);
  const card = await app.answer();
  expect([card.rule.code, JSON.stringify(card)]).toEqual([
    "G6_E_AGENT_HELD_OVERWRITE",
    expect.stringContaining("-bean,4\\n+bean,5"),
  ]);
  await finished;
  expect(model.heard()).toContain("a.csv:2: bean,4");
  expect(readFileSync(join(app.dir, "out/a.csv"), "utf8")).toBe("\ufeffseed,packs\r\nbean,5\r\n");
});

test("a rule on a folder is not escaped by a search from above it", async () => {
  const app = await openHarness({ files, settings: { rules: [{ path: "private/**", action: "refuse" }] } });
  const { finished, model } = await app.start(PLAN, [toolCall("search_files", { pattern: "bean" }), "Done"]);
  await app.answer({ decision: "reject", reason: "No" });
  await finished;
  expect(model.heard()).not.toContain("CANARY");
});
