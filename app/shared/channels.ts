// These are not in ipc.ts, because importing that would put zod in the preload script.

export const CALL_CHANNEL = "holdpoint:call";
export const PUSH_CHANNEL = "holdpoint:push";
