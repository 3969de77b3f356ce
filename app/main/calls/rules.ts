import { isAbsolute } from "node:path";
import { digestOf } from "../../../engine/core/digest.ts";
import { Halt } from "../../../engine/core/halt.ts";
import type { EventOf } from "../../../engine/ledger/events.ts";
import { eventOf } from "../../../engine/ledger/folds/describe.ts";
import type { Ledger, RuleUse } from "../../../engine/ledger/ledger.ts";
import { type Trial, tryCall } from "../../../engine/outside/try-call.ts";
import type { ApprovalRequest } from "../../../engine/policy/approvals/requests.ts";
import { judge } from "../../../engine/policy/gate/judge.ts";
import type { RuleSet } from "../../../engine/policy/gate/rules.ts";
import { CurrentSettings, ruleSetOf } from "../../../engine/settings/current.ts";
import { updateSettings } from "../../../engine/settings/store.ts";
import { expandHome } from "../../../engine/workspace/paths.ts";
import type { RuleChange } from "../../shared/rules.ts";
import { applyChange, faultsIn } from "../rule-change.ts";
import type { CallContext, Calls } from "./context.ts";

const ROWS_AT_ONCE = 20;

type CallRequest = ApprovalRequest & { kind: "tool_call" };

/** The decision that held a waiting call, which has its facts. Only the ledger has it for a run hosted elsewhere. */
async function decisionOn(ledger: Ledger, { run_id, call }: CallRequest): Promise<EventOf<"tool_decided"> | null> {
  const rows = await ledger.logIndex(run_id, { kinds: ["tool"] });
  while (rows.length > 0) {
    const entries = await ledger.logEntries(run_id, rows.splice(-ROWS_AT_ONCE));
    const decisions = entries.flatMap(({ events }) => eventOf(events, "tool_decided") ?? []);
    const found = decisions.findLast((decided) => digestOf(decided.call) === digestOf(call));
    if (found) return found;
  }
  return null;
}

export function ruleCalls({ engine, parked, person }: CallContext) {
  const { home } = engine;
  const current = new CurrentSettings(home);
  const rulesAfter = (change: RuleChange): RuleSet => {
    const { rules, outside } = current.read().settings;
    return ruleSetOf({ rules: applyChange(rules, change), outside });
  };
  const save = (change: RuleChange): null => {
    updateSettings(home, ({ rules }) => ({ rules: applyChange(rules, change) }));
    return null;
  };
  const waitingCall = (id: string | undefined): CallRequest | undefined =>
    [...engine.desk.requests(), ...parked.requests()]
      .filter((request) => request.kind === "tool_call")
      .find((request) => request.request_id === id && (request.parked || Date.now() < request.expires_at));
  const tryWaiting = async (request: CallRequest, rules: RuleSet): Promise<Trial | null> => {
    const { ledger } = engine;
    const decided = await decisionOn(ledger, request);
    if (!decided?.facts) return null;
    const place = { run_id: request.run_id, item: decided.item ?? 0, continues: [] };
    const { judgement } = await judge(request.call, null, decided.facts, {
      ...place,
      rules,
      history: ledger.callHistory,
    });
    const { verdict, code, reason, rule } = judgement;
    return { verdict, code, reason, rule };
  };
  const usesOf = async ({ rules }: RuleSet): Promise<RuleUse[]> =>
    engine.ledger.ruleUses(rules.map(({ id, limit }) => ({ id, limit })));

  return {
    async readRules() {
      const { settings, rules } = current.read();
      // A ledger that cannot be read has its own banner, and the rules can still be changed.
      const uses = await usesOf(rules).catch(() => []);
      return {
        rules: settings.rules.map((rule, index) => ({ rule, digest: digestOf(rule), use: uses[index] ?? null })),
        accepted_plans: Object.keys(settings.accepted_plan_rules),
        outside_rules: settings.outside.rules.length,
      };
    },
    async checkRules({ change, request_id }) {
      const [faults, request] = [faultsIn(change.add), waitingCall(request_id)];
      return { faults, trial: request && faults.length === 0 ? await tryWaiting(request, rulesAfter(change)) : null };
    },
    rehearseRules(change) {
      const { rules, outside } = current.read().settings;
      return engine.ledger.rehearse({ rules: applyChange(rules, change), baseline: rules, outside: outside.rules });
    },
    changeRules: save,
    async tryCall({ call, change }) {
      const cwd = expandHome(call.cwd || "~");
      if (!isAbsolute(cwd))
        throw new Halt("G6_E_INPUT_VALIDATION", "The folder must be a full path, or start with ~/.");
      const { settings, rules: saved } = current.read();
      const under = (rules: RuleSet): Promise<Trial> =>
        tryCall({ ...call, cwd }, { home, settings, rules, store: engine.ledger });
      // A draft's faults are shown beside its form, and the saved rules can be tried meanwhile.
      const usable = change !== null && faultsIn(change.add).length === 0;
      return { saved: await under(saved), changed: usable ? await under(rulesAfter(change)) : null };
    },
    // Nothing is awaited here, so the request cannot close between the saving and the approval.
    alwaysAllow({ request_id, rules }) {
      // Another process may have pressed the kill switch too recently for us to have noticed. Looking voids the request.
      engine.stop.refusalNow();
      const request = waitingCall(request_id);
      if (!request) throw new Halt("G6_E_REQUEST_CLOSED", "This request is no longer waiting, so no rule was saved.");
      if (!request.proposals?.length) throw new Halt("G6_E_INPUT_VALIDATION", "This call must be decided on its own.");
      if (rules.some(({ action }) => action !== "pass"))
        throw new Halt("G6_E_INPUT_VALIDATION", "A card can only add rules that pass.");
      save({ remove: null, add: rules });
      if (request.parked) return parked.answer(request_id, { decision: "approve" }, person).then(() => null);
      engine.desk.decide(request_id, { decision: "approve" }, person);
      return null;
    },
    forgetPlanRules({ path }) {
      updateSettings(home, ({ accepted_plan_rules: { [path]: _forgotten, ...others } }) => ({
        accepted_plan_rules: others,
      }));
      return null;
    },
  } satisfies Partial<Calls>;
}
