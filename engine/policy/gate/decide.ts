import type { PathFacts } from "../../workspace/workspace.ts";
import type { Decision } from "./decision.ts";
import { type Effect, effectsOf, gravestEffect, isOutwardTool, type ToolFacts } from "./effects.ts";

export interface Granted {
  workspace: string | null;
  read_files: boolean;
  write_files: boolean;
  shell: boolean;
  network: boolean;
}

export interface CallFacts {
  call_id: string;
  tool: string;
  /** Null when the agent does not declare the tool. */
  facts: ToolFacts | null;
  reused: boolean;
  stopped: boolean;
  allowed_tools: readonly string[];
  permissions: Granted;
  paths: readonly Pick<PathFacts, "path" | "inside" | "exists" | "secret">[];
  /** Why a ceiling leaves no room for this call, if one does. */
  ceiling: string | null;
  /** What became of an identical outward call that was started before. */
  earlier: "done" | "unknown" | null;
  dry_run: boolean;
}

type Ruling = [verdict: Decision["verdict"], code: string, reason: string];

const PERMISSION_FOR: Record<Effect, Exclude<keyof Granted, "workspace"> | null> = {
  none: null,
  read: "read_files",
  write: "write_files",
  delete: "write_files",
  shell: "shell",
  network: "network",
  send: "network",
  pay: "network",
};

const HELD_BECAUSE: Partial<Record<Effect, string>> = {
  delete: "Deleting cannot be undone.",
  shell: "A shell command can do anything that your account can.",
  network: "This call reaches the network.",
  send: "What is sent cannot be taken back.",
  pay: "This call spends money.",
};

export function missingPermission(facts: ToolFacts, permissions: Granted): string | null {
  const needed = [
    ...effectsOf(facts).map((effect) => PERMISSION_FOR[effect]),
    facts.online ? ("network" as const) : null,
  ];
  return needed.find((permission) => permission !== null && !permissions[permission]) ?? null;
}

/** The rule that holds every call of a tool, whatever its arguments. */
function standingHold(facts: ToolFacts): Ruling | null {
  if (facts.known === null) return ["hold", "G6_E_AGENT_HELD_UNCLASSIFIED", "Settings do not say what this tool does."];
  const because = HELD_BECAUSE[gravestEffect(facts)] ?? (facts.online ? HELD_BECAUSE.network : undefined);
  return because ? ["hold", "G6_E_AGENT_HELD_EFFECT", because] : null;
}

function refusal(call: CallFacts, facts: ToolFacts): Ruling | null {
  if (call.allowed_tools.length > 0 && !call.allowed_tools.includes(call.tool)) {
    return ["refused", "G6_E_AGENT_TOOL_UNDECLARED", `The trusted policy's allowed_tools does not list ${call.tool}.`];
  }
  const missing = missingPermission(facts, call.permissions);
  if (missing) return ["refused", "G6_E_AGENT_PERMISSION", `${call.tool} needs the permission ${missing}.`];
  if (call.paths.length > 0 && call.permissions.workspace === null) {
    return ["refused", "G6_E_AGENT_PERMISSION", "This call names a path, and the agent has no workspace."];
  }
  const onFiles = effectsOf(facts).some((effect) => effect === "read" || effect === "write" || effect === "delete");
  if (onFiles && call.paths.length === 0)
    return ["refused", "G6_E_AGENT_PATHS_REQUIRED", "This call must name a path."];
  const outside = call.paths.find((path) => !path.inside);
  if (outside) return ["refused", "G6_E_AGENT_OUTSIDE_WORKSPACE", `${outside.path} is outside the workspace.`];
  return call.ceiling === null ? null : ["refused", "G6_E_AGENT_TOOL_LIMIT", call.ceiling];
}

function hold(call: CallFacts, facts: ToolFacts): Ruling | null {
  if (call.earlier === "done") {
    return [
      "hold",
      "G6_E_AGENT_HELD_ALREADY_DONE",
      "Already done: this exact call completed before the run was continued.",
    ];
  }
  if (call.earlier === "unknown") {
    return [
      "hold",
      "G6_E_AGENT_HELD_OUTCOME_UNKNOWN",
      "This exact call was started before, and its outcome is unknown.",
    ];
  }
  const secret = call.paths.find((path) => path.secret);
  if (secret) return ["hold", "G6_E_AGENT_HELD_SECRET", `${secret.path} looks as if it holds a key or a password.`];
  const existing = effectsOf(facts).includes("write") && call.paths.find((path) => path.exists);
  const overwrite: Ruling | null = existing
    ? ["hold", "G6_E_AGENT_HELD_OVERWRITE", `${existing.path} exists, and would be overwritten.`]
    : null;
  return standingHold(facts) ?? overwrite;
}

function rule(call: CallFacts): Ruling {
  const { facts } = call;
  if (call.reused) return ["refused", "G6_E_AGENT_CALL_REUSED", `The call id ${call.call_id} was used before.`];
  if (call.stopped) return ["refused", "G6_E_STOPPED", "The run is stopped."];
  if (!facts) return ["refused", "G6_E_AGENT_TOOL_UNDECLARED", `This agent has no tool called ${call.tool}.`];
  const objection = refusal(call, facts) ?? hold(call, facts);
  if (objection) return objection;
  if (call.dry_run && isOutwardTool(facts)) return ["dry_run", "G6_E_AGENT_DRY_RUN", "A dry run changes nothing."];
  return ["run", "G6_E_AGENT_TOOL_ALLOWED", "No rule objects."];
}

/** A grant stands for routine calls of a tool. It never covers a secret or a repeat. */
export function isGrantable({ code }: Pick<Decision, "code">): boolean {
  return ["G6_E_AGENT_HELD_EFFECT", "G6_E_AGENT_HELD_OVERWRITE", "G6_E_AGENT_HELD_UNCLASSIFIED"].includes(code);
}

/** The gate: a pure function from the facts of one call to a verdict. */
export function decideCall(call: CallFacts): Decision {
  const [verdict, code, reason] = rule(call);
  return {
    call_id: call.call_id,
    tool: call.tool,
    effect: call.facts?.known ? gravestEffect(call.facts) : null,
    verdict,
    code,
    reason,
    outward: call.facts !== null && isOutwardTool(call.facts),
    paths: call.paths.map(({ path }) => path),
  };
}
