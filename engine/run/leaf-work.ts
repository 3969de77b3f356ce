import { runCodeAgent } from "../agent/code-agent.ts";
import type { EventSink } from "../agent/events.ts";
import type { Gate, LoopContext } from "../agent/gate.ts";
import type { Model } from "../agent/models/types.ts";
import { runToolAgent } from "../agent/tool-agent.ts";
import { Halt } from "../policy/halt.ts";
import { Sandbox } from "../sandbox/sandbox.ts";
import type { Settings } from "../settings/schema.ts";
import type { Continuation } from "./continuation.ts";
import type { LeafControls } from "./controls.ts";
import type { Leaf } from "./leaves.ts";
import type { LiveRun } from "./live-run.ts";
import type { PlanFiles } from "./plan-files.ts";
import { ToolGate } from "./tool-gate.ts";
import type { Toolbox } from "./toolbox.ts";

export interface Workshop {
  run: LiveRun;
  model: Model;
  settings: Settings;
  files: PlanFiles;
  toolbox: Toolbox;
  continuation: Continuation;
}

export interface Assignment {
  leaf: Leaf;
  task: string;
  seed: number;
  controls: LeafControls;
}

function gateFor(run: LiveRun, { leaf, controls }: Assignment, toolGate: ToolGate): Gate {
  return {
    async beginTurn(step) {
      const why = await run.steering.step(leaf, { type: "model", step });
      if (why !== null)
        throw new Halt("G6_E_APPROVAL_REJECTED", `The next turn was ${why}`, "Continue the run to go on.");
      return run.steering.takeNotes();
    },
    admitModelCall: (item, inputTokens, maxOutputTokens) =>
      controls.admit("llm_call", { model: { item, inputTokens, maxOutputTokens } }),
    async admitCode(code) {
      await controls.admit("code_execute");
      if (!run.steering.stepping) return { run: true };
      const why = await run.steering.step(leaf, { type: "code", code });
      if (why !== null) return { run: false, told: `The code did not run. It was ${why}` };
      await controls.admit("code_execute");
      return { run: true };
    },
    admitTool: (call, item) => toolGate.admit(call, item),
  };
}

function sinkFor({ run, continuation }: Workshop, { leaf, controls }: Assignment): EventSink {
  let outwardDigest: string | null = null;
  return run.sinkAt(leaf.node_id, (event) => {
    controls.observe(event);
    if (event.kind === "tool_started") outwardDigest = event.outward ? event.digest : null;
    if (event.kind === "tool_finished" && event.status === "unknown" && outwardDigest) {
      continuation.outwardCalls.set(outwardDigest, "unknown");
    }
  });
}

/** Sets one agent to work behind the gate. Returns its answer, or throws why there is none. */
export async function workLeaf(workshop: Workshop, assignment: Assignment): Promise<string> {
  const { run, model, settings, files, toolbox, continuation } = workshop;
  const { leaf, task, seed, controls } = assignment;
  const { agent } = leaf;
  const stopWatching = controls.watchTime((halt) => run.halt(halt));
  let sandbox: Sandbox | undefined;
  try {
    await controls.admit("llm_call");
    const sink = sinkFor(workshop, assignment);
    const workspace = files.workspaceOf(leaf);
    const tools = await toolbox.open(agent, run);
    const toolGate = new ToolGate({ run, leaf, controls, sink, workspace, tools, earlier: continuation.outwardCalls });
    const inputs = files.inputsOf(leaf, "text");
    const context: LoopContext = {
      agent,
      task,
      inputs,
      model,
      sink,
      signal: run.signal,
      gate: gateFor(run, assignment, toolGate),
    };
    if (agent.agent_type === "toolcalling")
      return await runToolAgent(
        context,
        [...tools.values()].map(({ tool }) => tool),
      );

    sandbox = await Sandbox.open({
      syntax: agent.syntax,
      // Python reads every name in this normal form.
      variables: Object.fromEntries(Object.entries(inputs).map(([name, text]) => [name.normalize("NFKC"), text])),
      seed,
      allowUnconfined: settings.allow_unconfined_code,
      signal: run.signal,
      onChild: (child) => run.children.track(child, "Python"),
    });
    return await runCodeAgent(context, sandbox);
  } finally {
    stopWatching();
    await sandbox?.close();
  }
}
