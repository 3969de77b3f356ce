import { Halt } from "../core/halt.ts";
import { dataFolder } from "../settings/data-folder.ts";
import { AppConnection } from "./socket/connection.ts";
import type { Results, Sent } from "./socket/protocol.ts";

export interface ClientCall {
  tool: string;
  arguments?: Record<string, unknown>;
  /** Where its relative paths start; the current folder by default. */
  cwd?: string;
}

export interface OverseenRun {
  runId: string;
  /** The plan's tasks, in order. */
  leaves: { node_id: string; goal: string }[];
  /** Aborts at a kill, a refusal, a time limit or a lost connection. Pass it to every call that the agent makes. */
  signal: AbortSignal;
  /** Resolves, with any notes from the person, once the action may start. It may wait long; it rejects with a `code`. */
  turn(node: string, action: string, note?: string): Promise<string[]>;
  /** The same for a tool call, which also takes the gate. Its refusal leaves the run going. Report its `result`. */
  turn(node: string, action: string, call: ClientCall): Promise<string[]>;
  /** What was used since the last report. `output` is the task's answer, and ends it. */
  report(node: string, figures: Omit<Sent<"report">, "run_id" | "node">): Promise<void>;
  /** Ends the run, as a draft unless `error` is given, and closes the connection. */
  finish(error?: string): Promise<Results["finish"]>;
}

export interface OverseeOptions {
  /** The data folder; HOLDPOINT_HOME by default. */
  home?: string;
  /** The model's name, for the record and for its price in settings. */
  model?: string;
  /** Runs with the same key share rolling token windows. By default, those of an identical plan do. */
  key?: string;
}

/** Opens a plan in the running app, for your own agent loop to work through. */
export async function oversee(
  plan: Record<string, unknown>,
  { home = dataFolder(), ...about }: OverseeOptions = {},
): Promise<OverseenRun> {
  const connection = await AppConnection.open(home);
  const halted = new AbortController();
  connection.onLost = (why) => halted.abort(why);
  connection.onNotice = (notice) => {
    if (notice.event === "halted") halted.abort(Halt.of(notice));
  };
  const { run_id, leaves } = await connection.request("open", { plan, ...about }).catch((error: unknown) => {
    connection.close();
    throw error;
  });
  return {
    runId: run_id,
    leaves,
    signal: halted.signal,
    async turn(node: string, action: string, about?: string | ClientCall) {
      const more = typeof about === "object" && about !== null ? { cwd: process.cwd(), ...about } : { note: about };
      const { notes } = await connection.request("ask", { run_id, node, action, ...more });
      halted.signal.throwIfAborted();
      return notes;
    },
    async report(node, figures) {
      await connection.request("report", { ...figures, run_id, node });
    },
    finish: (error) => connection.request("finish", { run_id, error }).finally(() => connection.close()),
  };
}
