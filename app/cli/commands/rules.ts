import { resolve } from "node:path";
import { z } from "zod";
import { loadDocument } from "../../../engine/core/document/index.ts";
import { orThrow } from "../../../engine/core/halt.ts";
import { startOfJson } from "../../../engine/core/json/start.ts";
import { plural } from "../../../engine/core/plural.ts";
import { VERDICT_WORDS } from "../../../engine/ledger/folds/wording.ts";
import { tryCall } from "../../../engine/outside/try-call.ts";
import type { Rehearsal } from "../../../engine/policy/gate/replay.ts";
import { SavedRules } from "../../../engine/policy/gate/rule.ts";
import { ruleSetOf } from "../../../engine/settings/current.ts";
import { dataFolder } from "../../../engine/settings/data-folder.ts";
import { requireSettings } from "../../../engine/settings/store.ts";
import { expandHome } from "../../../engine/workspace/paths.ts";
import { readJsonLines } from "../json-lines.ts";
import { oneLine, printJson, printText } from "../terminal.ts";
import { readLedger, resolveRun } from "./ledger.ts";

const CHANGES_PRINTED = 20;

const HookCall = z.object({
  tool: z.string().min(1).max(200),
  arguments: z.record(z.string(), z.unknown()).default({}),
  cwd: z.string().min(1).max(4096).default("."),
});

export async function gate(file: string, { json }: { json?: boolean }): Promise<number> {
  const calls = readJsonLines(file, HookCall, '{"tool": …, "arguments": {…}, "cwd": …}');
  const home = dataFolder();
  const settings = requireSettings(home);
  const rules = ruleSetOf(settings);
  await readLedger(async (store) => {
    for (const call of calls) {
      const trial = await tryCall(
        { ...call, source: "hook", cwd: resolve(expandHome(call.cwd)) },
        { home, settings, rules, store },
      );
      if (json) printJson(trial, 0);
      else {
        const made = oneLine(`${call.tool} ${startOfJson(call.arguments, 1000)}`).slice(0, 200);
        printText(`${VERDICT_WORDS[trial.verdict].padEnd(8)} ${made}\n${" ".repeat(9)}${oneLine(trial.reason)}`);
      }
    }
  });
  return 0;
}

function rehearsalLines({ calls, held_before, held_after, changed, unknown, changes }: Rehearsal): string[] {
  return [
    `Of ${plural(calls, "recorded call")}, ${held_before} ${held_before === 1 ? "was" : "were"} held. Under these rules, ${held_after} would be.`,
    ...(unknown > 0 ? [`Not known for ${plural(unknown, "call")}, recorded without a fact that a rule needs.`] : []),
    `${plural(changed, "verdict")} would change${changed > CHANGES_PRINTED ? ". The latest:" : changed > 0 ? ":" : "."}`,
    ...changes
      .slice(0, CHANGES_PRINTED)
      .map(
        ({ run_id, tool, arguments: args, before, after }) =>
          `  ${run_id.slice(0, 8)}  ${VERDICT_WORDS[before]} → ${VERDICT_WORDS[after]}  ${oneLine(`${tool} ${args}`).slice(0, 160)}`,
      ),
  ];
}

export async function rehearse(runs: string[], flags: { rules: string; json?: boolean }): Promise<number> {
  const rules = orThrow(loadDocument(flags.rules, SavedRules));
  const outside = requireSettings(dataFolder()).outside.rules;
  const result = await readLedger(async (ledger) => {
    const named = await Promise.all(runs.map((prefix) => resolveRun(ledger, prefix)));
    return ledger.rehearse({
      rules,
      outside,
      run_ids: named.length > 0 ? named.map(({ run_id }) => run_id) : undefined,
    });
  });
  if (flags.json) printJson(result);
  else printText(rehearsalLines(result).join("\n"));
  return 0;
}
