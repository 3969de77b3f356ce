/** What a tool does to the world, from the mildest to the gravest. */
export const EFFECTS = ["none", "read", "write", "delete", "shell", "network", "send", "pay"] as const;

export type Effect = (typeof EFFECTS)[number];

export const PERMISSION_FOR: Record<Effect, "read_files" | "write_files" | "shell" | "network" | null> = {
  none: null,
  read: "read_files",
  write: "write_files",
  delete: "write_files",
  shell: "shell",
  network: "network",
  send: "network",
  pay: "network",
};

/** A declared tool. Both effects bind, so a plan can add to what a tool needs and never take away. */
export interface ToolFacts {
  /** Fixed in code or set in settings; null when unclassified. */
  known: Effect | null;
  declared: Effect;
  online: boolean;
  /** What it works on is not named by a path on this machine, so a call need not give one. */
  pathless?: true;
  /** The operating system keeps it to the workspace. */
  confined?: true;
  /** A step of full Python. It needs no permission: the agent's permissions shape its confinement. */
  step?: true;
  /** A model's provider runs it, where no call of it can be held. */
  by_provider?: true;
}

export function effectsOf({ known, declared }: ToolFacts): Effect[] {
  return EFFECTS.filter((effect) => effect === known || effect === declared);
}

export function gravestEffect(facts: ToolFacts): Effect {
  return effectsOf(facts).at(-1) ?? facts.declared;
}

/** Whether a call changes, or reaches, anything outside the conversation. */
export function isOutwardTool(facts: ToolFacts): boolean {
  return facts.known === null || facts.online || !["none", "read"].includes(gravestEffect(facts));
}

/** The goal engine's action for each effect. One that has none counts under the model call that asked for it. */
const ACTIONS: Partial<Record<Effect, string>> = {
  write: "file_write",
  delete: "file_write",
  shell: "code_execute",
  network: "external_api",
  send: "external_api",
  pay: "external_api",
};

/** Nobody knows what an unclassified tool reaches, so it counts as external. */
export function actionsOf(facts: ToolFacts): string[] {
  const external = facts.online || facts.known === null ? ["external_api"] : [];
  return [...new Set([...effectsOf(facts).flatMap((effect) => ACTIONS[effect] ?? []), ...external])];
}

/** What a rule's `effect` stands for: the tool's own, and the declared one where that is graver. */
export function bindingEffects(facts: ToolFacts | null): string[] {
  if (!facts) return ["unclassified"];
  const gravest = gravestEffect(facts);
  const own = facts.known ?? "unclassified";
  return gravest === own || gravest === "none" ? [own] : [own, gravest];
}

/** A payment or a message, which must not go out twice. */
export function isOnceOnly(facts: ToolFacts): boolean {
  return effectsOf(facts).some((effect) => effect === "pay" || effect === "send");
}
