import type { AgentSpecInput } from "../agent/spec.ts";
import { type Effect, PERMISSION_FOR } from "../policy/gate/effects.ts";

// An agent as plain choices. Each function changes what its choice is about, and keeps every other key.

export type Agent = AgentSpecInput;
export type ChosenTool = { name: string; effect: Effect };
export type AgentKind = "toolcalling" | "code" | "full";
export type Ability = keyof typeof ABILITIES;

const tools = (effect: Effect, ...names: string[]): ChosenTool[] => names.map((name) => ({ name, effect }));

/** The built-in tools, by the permission that they need. */
export const ABILITIES = {
  read_files: tools("read", "list_files", "read_file", "search_files"),
  write_files: [...tools("write", "write_file", "edit_file"), ...tools("delete", "delete_file")],
  shell: tools("shell", "shell"),
};
const ALL = Object.keys(ABILITIES) as Ability[];

export const kindOf = ({ agent_type = "toolcalling", syntax }: Agent): AgentKind =>
  syntax === "full" ? "full" : agent_type;
export const folderOf = (agent: Agent): string | null => agent.permissions?.workspace ?? null;
export const hasTool = (agent: Agent, name: string): boolean => (agent.tools ?? []).some((tool) => tool.name === name);

/** Full Python and a program open files themselves, so they take the permission without the tools. */
const isDirect = (agent: Agent, ability: Ability): boolean =>
  Boolean(agent.program) || (kindOf(agent) === "full" && ability !== "shell");

export function can(agent: Agent, ability: Ability): boolean {
  const hasMeans = isDirect(agent, ability) || ABILITIES[ability].some(({ name }) => hasTool(agent, name));
  return hasMeans && agent.permissions?.[ability] === true;
}

export function withPermissions(agent: Agent, change: NonNullable<Agent["permissions"]>): Agent {
  const permissions = { ...agent.permissions, ...change };
  return {
    ...agent,
    permissions: Object.values(permissions).some((each) => each !== undefined) ? permissions : undefined,
  };
}

const isNeeded = (agent: Agent, permission: Ability | "network"): boolean =>
  (agent.tools ?? []).some(
    ({ effect, online }) => PERMISSION_FOR[effect] === permission || (online && permission === "network"),
  );

/** Gives or takes tools, along with the permissions that only they need. */
export function withTools(agent: Agent, chosen: readonly ChosenTool[], on: boolean): Agent {
  const listed = on
    ? [...(agent.tools ?? []), ...chosen.filter(({ name }) => !hasTool(agent, name))]
    : (agent.tools ?? []).filter((tool) => !chosen.some(({ name }) => name === tool.name));
  let next: Agent = { ...agent, tools: listed.length > 0 ? listed : undefined };
  for (const permission of chosen.flatMap(({ effect }) => PERMISSION_FOR[effect] ?? [])) {
    const stays = isNeeded(next, permission) || (permission !== "network" && isDirect(agent, permission));
    if (on || !stays) next = withPermissions(next, { [permission]: on || undefined });
  }
  return next;
}

export function withAbility(agent: Agent, ability: Ability, on: boolean): Agent {
  if (!isDirect(agent, ability)) return withTools(agent, ABILITIES[ability], on);
  const bare = withTools(agent, ABILITIES[ability], false);
  return withPermissions(bare, { [ability]: on || isNeeded(bare, ability) || undefined });
}

export function withKind(agent: Agent, kind: AgentKind): Agent {
  const extended = kind === "code" && agent.syntax === "extended" ? "extended" : undefined;
  const next: Agent = {
    ...agent,
    agent_type: kind === "full" ? "code" : kind,
    syntax: kind === "full" ? kind : extended,
  };
  if ((kind === "full") === (kindOf(agent) === "full")) return next;
  return ALL.filter((ability) => can(agent, ability)).reduce((made, ability) => withAbility(made, ability, true), next);
}

/** Null gives the work to Holdpoint's own agent. A program brings its own loop and tools, so only abilities carry over. */
export function withProgram(agent: Agent, program: string | null): Agent {
  if (Boolean(program) === Boolean(agent.program)) return { ...agent, program: program ?? undefined };
  const loop = { agent_type: undefined, syntax: undefined, instructions: undefined, tools: undefined };
  const next: Agent = { ...agent, ...loop, program: program ?? undefined };
  return ALL.reduce((made, ability) => withAbility(made, ability, can(agent, ability)), next);
}

/** Without a folder, it loses the abilities that need one. */
export function withFolder(agent: Agent, folder: string | null): Agent {
  const able = folder ? agent : ALL.reduce((made, ability) => withAbility(made, ability, false), agent);
  return withPermissions(able, { workspace: folder ?? undefined });
}

/** A tool that its agent cannot use until it is given a folder. */
export function toolWithoutFolder(agent: Agent): string | undefined {
  const needsOne = ({ effect }: ChosenTool): boolean => ALL.some((ability) => PERMISSION_FOR[effect] === ability);
  return folderOf(agent) || agent.program ? undefined : agent.tools?.find(needsOne)?.name;
}
