import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { FILE_AGENT, listeningModel, openHarness, PERSON, toolCall } from "../../testing/harness.ts";
import { reviewDraft } from "../ledger/reviews.ts";

const guardrails = [{ name: "low risk", predicate: "metric_below", params: { metric: "risk", threshold: 10 } }];
const three = { goal: "x", subtasks: [{ goal: "a" }, { goal: "b" }, { goal: "c", guardrails }] };

test.each(['{"risk": "5000"}', '{"risk": 1e999}', '{"risk": Infinity}', '{"risk": null}', '{"risk": [5000]}'])(
  "after the answer %s, a guardrail does not pass on an older figure",
  async (second) => {
    const { code, model } = await (await openHarness()).run(three, ['{"risk": 1}', second, "C"]);
    expect([code, model.asked.length]).toEqual(["G6_E_GOAL_GUARDRAIL_UNKNOWN", 2]);
  },
);

test("an answer that does not speak of a figure leaves it standing", async () => {
  expect((await (await openHarness()).run(three, ['{"risk": 1}', "B", "C"])).status).toBe("draft");
});

test("once the data folder is deleted, nothing more is done", async () => {
  const h = await openHarness();
  const model = listeningModel([toolCall("write_file", { path: "a", content: "" }), "Done"]);
  const complete = (request) => rmSync(h.home, { recursive: true }) ?? model.complete(request);
  const { code } = await h.run({ goal: "x", agent: FILE_AGENT }, { ...model, complete });
  expect([code, existsSync(join(h.dir, "out/a"))]).toEqual(["G6_E_LEDGER_FAILED", false]);
});

test("a draft is reviewed once, whichever process is asked", async () => {
  const h = await openHarness();
  const other = await openHarness({ home: h.home });
  const { id } = await h.run({ goal: "x" }, ["A"]);
  const review = ({ engine }, accepted) =>
    reviewDraft(engine.ledger, { run_id: id, node_id: "root", accepted, reason: "" }, PERSON);
  await Promise.all([review(h, true), review(h, true), review(other, true)]);
  await expect(review(other, false)).rejects.toThrow("answered already");
  expect(await h.events(id, "draft_reviewed")).toMatchObject([{ accepted: true }]);
  expect((await h.engine.ledger.verify(id)).ok).toBe(true);
});

test("a stop that lands with the last reply is not lost", async () => {
  const h = await openHarness();
  const other = await openHarness({ home: h.home });
  const model = listeningModel(["A"]);
  const complete = async (request) => {
    await other.engine.ledger.appendToSystem({ kind: "stop_engaged", reason: "late" });
    return model.complete(request);
  };
  expect((await h.run({ goal: "x" }, { ...model, complete })).status).toBe("killed");
});
