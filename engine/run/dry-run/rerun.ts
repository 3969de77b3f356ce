import { existsSync } from "node:fs";
import { type Leaf, planKeyOf } from "../../plan/leaves.ts";
import { planRulesOf } from "../../plan/rules.ts";
import { decide } from "../../policy/gate/decide.ts";
import { ruleSetOf } from "../../settings/current.ts";
import { classified } from "../../tools/toolbox.ts";
import type { Preparation } from "../preparation.ts";
import type { DryHost } from "./host.ts";

/**
 * A second run meets what the first left: its files exist, and its payments are repeats. So the last run's calls are
 * decided again, on today's disk, history and rules. Gives the gate's reason for each that would be held.
 */
export async function likelyApprovals(
  { frozen, settings, continuation, files }: Preparation,
  { ledger }: DryHost,
  leaves: readonly Leaf[],
  heldTools: readonly string[],
): Promise<string[]> {
  const withTools = new Map(
    leaves.filter(({ agent }) => agent.tools.length > 0 && !agent.program).map((leaf) => [leaf.node_id, leaf]),
  );
  if (!ledger || withTools.size === 0) return [];
  const key = planKeyOf(frozen);
  const saved = ruleSetOf(settings);
  const ofPlan = planRulesOf(frozen, key, true);
  const continues = continuation.earlier?.run_ids ?? [];
  const reasons: string[] = [];
  for (const { decided, started } of await ledger.lastCalls(key)) {
    const { call, facts } = decided;
    const leaf = withTools.get(decided.node_id ?? "");
    if (!facts || !leaf?.agent.tools.some(({ name }) => name === call.tool)) continue;
    if (facts.folder !== files?.workspaceRoot(leaf)) continue;
    const { name = call.tool, digest, once = false } = started;
    const [server, ...tool] = name.split(".");
    const { onceBy } = classified(settings, server, tool.join("."));
    const identity = { name, arguments: call.arguments, digest, once, onceBy };
    const history = await ledger.callHistory({ run_id: "", item: 0, continues, identity, charges: [] });
    const repeat = once || !facts.undoable ? history.repeat : null;
    const paths = facts.paths.map((path) => ({ ...path, exists: existsSync(path.real) || undefined }));
    const rules = { ...saved, rules: [...saved.rules, ...ofPlan(leaf.node_id)] };
    const { verdict, reason } = decide(call, { ...facts, paths, repeat }, rules, () => 0);
    if (verdict === "hold" && (repeat || !heldTools.includes(call.tool))) reasons.push(reason);
  }
  return reasons;
}
