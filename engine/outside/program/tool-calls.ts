import { isDeepStrictEqual } from "node:util";
import { digestOf } from "../../core/digest.ts";
import { Halt, refusalOf } from "../../core/halt.ts";
import type { Admission } from "../../policy/gate/admit.ts";
import type { Admitted, CallRequest } from "../../policy/gate/call-request.ts";
import type { ToolProfile } from "../../policy/gate/facts.ts";
import type { TaskChanges } from "../../run/changes/task-changes.ts";
import type { Lane } from "../../run/lane.ts";
import type { Task } from "../../run/task.ts";
import { profileOfOutside } from "../../tools/outside-tools.ts";
import type { CallVerdict, ReadCall, Result } from "../gateway/oversight.ts";
import { placeOf } from "../place.ts";
import { reportedResult } from "../results.ts";

const BY_PROVIDER: ToolProfile = {
  facts: { known: "network", declared: "network", online: true, by_provider: true },
  paths: () => [],
};
const NEVER_MADE = {
  status: "cancelled",
  code: "G6_E_AGENT_TOOL_FAILED",
  told: "The program left before it got this call.",
} as const;

/** The calls that a program's model asks for. Each takes the gate before the program hears of it. */
export class ToolCalls {
  readonly #run: Lane;
  readonly #task: Task;
  readonly #folder: string;
  readonly #changes: TaskChanges;
  /** By exchange, until the program has them. */
  readonly #passed = new Map<number, Admission[]>();
  #running: Admission[] = [];
  /** By a digest of its definition: null once a provider's tool is allowed, or why it is not. */
  readonly #providerTools = new Map<string, Promise<string | null>>();

  constructor(run: Lane, task: Task, folder: string, changes: TaskChanges) {
    this.#run = run;
    this.#task = task;
    this.#folder = folder;
    this.#changes = changes;
  }

  /** The cards of one turn open together. `signal` withdraws them. */
  decide(exchange: number, step: number, calls: readonly ReadCall[], signal: AbortSignal): Promise<CallVerdict[]> {
    const passed: Admission[] = [];
    this.#passed.set(exchange, passed);
    return Promise.all(
      calls.map(async (call): Promise<CallVerdict> => {
        const admission = this.#open(call, this.#profileOf(call), { step, signal });
        if (call.fault) {
          const code = "G6_E_AGENT_TOOL_FAILED";
          return {
            run: false,
            told: admission.finish({ status: "failed", code, told: `[${code}] ${call.fault}` }).told,
          };
        }
        const admitted = await this.#proceed(admission);
        if (admitted.verdict === "refused") return { run: false, told: admitted.told };
        if (signal.aborted) admission.finish(NEVER_MADE);
        passed.push(admission);
        const { arguments: edited } = admission.call;
        return edited === call.arguments ? { run: true } : { run: true, edited };
      }),
    );
  }

  handOver(exchange: number): void {
    this.#running.push(...(this.#passed.get(exchange) ?? []));
    this.#passed.delete(exchange);
  }

  endExchange(exchange: number): void {
    for (const admission of this.#passed.get(exchange) ?? []) admission.finish(NEVER_MADE);
    this.#passed.delete(exchange);
  }

  results(results: readonly Result[]): void {
    for (const { call, text, failed } of results) {
      // Conversations side by side can use the same ids.
      const same = this.#running.filter((each) => each.call.call_id === call.id);
      const admission = same.find((each) => isDeepStrictEqual(each.call.arguments, call.arguments)) ?? same[0];
      admission?.finish(reportedResult({ status: failed ? "failed" : "ok", text }));
      this.#running = this.#running.filter((each) => each !== admission);
    }
  }

  /** Each is asked about once. Only a yes, or a person's no, stands for the rest of the task. */
  async allowProviderTools(tools: readonly ReadCall[], signal: AbortSignal): Promise<string | null> {
    const refusals = await Promise.all(
      tools.map((tool) => {
        const key = digestOf([tool.name, tool.arguments]);
        const answer = this.#providerTools.get(key) ?? this.#askForProviderTool(tool, key, signal);
        this.#providerTools.set(key, answer);
        return answer;
      }),
    );
    return refusals.find((refusal) => refusal !== null) ?? null;
  }

  /** Null if a person, or a rule, lets a program work although its changes cannot all be undone. */
  async allowWithoutUndo(program: string, not_undoable: string): Promise<string | null> {
    const call = { id: "program", name: "program", arguments: { program, not_undoable } };
    const admission = this.#open(
      call,
      { facts: { known: "write", declared: "write", online: false }, paths: () => [] },
      {},
    );
    const admitted = await admission.proceed();
    if (admitted.verdict === "refused") return admitted.reason;
    admission.finish(reportedResult({ status: "ok", text: "The program may start." }));
    return null;
  }

  async #askForProviderTool(tool: ReadCall, key: string, signal: AbortSignal): Promise<string | null> {
    if (tool.fault) return tool.fault;
    const admission = this.#open(tool, BY_PROVIDER, { signal });
    const admitted = await this.#proceed(admission);
    if (admitted.verdict === "refused") {
      if (admitted.status !== "rejected") this.#providerTools.delete(key);
      return `The provider would run ${tool.name} by itself, which was not allowed. ${admitted.reason}`;
    }
    admission.finish(
      reportedResult({ status: "ok", text: `The provider may use ${tool.name} for the rest of this task.` }),
    );
    return null;
  }

  #profileOf({ name, arguments: args }: ReadCall): ToolProfile {
    const declared = this.#task.leaf.agent.tools.find((spec) => spec.name === name);
    const profileFor = (given: ReadCall["arguments"]): ToolProfile =>
      profileOfOutside({ source: "gateway", tool: name, arguments: given, declared }, this.#run.settings);
    // A person can edit these calls, so their paths are read afresh each time.
    return {
      ...profileFor(args),
      paths: (given) => profileFor(given).paths(given),
      possiblePaths: (given) => profileFor(given).possiblePaths?.(given) ?? [],
      preview: async (given, paths) => profileFor(given).preview?.(given, paths),
      editFault: () => null,
    };
  }

  #open({ id, name, arguments: args }: ReadCall, tool: ToolProfile, more: Partial<CallRequest>): Admission {
    const call = { call_id: id, tool: name, arguments: args };
    return this.#task.openCall(
      { call, tool, ...more },
      { ...placeOf(this.#folder, tool), source: "gateway", permissions: null },
    );
  }

  async #proceed(admission: Admission): Promise<Admitted> {
    try {
      return (await admission.proceed(Promise.resolve())) ?? (await this.#changes.atCard(() => admission.proceed()));
    } catch (error) {
      this.#run.halt(Halt.of(refusalOf(error)));
      throw error;
    }
  }
}
