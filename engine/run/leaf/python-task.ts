import type { CodeCalls } from "../../agent/code-calls.ts";
import type { RunningCall } from "../../agent/gate.ts";
import { codeObservation } from "../../agent/prompts.ts";
import { plural } from "../../core/plural.ts";
import { pythonEnvOf } from "../../settings/python-env.ts";
import { keptPictures } from "../../tools/pictures.ts";
import { ToolError, type ToolOutput } from "../../tools/types.ts";
import { FullPython } from "../../workspace/confined/full-python.ts";
import type { ConfinedTask } from "../confined-task.ts";
import type { Lane } from "../lane.ts";
import type { Task } from "../task.ts";

interface Parts {
  run: Lane;
  task: Task;
  confined: ConfinedTask;
  calls: CodeCalls;
  variables: Record<string, string>;
}

/** A task's steps of full Python, under its gate, its clock and its kill. Nothing starts until one has passed. */
export class PythonTask {
  readonly #parts: Parts;
  readonly #missing = new Set<string>();
  #python: FullPython | null = null;

  constructor(parts: Parts) {
    this.#parts = parts;
  }

  /** Runs the code of a `python` call. It throws only if Python is lost: a step that raises is a result like any other. */
  step(call: RunningCall, code: string): Promise<ToolOutput> {
    return this.#parts.confined.finishing(this.#step(call, code));
  }

  async #step({ item, step }: RunningCall, code: string): Promise<ToolOutput> {
    const { run, task, confined, calls, variables } = this.#parts;
    const { permissions, code_timeout_s } = task.leaf.agent;
    const workspace = await confined.workspace();
    this.#python ??= new FullPython(workspace, {
      environment: pythonEnvOf(run.settings, run.dataFolder),
      variables,
      tools: calls.names,
      network: permissions.network ? "gated" : "refused",
    });
    const python = this.#python;
    const { result: ended, words } = await confined.hosts.during(step, () =>
      python.run(code, {
        timeoutS: code_timeout_s,
        limitTime: (seconds, onReached) => confined.limitTime(seconds, onReached),
        onOutput: (text) => run.stream(item, text),
        onCall: (call) => calls.make(call),
      }),
    );
    const { result, missing } = ended;
    const pictures = keptPictures(ended.pictures);
    const notes = [
      ...(pictures.length > 0 ? [`[The person is shown ${plural(pictures.length, "picture")} from this step.]`] : []),
      ...(missing ? [this.#tellOf(missing)] : []),
      ...confined.guardWords(ended.hidden, ended.set_aside),
      ...words,
      ...calls.words(result),
    ];
    const text = result.answer === null ? codeObservation(code, result, notes) : notes.join("\n");
    if (ended.lost) throw Object.assign(new ToolError(text), { pictures, step: result });
    return { text, pictures, step: result };
  }

  /** Warns the person once, and returns the words for the model. */
  #tellOf(name: string): string {
    if (!this.#missing.has(name))
      this.#parts.task.warn(
        `Python has no module ${name}. If it is a package, add it in Settings, under Python environment.`,
      );
    this.#missing.add(name);
    return `[${name} is not installed. Only the person can add it, and they have been told. Do without it, or say so in your answer.]`;
  }
}
