import { runCodeAgent } from "../agent/code-agent.ts";
import type { EventSink } from "../agent/events.ts";
import type { Gate, LoopContext } from "../agent/gate.ts";
import { runToolAgent } from "../agent/tool-agent.ts";
import { Halt } from "../core/halt.ts";
import type { Model } from "../models/types.ts";
import type { PlanFiles } from "../plan/files.ts";
import { Sandbox } from "../sandbox/sandbox.ts";
import type { Settings } from "../settings/schema.ts";
import type { Toolbox } from "../tools/toolbox.ts";
import type { Continuation } from "./continuation.ts";
import type { LiveRun } from "./live-run.ts";
import type { Task } from "./task.ts";
import { ToolGate } from "./tool-gate.ts";

/** A run that our own agents execute, with what they need. */
export interface PlanRun {
  run: LiveRun;
  model: Model;
  settings: Settings;
  files: PlanFiles;
  toolbox: Toolbox;
  continuation: Continuation;
}

function gateFor({ steering }: LiveRun, task: Task, toolGate: ToolGate): Gate {
  return {
    async beginTurn(step) {
      const why = await steering.step(task.leaf, { type: "model", step }, "The run ends, blocked.");
      if (why !== null)
        throw new Halt("G6_E_APPROVAL_REJECTED", `The next turn was ${why}`, "Continue the run to go on.");
      return steering.takeNotes();
    },
    admitModelCall: (item, inputTokens, maxOutputTokens) =>
      task.controls.admit("llm_call", { model: { item, inputTokens, maxOutputTokens } }),
    async admitCode(code) {
      const ifRejected = "It does not run, and the model reads your note.";
      const why = await task.admit("code_execute", {}, { type: "code", code }, ifRejected);
      return why === null ? { verdict: "run" } : { verdict: "refused", told: `The code did not run. It was ${why}` };
    },
    admitTool: (call, item) => toolGate.admit(call, item),
  };
}

function sinkFor({ run, continuation }: PlanRun, task: Task): EventSink {
  let outwardDigest: string | null = null;
  const record: EventSink["record"] = (event, item) => {
    if (event.kind === "tool_started") outwardDigest = event.outward ? event.digest : null;
    if (event.kind === "tool_finished" && event.status === "unknown" && outwardDigest)
      continuation.outwardCalls.set(outwardDigest, "unknown");
    task.record(event, item);
  };
  return {
    newItem: () => run.newItem(),
    record,
    commit(event, item) {
      record(event, item);
      return run.flush();
    },
    stream: (item, text) => run.stream(item, text),
  };
}

/** Sets one of our own agents to work on a task. Returns its answer, or throws why there is none. */
export async function runAgentOn(planRun: PlanRun, task: Task, prompt: string, seed: number): Promise<string> {
  const { run, model, settings, files, toolbox, continuation } = planRun;
  const { leaf, controls } = task;
  const { agent } = leaf;
  const sink = sinkFor(planRun, task);
  const workspace = files.workspaceOf(leaf);
  const tools = await toolbox.open(agent.tools, run);
  const toolGate = new ToolGate({ run, leaf, controls, sink, workspace, tools, earlier: continuation.outwardCalls });
  const inputs = files.inputsOf(leaf, "text");
  const gate = gateFor(run, task, toolGate);
  const context: LoopContext = { agent, task: prompt, inputs, model, sink, signal: run.signal, gate };
  if (agent.agent_type === "toolcalling")
    return runToolAgent(
      context,
      [...tools.values()].map(({ tool }) => tool),
    );

  const sandbox = await Sandbox.open({
    syntax: agent.syntax,
    // Python reads every name in this normal form.
    variables: Object.fromEntries(Object.entries(inputs).map(([name, text]) => [name.normalize("NFKC"), text])),
    seed,
    allowUnconfined: settings.allow_unconfined_code,
    signal: run.signal,
    onChild: (child) => run.children.track(child, "Python"),
  });
  return runCodeAgent(context, sandbox).finally(() => sandbox.close());
}
