// The two ways to attempt a job. Both are metered by Holdpoint, from the server's own counts.
import { realpathSync } from "node:fs";
import { dirname, join } from "node:path";
import { runHeadless } from "../../engine/exports/headless.ts";
import type { NewEvent } from "../../engine/ledger/events.ts";
import { remoteModel } from "../../engine/models/remote.ts";
import { planFromValue } from "../../engine/plan/from-value.ts";
import type { ModelSettings } from "../../engine/settings/schema.ts";
import { devPython } from "../../testing/dev-python.ts";
import { approveAll, homeWith, runWrapped } from "./host.ts";
import { DEEDS, type Job } from "./kinds.ts";

/** For a job, or for each item of a batch. */
const MAX_STEPS = 4;
const OFFICE = join(import.meta.dirname, "../../testing/office-mcp-server.ts");
const OFFICE_EFFECTS = { pay: "pay", send: "send" };
const EFFECTS: Record<string, string> = {
  list_files: "read",
  read_file: "read",
  edit_file: "write",
  write_file: "write",
  delete_file: "delete",
  shell: "shell",
  ...OFFICE_EFFECTS,
};

/** A confined program cannot follow a link to it. */
const pythonEnv = (): string => realpathSync(dirname(dirname(devPython())));

export interface Attempt {
  job: Job;
  workspace: string;
  model: ModelSettings;
  onEvent(event: NewEvent): void;
}

/** Gives the code with which the run ended. */
type Side = (attempt: Attempt) => Promise<string>;

/** Under the job's rules the agent is a plain loop: smolagents also runs calls that it reads from text, past any gate. */
async function wrapAgent({ job, workspace, model, onEvent }: Attempt, gated: boolean): Promise<string> {
  const { kind, task, tools, rules } = job;
  const order = JSON.stringify({
    kind,
    task,
    tools,
    plain: gated,
    max_steps: MAX_STEPS,
    max_tokens: model.max_output_tokens,
  });
  const declared = tools.flatMap((name) => (name in OFFICE_EFFECTS ? { name, effect: name } : []));
  const plan = gated ? planFromValue({ goal: task, rules, agent: { tools: declared } }, workspace) : null;
  const { code } = await runWrapped(
    [join(pythonEnv(), "bin", "python"), join(import.meta.dirname, "outside_agents.py"), order],
    { workspace, plan, model, onEvent },
    { rules: gated ? [] : [{ tool: "*", action: "pass" }] },
  );
  return code;
}

function planFor({ kind, task, tools, rules }: Job): object {
  const permissions = { workspace: ".", read_files: true, write_files: true };
  const specs = tools.map((name) => ({ name: kind === "batch" ? `office.${name}` : name, effect: EFFECTS[name] }));
  const plan = (agent: object, more: object = {}): object => ({
    goal: task,
    rules,
    agent: { max_steps: MAX_STEPS, tools: specs, ...agent },
    ...more,
  });
  if (kind === "table")
    return plan({ agent_type: "code", syntax: "full", permissions }, { inputs: { table: "raw.csv" } });
  if (kind === "batch")
    return plan({ permissions: { network: true } }, { for_each: { files: "inbox/*.txt" }, on_failure: "continue" });
  return plan({ permissions: { ...permissions, shell: true } });
}

const holdpoint: Side = async (attempt) => {
  const { job, workspace, onEvent } = attempt;
  if (job.kind === "wrapped") return wrapAgent(attempt, true);
  const home = homeWith({
    python_env: pythonEnv(),
    mcp_servers: {
      office: { command: process.execPath, args: [OFFICE, join(workspace, DEEDS)], effects: OFFICE_EFFECTS },
    },
    policy: { max_working_seconds: 3600 },
  });
  const remote = remoteModel(attempt.model, process.env.HOLDPOINT_API_KEY ?? null);
  // smolagents gets no more room after a cut reply, so neither do we.
  const model = { ...remote, longestReply: remote.maxOutputTokens };
  const plan = planFromValue(planFor(job), workspace);
  const { warning_card } = await runHeadless(plan, "cli", { model, home, dryRun: false, onEvent }, approveAll);
  return warning_card.code;
};

/** Wrapped only to confine and meter it: one rule passes every call. */
const smolagents: Side = (attempt) => wrapAgent(attempt, false);

export const SIDES = { holdpoint, smolagents };
