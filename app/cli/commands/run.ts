import { Halt, orThrow } from "../../../engine/core/halt.ts";
import { checkHeadless, runHeadless } from "../../../engine/exports/headless.ts";
import { troubleWords } from "../../../engine/ledger/folds/calls.ts";
import { receiptLines, usageWords } from "../../../engine/ledger/folds/wording.ts";
import { guidedExample } from "../../../engine/plan/examples.ts";
import { loadPlan, type Plan, parsePlan } from "../../../engine/plan/load.ts";
import { personAt } from "../../../engine/policy/approvals/person.ts";
import type { Carried } from "../../../engine/run/continuing/forecast.ts";
import type { RunChoices } from "../../../engine/run/preparation.ts";
import { CurrentSettings } from "../../../engine/settings/current.ts";
import { dataFolder } from "../../../engine/settings/data-folder.ts";
import { requireSettings } from "../../../engine/settings/store.ts";
import { Webhooks } from "../../../engine/webhooks/webhooks.ts";
import { askAtTerminal, atTerminal } from "../ask-at-terminal.ts";
import { type ModelFlags, modelFromFlags } from "../model-flags.ts";
import { preflightLines, progressPrinter } from "../progress.ts";
import { suspendBetweenWrites } from "../suspend.ts";
import { exitStatus, oneLine, printAnswer, printCard, printError, printJson, printText } from "../terminal.ts";
import { resolveRun, withLedger } from "./ledger.ts";

export interface RunFlags extends ModelFlags {
  live?: boolean;
  strict?: boolean;
  park?: boolean;
  followUp?: string;
  acceptGaps?: boolean;
  continue?: string;
  drop?: Carried[];
  json?: boolean;
}

export async function check(file: string, flags: RunFlags): Promise<number> {
  const result = await checkHeadless(orThrow(loadPlan(file)), "cli", { model: modelFromFlags(flags) });
  if (flags.json) printJson(result);
  else {
    for (const { node_id, goal, agent_type, program, limits, sandbox, allowed_imports, tools } of result.nodes) {
      const agent = program ? `the program ${oneLine(program.name)}` : `${agent_type} agent`;
      printText(
        `${node_id}  ${oneLine(goal)}\n  ${agent}: ${limits.max_steps} steps, ${limits.max_tool_calls} tool calls, ${limits.wall_clock_s} s`,
      );
      if (program) printText(`  ${oneLine(program.does)}`);
      if (sandbox) printText(`  Sandbox: ${sandbox.holds}\n  Imports: ${allowed_imports.join(", ") || "any"}`);
      for (const { name, effect, does } of tools) printText(`  ${name} (${effect}): ${does}`);
    }
    printText(["", ...preflightLines(result.preflight)].join("\n"));
  }
  return exitStatus(result);
}

async function execute(plan: Plan, model: RunChoices["model"], flags: RunFlags): Promise<number> {
  suspendBetweenWrites();
  const interruption = new AbortController();
  const interrupt = (signal: string): void =>
    interruption.abort(new Halt("G6_E_INTERRUPTED", `The run was ended by ${signal}.`, "Continue it with --continue."));
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"] as const) process.on(signal, interrupt);
  const terminal = atTerminal() && requireSettings(dataFolder()).terminal_approvals ? askAtTerminal : undefined;
  const onEvent = flags.json && !terminal ? undefined : progressPrinter();
  const options = {
    model,
    dryRun: !flags.live,
    acceptGaps: flags.acceptGaps,
    continues: flags.continue,
    drop: flags.drop,
    park: flags.park,
    followUp: flags.followUp ? { text: flags.followUp, ...personAt("terminal") } : undefined,
    signal: interruption.signal,
    onEvent,
  };
  const result = await runHeadless(plan, "cli", options, terminal);
  const trouble = troubleWords(result.calls);
  if (flags.json) printJson(result);
  else if (result.preflight) {
    printText(preflightLines(result.preflight).join("\n"));
    printCard(result);
  } else {
    const { message, suggested_action, code } = result.warning_card;
    const label = `${result.status === "draft" ? "Draft" : code === "G6_E_PARKED" ? "Parked" : "Not finished"}${result.scripted ? ", from scripted replies" : ""}${trouble && ` (${trouble})`}`;
    printError(
      [
        "",
        `${label}: ${message}`,
        `${suggested_action} (${code})`,
        ...(result.receipt ? receiptLines(result.receipt) : []),
        [usageWords(result.usage), trouble].filter(Boolean).join(" · "),
        "",
      ].join("\n"),
    );
    if (result.output) printAnswer(result.output);
  }
  return flags.strict && trouble ? 1 : exitStatus(result);
}

async function whatToRun(file: string | undefined, flags: RunFlags): Promise<Parameters<typeof execute>> {
  const given = file === undefined ? null : orThrow(loadPlan(file));
  const model = modelFromFlags(flags);
  const prefix = flags.continue;
  if (flags.drop && prefix === undefined) throw new Halt("G6_E_INPUT_VALIDATION", "--drop needs --continue RUN.");
  if (flags.followUp !== undefined && (prefix === undefined || flags.followUp.trim() === ""))
    throw new Halt("G6_E_INPUT_VALIDATION", "--follow-up needs a request, and --continue RUN.");
  const started =
    prefix === undefined
      ? undefined
      : await withLedger(async (ledger) => (await ledger.view((await resolveRun(ledger, prefix)).run_id))?.started);
  const plan = given ?? (started && orThrow(parsePlan(started.plan.text, started.plan.path)));
  if (!plan) throw new Halt("G6_E_INPUT_VALIDATION", "Give a plan's file, or --continue RUN.");
  return [plan, model, { ...flags, continue: started?.run_id }];
}

export async function run(file: string | undefined, flags: RunFlags): Promise<number> {
  const chosen = await whatToRun(file, flags).catch(async (error: unknown) => {
    // Under cron, nobody reads that the plan's file is gone.
    const webhooks = new Webhooks(new CurrentSettings(dataFolder()), console.error);
    if (flags.live) webhooks.refused(file ?? "A run", error);
    await webhooks.close();
    throw error;
  });
  return execute(...chosen);
}

export function demo({ json }: { json?: boolean }): Promise<number> {
  const { plan, model } = guidedExample({ paceMs: atTerminal() ? 15 : 0 });
  if (!json)
    printError(
      "The guided example. Only the model's replies are scripted: the code, the refusal and the breakpoint are real.\n",
    );
  return execute(plan, model, { live: true, json });
}
