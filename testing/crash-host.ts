// The process that the crash harness kills. It continues the last run if that was interrupted, and says on stdout
// which children it started and which events the ledger acknowledged.
import { appendFileSync, writeSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { z } from "zod";
import { scriptedModel } from "../engine/models/scripted.ts";
import { planFromValue } from "../engine/plan/from-value.ts";
import { Children } from "../engine/policy/stop/children.ts";
import { Engine } from "../engine/run/engine.ts";
import { defineTool } from "../engine/tools/define.ts";
import { python } from "./model-server.ts";

const [home = "", effectsFolder = ""] = process.argv.slice(2);
const say = (line: string): unknown => writeSync(1, `${line}\n`);

const track = Children.prototype.track;
Children.prototype.track = function (child, what) {
  say(`child ${child.pid}`);
  track.call(this, child, what);
};

// As a careful person would: yes to anything new, and no to whatever may have been done already.
const engine = await Engine.open({
  host: "cli",
  home,
  async askPerson(request) {
    const isRepeat = request.kind === "tool_call" && /ALREADY_DONE|OUTCOME_UNKNOWN/.test(request.rule.code);
    return {
      answer: isRepeat ? { decision: "reject", reason: "" } : { decision: "approve" },
      by: "harness",
      via: "terminal",
    };
  },
});
const { ledger } = engine;
const { append } = ledger;
let acknowledged = 0;
ledger.append = async (events) => {
  await append(events);
  acknowledged += events.length;
  say(`acknowledged ${events[0]?.run_id} ${acknowledged}`);
};

const [last] = await ledger.runs({ limit: 1 });
const continues = last?.status === "interrupted" ? last.run_id : null;
const job = continues ? (last?.title ?? "") : `job ${last?.run_id ?? "first"}`;
const pay = defineTool({
  name: "pay",
  description: "",
  effect: "pay",
  parameters: z.object({ invoice: z.string() }),
  async run({ invoice }) {
    await sleep(2);
    appendFileSync(join(effectsFolder, "payments"), `${invoice}\n`);
    return sleep(2, "Paid.");
  },
});
const paying = { tools: [{ name: "pay", effect: "pay" }], permissions: { network: true } };
const plan = planFromValue({
  goal: job,
  subtasks: [
    { goal: "Pay", agent: paying },
    { goal: "Add up", agent: { agent_type: "code" } },
  ],
});
const scripts = {
  paying: scriptedModel([
    // Each job has its own invoices, or the gate would hold every later job's as repeats.
    ...[1, 2, 3, 4, 5, 6].map((n) => ({ tool_calls: [{ name: "pay", arguments: { invoice: `${job} ${n}` } }] })),
    "Paid.",
  ]),
  adding: scriptedModel([python("total = sum(range(10**6))"), python("final_answer(total)")]),
};
const model = {
  ...scripts.paying,
  complete: (request) => scripts[request.tools.length > 0 ? "paying" : "adding"].complete(request),
} satisfies typeof scripts.paying;
await (await engine.start(await engine.prepare(plan, { model, tools: [pay] }), { continues })).finished;
await engine.close();
