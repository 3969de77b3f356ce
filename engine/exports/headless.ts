import { setTimeout as sleep } from "node:timers/promises";
import { AgentSpec, type AgentSpecInput } from "../agent/spec.ts";
import { Halt } from "../core/halt.ts";
import { DesktopLink } from "../outside/desktop-link.ts";
import { runProgram } from "../outside/program/index.ts";
import { planFromValue } from "../plan/from-value.ts";
import type { Plan } from "../plan/load.ts";
import type { AskPerson } from "../policy/approvals/desk.ts";
import { Engine, type EngineOptions, type StartOptions } from "../run/engine.ts";
import type { LeafOutcome } from "./outcome.ts";
import { checkPlan, dryRun, liveRun, type RunResult } from "./results.ts";

export interface HeadlessOptions extends StartOptions, Pick<EngineOptions, "home"> {
  /** True unless set: no model is asked and nothing runs. */
  dryRun?: boolean;
  /** Aborting kills the run. */
  signal?: AbortSignal;
}

/** How often a request that waits at the terminal is offered to an app that was not there. */
const OFFER_AGAIN_MS = 500;

/** The first answer wins. Null once nobody is left to give one. */
function atBoth(desktop: AskPerson, terminal: AskPerson): AskPerson {
  return (request, closed, editFault) => {
    let terminalWaits = true;
    const atTerminal = terminal(request, closed, editFault).finally(() => {
      terminalWaits = false;
    });
    // The app may open, or restart, while the terminal is still asking.
    const onDesktop = async (): ReturnType<AskPerson> => {
      const answer = await desktop(request, closed, editFault);
      return answer ?? (terminalWaits ? sleep(OFFER_AGAIN_MS, null, { signal: closed }).then(onDesktop) : null);
    };
    return Promise.any([atTerminal, onDesktop()].map(async (place) => (await place) ?? Promise.reject())).catch(
      () => null,
    );
  };
}

/** Runs a plan in this process. Its requests go to the app when that is open, and to `terminal` where there is one. */
export async function runHeadless(
  plan: Plan,
  host: EngineOptions["host"],
  options: HeadlessOptions,
  terminal?: AskPerson,
): Promise<RunResult> {
  const { signal, home } = options;
  const desktop = new DesktopLink();
  const engine = await Engine.open({
    host,
    home,
    runProgram,
    askPerson: terminal ? atBoth(desktop.attend, terminal) : desktop.attend,
  });
  const passOnAbort = (): void => {
    if (!signal?.aborted) return;
    for (const run of engine.runs.values()) {
      if (!(signal.reason instanceof Halt)) run.kill("its caller aborted it");
      else if (options.park) run.interrupt(signal.reason);
      else run.halt(signal.reason);
    }
  };
  desktop.attach(engine.on("change", passOnAbort));
  signal?.addEventListener("abort", passOnAbort);
  try {
    return await (options.dryRun === false ? liveRun : dryRun)(engine, plan, options);
  } finally {
    signal?.removeEventListener("abort", passOnAbort);
    await engine.close();
    await desktop.close();
  }
}

/** `check`, in a process that has no engine. */
export async function checkHeadless(
  plan: Plan,
  host: EngineOptions["host"],
  options: Parameters<typeof checkPlan>[2],
): ReturnType<typeof checkPlan> {
  const engine = await Engine.open({ host });
  return checkPlan(engine, plan, options).finally(() => engine.close());
}

export interface AgentTask {
  agent?: AgentSpecInput | null;
  task?: string;
  deadline_s?: number;
}

/** One agent and one task, as a plan of one node. */
export function planOfTask({ agent, task = "", deadline_s = 600 }: AgentTask, dir: string | null): Plan {
  if (!agent || task.trim() === "")
    throw new Halt("G6_E_AGENT_SMOLAGENTS_AGENT_REQUIRED", "An agent and a task are needed.", "Give both.");
  return planFromValue(
    { goal: task, agent: AgentSpec.parse(agent), resource_bounds: { max_execution_seconds: deadline_s } },
    dir,
  );
}

/** The outcome of the one leaf, where it was reached, over that of the run. */
export type AgentResult = Omit<RunResult, "usage"> &
  Partial<Omit<LeafOutcome, keyof RunResult>> & { code: string; usage: RunResult["usage"] };

export function asAgentResult(result: RunResult): AgentResult {
  return {
    ...result.nodes[0],
    ...result,
    usage: result.nodes[0]?.usage ?? result.usage,
    code: result.warning_card.code,
  };
}

export function runPlan(plan: Plan, options: HeadlessOptions = {}): Promise<RunResult> {
  return runHeadless(plan, "library", options);
}

/** Runs one agent on the caller's own model and tools. A workspace is relative to the current folder. */
export async function runAgent(task: AgentTask, options: HeadlessOptions = {}): Promise<AgentResult> {
  return asAgentResult(await runPlan(planOfTask(task, process.cwd()), options));
}
