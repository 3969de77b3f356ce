import { relative } from "node:path";
import type { Lost } from "../../sandbox/child.ts";
import { CONFINED_BY } from "../../sandbox/confinement/probe.ts";
import { limitRealTime } from "../../sandbox/protocol.ts";
import { LIMITS } from "../../sandbox/rules.ts";
import type { StepLimits, StepOptions, StepResult } from "../../sandbox/types.ts";
import type { ConfinedWorkspace } from "./confined-workspace.ts";
import { Ends } from "./ends.ts";
import type { Guards } from "./guarded.ts";
import { PICTURES, PythonChild, type PythonSetup } from "./python-child.ts";

const KEPT = { start: LIMITS.stdout_chars, end: 4000 };
const EXPOSED = "a secret or another guarded file has come into the workspace, or been replaced";
const GONE = "All variables and imports are gone, and no step is run again. Files stay as they are.";

export interface FullStep {
  result: StepResult;
  /** Whether it cost the child its life. */
  lost: boolean;
  /** As base64. */
  pictures: string[];
  /** The module that it could not import. */
  missing: string | null;
  /** From the workspace: the secrets that it could not see, and the new files that were renamed to NAME.held. */
  hidden: string[];
  set_aside: string[];
}

type Ending = Lost | Extract<Awaited<ReturnType<PythonChild["next"]>>, { type: "done" }>;

/**
 * One agent's ordinary Python: a long-lived confined child, which runs only while a step does. It is never rebuilt by
 * a replay, since its steps have effects.
 */
export class FullPython {
  readonly #workspace: ConfinedWorkspace;
  readonly #setup: PythonSetup & Pick<StepLimits, "network">;
  #child: PythonChild | null = null;
  #steps = 0;

  constructor(workspace: ConfinedWorkspace, setup: PythonSetup & Pick<StepLimits, "network">) {
    this.#workspace = workspace;
    this.#setup = setup;
  }

  /** The child ends with its workspace. */
  async run(code: string, options: StepOptions): Promise<FullStep> {
    const { timeoutS, limitTime = limitRealTime, onOutput = () => {} } = options;
    const workspace = this.#workspace;
    const guards = await workspace.guards();
    const output = new Ends(KEPT, onOutput);
    const pictures: string[] = [];
    const child = await this.#childFor(guards, output);
    const began = performance.now();
    const cancel = limitTime(timeoutS, () => child.kill(`took longer than ${timeoutS}s and was killed`, true));
    let ending: Ending;
    const set_aside: string[] = [];
    try {
      const printed = child.begin(code, `<step ${++this.#steps}>`, (text) => output.add(text));
      ending = await this.#follow(child, { pictures, set_aside }, options);
      await printed;
      await this.#suspend(child);
    } catch (error) {
      child.kill("was stopped");
      throw error;
    } finally {
      cancel();
      if (child.lost) await child.gone;
      set_aside.push(...(await workspace.setAside()));
    }
    const { lost } = child;
    if (lost) this.#child = null;
    const done = ending.type === "done" && !lost ? ending : null;
    const error = lost ? `The step ${lost.why}. ${GONE}` : (done?.error ?? null);
    const result: StepResult = {
      status: lost?.timedOut ? "timeout" : error === null ? "ok" : "error",
      ran: done?.ran ?? true,
      stdout: output.text(),
      stdout_cut: output.cut > 0,
      error,
      violations: [],
      answer: error === null ? (done?.answer ?? null) : null,
      ms: performance.now() - began,
      os_sandbox: true,
      isolation: CONFINED_BY,
      limits: { timeout_s: timeoutS, mem_mb: null, network: this.#setup.network },
    };
    const hidden = guards.hide.map((path) => relative(workspace.cwd, path));
    return { result, lost: lost !== null, pictures, missing: done?.missing ?? null, hidden, set_aside };
  }

  /** Says in the step's output if the last one's child cannot go on. */
  async #childFor(guards: Guards, output: Ends): Promise<PythonChild> {
    const old = this.#child;
    if (old && !old.lost && old.isKeptFrom(guards)) {
      await this.#workspace.resume(old.spawned);
      return old;
    }
    if (old) {
      const why = old.lost ? "it had ended" : EXPOSED;
      output.add(`[Python was started afresh before this step, since ${why}. ${GONE}]\n`);
      old.kill("was replaced");
      await old.gone;
    }
    this.#child = null;
    this.#child = await PythonChild.start(this.#workspace, guards, this.#setup);
    return this.#child;
  }

  async #follow(
    child: PythonChild,
    { pictures, set_aside }: Pick<FullStep, "pictures" | "set_aside">,
    { onCall }: StepOptions,
  ): Promise<Ending> {
    for (;;) {
      const message = await child.next();
      if (message.type === "done" || message.type === "lost") return message;
      if (message.type === "picture" && pictures.length < PICTURES.pictures) pictures.push(message.base64);
      else if (message.type === "call" && onCall) await this.#call(child, message.id, () => onCall(message), set_aside);
      else child.kill("spoke out of turn");
    }
  }

  /** The step stands still meanwhile: the call may wait for a person, and no thread may move a path under the gate. */
  async #call(
    child: PythonChild,
    id: number | undefined,
    make: () => ReturnType<NonNullable<StepOptions["onCall"]>>,
    set_aside: string[],
  ): Promise<void> {
    const workspace = this.#workspace;
    await this.#suspend(child);
    if (child.lost) return;
    // What is new up to here is the step's. What is new after the call is a person's, or was approved by one.
    set_aside.push(...(await workspace.setAside()));
    if (child.lost) return;
    const reply = await make();
    const guards = await workspace.guards();
    if ("end" in reply) child.kill(reply.end);
    else if (!child.isKeptFrom(guards)) child.kill(`was ended after a tool call, since ${EXPOSED}`);
    else if (!child.lost) await workspace.resume(child.spawned).then(() => child.reply(id, reply));
  }

  async #suspend(child: PythonChild): Promise<void> {
    if (!child.lost && !(await this.#workspace.suspend(child.spawned)))
      child.kill("left processes that would not stand still, and was killed");
  }
}
