/** What a tool does to the world, from the mildest to the gravest. */
export const EFFECTS = ["none", "read", "write", "delete", "shell", "network", "send", "pay"] as const;

export type Effect = (typeof EFFECTS)[number];

/** Whether a call changes, or reaches, anything outside the conversation. */
export function isOutward(effect: Effect, online: boolean): boolean {
  return online || (effect !== "none" && effect !== "read");
}

/** The goal engine's action for a call; null when it counts under the model call that asked for it. */
export function actionOf(effect: Effect, online: boolean): "file_write" | "code_execute" | "external_api" | null {
  if (effect === "shell") return "code_execute";
  if (online || effect === "network" || effect === "send" || effect === "pay") return "external_api";
  return effect === "write" || effect === "delete" ? "file_write" : null;
}
