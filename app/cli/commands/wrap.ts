import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { isatty } from "node:tty";
import { Halt, orThrow } from "../../../engine/core/halt.ts";
import type { NewEvent } from "../../../engine/ledger/events.ts";
import { receiptLines, usageWords } from "../../../engine/ledger/folds/wording.ts";
import { DesktopLink } from "../../../engine/outside/desktop-link.ts";
import { wrap as wrapProgram } from "../../../engine/outside/wrap.ts";
import { loadPlan } from "../../../engine/plan/load.ts";
import type { ApprovalRequest } from "../../../engine/policy/approvals/requests.ts";
import { modelEntry, noModel } from "../../../engine/run/choose-model.ts";
import { Engine } from "../../../engine/run/engine.ts";
import type { Spawned } from "../../../engine/sandbox/process.ts";
import { dataFolder } from "../../../engine/settings/data-folder.ts";
import type { ModelSettings } from "../../../engine/settings/schema.ts";
import { requireSettings, settingsPath } from "../../../engine/settings/store.ts";
import { realLocation } from "../../../engine/workspace/paths.ts";
import { endpointFromFlags, type ModelFlags, modelFromFlags } from "../model-flags.ts";
import { suspendBetweenWrites } from "../suspend.ts";
import { oneLine, printError } from "../terminal.ts";

interface WrapFlags extends ModelFlags {
  plan?: string;
  maxCost?: number;
  workspace?: string;
  read?: string[];
  env?: string[];
}

const usage = (message: string): Halt => new Halt("G6_E_INPUT_VALIDATION", message);
const say = (text: string): void => printError(`holdpoint: ${oneLine(text)}`);

function namedModel(flags: WrapFlags): ModelSettings | null {
  if (flags.replies !== undefined || flags.textTools)
    throw usage("wrap forwards the program's own requests to a server, so --replies and --text-tools do not apply.");
  if (flags.modelUrl !== undefined) return endpointFromFlags(flags);
  const chosen = modelFromFlags(flags);
  if (typeof chosen !== "string") return null;
  const settings = requireSettings(dataFolder());
  const entry = modelEntry(settings, chosen) ?? settings.models.find(({ model }) => model === chosen);
  if (!entry) throw noModel(chosen);
  return entry;
}

function howToAllow(request: ApprovalRequest & { kind: "tool_call" }): string {
  const { call, rule, grantable } = request;
  const pass = JSON.stringify({ tool: call.tool, action: "pass" });
  const byRule = grantable ? `, or add ${pass} to "rules" in ${settingsPath(dataFolder())}` : "";
  return `${call.tool} was refused, as there is nobody to ask. ${rule.reason} To allow it, open the Holdpoint app and approve it there${byRule}.`;
}

/** The program owns the terminal, so only what a person must know goes to stderr. */
function reporter({ workspace }: WrapFlags): (event: NewEvent) => void {
  const open = new Map<string, ApprovalRequest>();
  return (event) => {
    if (event.kind === "run_started")
      say(
        `run ${event.run_id.slice(0, 8)}, ${workspace === undefined ? "unconfined" : `confined to ${resolve(workspace)}`}`,
      );
    else if (event.kind === "notice" && event.level === "warning") say(event.message);
    else if (event.kind === "request_opened") open.set(event.request.request_id, event.request);
    else if (event.kind === "request_closed") {
      const request = open.get(event.request_id);
      open.delete(event.request_id);
      if (event.resolution.outcome !== "unattended") return;
      if (request?.kind === "tool_call") say(howToAllow(request));
      if (request?.kind === "consent")
        say("The plan's pass rules do nothing until you accept them in the Holdpoint app.");
    }
  };
}

/** A signal for Holdpoint is meant for the program. Before that has started, it ends the run. */
function passSignals(engine: Engine, program: () => Spawned | null): void {
  for (const signal of ["SIGINT", "SIGQUIT", "SIGTERM", "SIGHUP"] as const)
    process.on(signal, () => {
      const child = program();
      // A key that was pressed has reached a program in the terminal's foreground already.
      const heard = child?.inForeground && (signal === "SIGINT" || signal === "SIGQUIT") && [0, 1, 2].some(isatty);
      if (!child)
        for (const run of engine.runs.values())
          run.halt(new Halt("G6_E_INTERRUPTED", `The run was ended by ${signal}.`));
      // Windows has no signals to pass on, and would end only the cmd.exe in front of a script.
      else if (!heard) process.platform === "win32" ? child.kill() : child.process.kill(signal);
    });
}

export async function wrap(command: [string, ...string[]], flags: WrapFlags): Promise<number> {
  const { maxCost, workspace, read = [], env: variables = [] } = flags;
  if (workspace === undefined && read.length + variables.length > 0)
    throw usage("--read and --env go with --workspace.");
  const missing = read.find((path) => !existsSync(path));
  if (missing) throw usage(`--read names ${missing}, which is not there.`);
  const plan = flags.plan === undefined ? null : orThrow(loadPlan(flags.plan));
  const model = namedModel(flags);
  suspendBetweenWrites();
  const desktop = new DesktopLink();
  const engine = await Engine.open({ host: "cli", askPerson: desktop.attend });
  desktop.attach(engine);
  let program: Spawned | null = null;
  passSignals(engine, () => program);
  try {
    const wrapped = await wrapProgram(engine, {
      command,
      plan,
      model,
      maxCost,
      workspace,
      read: read.map((path) => realLocation(resolve(path))),
      variables,
      onEvent: reporter(flags),
      onStart: (child) => {
        program = child;
      },
    });
    const { exit_status, status, message, suggested_action, code, receipt } = wrapped;
    // A program that failed has said why itself.
    if (!exit_status && status !== "draft") say(`${message.replace(/(?<![.!?])$/, ".")} ${suggested_action} (${code})`);
    for (const line of receipt ? receiptLines(receipt) : []) say(line);
    if (exit_status === null) say(usageWords(wrapped.usage));
    return exit_status ?? 1;
  } finally {
    await engine.close();
    await desktop.close();
  }
}
