import type { EventBody } from "../engine/ledger/events.ts";
import type { Ledger } from "../engine/ledger/ledger.ts";
import type { ApprovalRequest } from "../engine/policy/approvals/requests.ts";
import { PLAIN_FACTS } from "../engine/policy/gate/facts.ts";
import { SyntheticRun } from "./synthetic-run.ts";

const YEAR_MS = 365 * 86_400_000;
const SYLLABLES = "ba re con di fo ga hu ing ja ke lo me nu or pe qui ra st tion un ve wi xy ze th er al".split(" ");

let state = 1;
function random(): number {
  state = (state * 48_271) % 2_147_483_647;
  return state / 2_147_483_647;
}

/** From 50,000 words, a few of them common and most of them rare, as in a language. */
export function word(rank = Math.floor(50_000 ** random())): string {
  return [...(rank * 7 + 27).toString(27)].map((digit) => SYLLABLES[Number.parseInt(digit, 27)]).join("");
}
const prose = (words: number): string => Array.from({ length: words }, () => word()).join(" ");

/** A model's turn and a tool call, which a person answers one time in ten: six or eight events. */
function step(number: number, model: string): EventBody[][] {
  const spend = { input_tokens: 900, output_tokens: 60, basis: "measured", cost_usd: 0.001 } as const;
  const held = number % 10 === 0;
  const args = held ? { to: `${word()}@example.com` } : { path: `src/${word()}/${word()}_${word()}.py` };
  const call = { call_id: `c${number}`, tool: held ? "send" : "read_file", arguments: args };
  const effect = held ? "send" : "read";
  const rule = { code: held ? "G6_E_AGENT_HELD_EFFECT" : "", reason: "", declared_by: "holdpoint" };
  const decision = {
    ...call,
    ...rule,
    verdict: held ? "hold" : "run",
    effect,
    outward: false,
    paths: [] as string[],
  } as const;
  const facts = { ...PLAIN_FACTS, tool: { known: effect, declared: effect, online: false } } as const;
  const request: ApprovalRequest = {
    ...{ kind: "tool_call", call, effect, rule, diff: null, claims: null, editable: false, grantable: true },
    ...{ request_id: call.call_id, run_id: "", run_title: "", node_id: "root", node_goal: "", scope: "" },
    ...{ opened_at: 0, expires_at: 0, if_approved: "", if_rejected: "" },
  };
  const resolution = { outcome: "answered", answer: { decision: "approve" }, by: "ana", via: "window" } as const;
  const told = `${prose(number % 100 === 1 ? 2000 : 40)} INV-${Math.floor(random() * 1e6)} 請求書 Zürich`;
  const asking: EventBody[] = [
    { kind: "request_opened", request },
    { kind: "request_closed", request_id: call.call_id, resolution },
  ];
  return [
    [
      { kind: "model_called", step: number, model, system: null, messages: [], reserved: spend },
      { kind: "model_replied", text: `Thinking: ${prose(15)}.`, tool_calls: [], cut_off: false, spend, ms: 1 },
    ],
    [
      { kind: "tool_called", step: number, call },
      { kind: "tool_decided", call, decision, facts },
      { kind: "tool_started", call, digest: "", outward: false, grant_id: null },
      { kind: "tool_finished", status: "ok", code: "", told, bytes_written: 0, ms: 1 },
    ],
    held ? asking : [],
  ];
}

/** Over a million events: 1,000 runs of 40 plans, and a last run of 100,000 events. */
export async function writeYearOfWork(ledger: Ledger): Promise<void> {
  for (let n = 0; n <= 1000; n++) {
    const [run, at] = [new SyntheticRun(ledger, `run${n}`), Math.round(Date.now() - YEAR_MS * (1 - n / 1000))];
    await run.start(`Plan ${n % 40}`, at);
    for (let part = 0; part < (n === 1000 ? 108 : 1); part++)
      await run.addItems(Array.from({ length: 150 }, (_, k) => step(part * 150 + k, `model-${n % 3}`)).flat(), at);
    await run.finish(at);
  }
}
