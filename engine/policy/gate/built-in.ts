import { isInside } from "../../workspace/paths.ts";
import type { Ruling } from "./decision.ts";
import { type Effect, effectsOf, gravestEffect, isOutwardTool, PERMISSION_FOR, type ToolFacts } from "./effects.ts";
import { allPaths, type CallFacts, type Permissions } from "./facts.ts";
import type { Repeat } from "./history.ts";
import type { Part } from "./match.ts";

// The verdicts that are Holdpoint's own: what no rule or grant lets through, and what happens when no rule applies.

const HELD_BECAUSE: Partial<Record<Effect, string>> = {
  delete: "Deleting cannot be undone.",
  shell: "A shell command can do anything that your account can.",
  network: "This call reaches the network.",
  send: "What is sent cannot be taken back.",
  pay: "This call spends money.",
};

const BY_PROVIDER = "The provider runs this tool by itself, so Holdpoint cannot hold its calls one by one.";

export function missingPermission(facts: ToolFacts, permissions: Permissions): string | null {
  if (facts.step) return null;
  const needed = [
    ...effectsOf(facts).map((effect) => PERMISSION_FOR[effect]),
    facts.online ? ("network" as const) : null,
  ];
  return needed.find((permission) => permission !== null && !permissions[permission]) ?? null;
}

const refused = (code: string, reason: string): Ruling => ({ verdict: "refused", code, reason });
const held = (code: string, reason: string): Ruling => ({ verdict: "hold", code, reason });

function beyondPermissions(name: string, tool: ToolFacts, facts: CallFacts, permissions: Permissions): Ruling | null {
  const missing = missingPermission(tool, permissions);
  if (missing) return refused("G6_E_AGENT_PERMISSION", `${name} needs the permission ${missing}.`);
  const paths = facts.paths.filter(({ possible }) => !possible);
  if (paths.length > 0 && permissions.workspace === null)
    return refused("G6_E_AGENT_PERMISSION", "This call names a path, and the agent has no workspace.");
  const onFiles = effectsOf(tool).some((effect) => effect === "read" || effect === "write" || effect === "delete");
  if (onFiles && !tool.pathless && paths.length === 0)
    return refused("G6_E_AGENT_PATHS_REQUIRED", "This call must name a path.");
  const outside = paths.find(({ real }) => facts.folder === null || !isInside(facts.folder, real));
  return outside ? refused("G6_E_AGENT_OUTSIDE_WORKSPACE", `${outside.path} is outside the workspace.`) : null;
}

function reachesDataFolder(facts: CallFacts): Ruling | null {
  const path = allPaths(facts).find(({ data_folder }) => data_folder);
  if (!path && !facts.names_data_folder) return null;
  const advice = path?.deep
    ? ` It would be reached through ${path.path}: name a narrower folder.`
    : path?.possible
      ? ` If ${path.path} is not in it, give its full path.`
      : "";
  return refused("G6_E_AGENT_OUTSIDE_WORKSPACE", `No agent may touch Holdpoint's data folder.${advice}`);
}

/** A refusal that nobody can overrule. The first that applies wins. */
export function fixedRefusal(call: { call_id: string; tool: string }, facts: CallFacts): Ruling | null {
  const { tool, permissions, ceiling } = facts;
  if (facts.reused) return refused("G6_E_AGENT_CALL_REUSED", `The call id ${call.call_id} was used before.`);
  if (!tool) return refused("G6_E_AGENT_TOOL_UNDECLARED", `This agent has no tool called ${call.tool}.`);
  if (!facts.allowed)
    return refused("G6_E_AGENT_TOOL_UNDECLARED", `The trusted policy's allowed_tools does not list ${call.tool}.`);
  return (
    (permissions && beyondPermissions(call.tool, tool, facts, permissions)) ??
    reachesDataFolder(facts) ??
    (ceiling === null ? null : refused("G6_E_AGENT_TOOL_LIMIT", ceiling))
  );
}

export function repeatHold({ outcome, separate }: Repeat): Ruling {
  const where = separate ? "another run" : "this run, or one that it continues";
  return outcome === "done"
    ? held("G6_E_AGENT_HELD_ALREADY_DONE", `Already done: the same call completed in ${where}.`)
    : held("G6_E_AGENT_HELD_OUTCOME_UNKNOWN", `The same call was started in ${where}, and its outcome is unknown.`);
}

/** A hold, other than for a repeat, that only a person can lift, one call at a time. */
export function fixedHold(facts: CallFacts): Ruling | null {
  const paths = allPaths(facts);
  const secret = paths.find((path) => path.secret);
  if (secret) return held("G6_E_AGENT_HELD_SECRET", `${secret.path} looks as if it holds a key or a password.`);
  const autorun = paths.find((path) => path.autorun);
  if (autorun) return held("G6_E_AGENT_HELD_AUTORUN", `Other programs run or obey ${autorun.path} without asking.`);
  return facts.commands === "unreadable"
    ? held("G6_E_AGENT_HELD_UNREADABLE", "This shell line is malformed or too large, so what it does is not known.")
    : null;
}

/** Why one part of a call is held when no rule applies to it, if it is. */
export function defaultHold({ tool, source, paths, is_shell }: CallFacts, { command }: Part): Ruling | null {
  if (!tool || command?.reads) return null;
  if (source !== "plan") {
    // An outside agent has no workspace that would make a new file harmless.
    if (tool.by_provider) return held("G6_E_AGENT_HELD_EFFECT", BY_PROVIDER);
    // A program's tool may do anything, whatever it is called.
    if (!isOutwardTool(tool) && source !== "gateway") return null;
    const what = is_shell && command ? `“${command.text.slice(0, 200).toWellFormed()}”` : "This call";
    const because = is_shell || tool.known === null ? undefined : HELD_BECAUSE[gravestEffect(tool)];
    return held("G6_E_AGENT_HELD_EFFECT", because ?? `${what} may change something, and no rule lets it pass.`);
  }
  if (tool.known === null) return held("G6_E_AGENT_HELD_UNCLASSIFIED", "Settings do not say what this tool does.");
  if (tool.confined && gravestEffect(tool) === "shell" && !tool.online)
    return held("G6_E_AGENT_HELD_EFFECT", "It runs confined, and may change anything in the workspace.");
  if (gravestEffect(tool) === "delete" && !tool.pathless)
    return held("G6_E_AGENT_HELD_EFFECT", "This call deletes a file.");
  const because = HELD_BECAUSE[gravestEffect(tool)] ?? (tool.online ? HELD_BECAUSE.network : undefined);
  if (because) return held("G6_E_AGENT_HELD_EFFECT", because);
  if (tool.pathless && effectsOf(tool).includes("write"))
    return held("G6_E_AGENT_HELD_EFFECT", "Holdpoint cannot see what this call would overwrite.");
  const existing = effectsOf(tool).includes("write") && paths.find(({ exists, possible }) => exists && !possible);
  return existing ? held("G6_E_AGENT_HELD_OVERWRITE", `${existing.path} exists, and would be overwritten.`) : null;
}

/** Whether this is a default hold, which a grant or a new `pass` rule can lift. */
export function isDefaultHold({ code }: Pick<Ruling, "code">): boolean {
  return ["G6_E_AGENT_HELD_EFFECT", "G6_E_AGENT_HELD_OVERWRITE", "G6_E_AGENT_HELD_UNCLASSIFIED"].includes(code);
}
