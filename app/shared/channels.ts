import type { CallName } from "./ipc.ts";

// Apart from ipc.ts, so that the preload script need not carry the schemas.

export const CALL_CHANNEL = "holdpoint:call";
export const PUSH_CHANNEL = "holdpoint:push";

export const PAGE_CALLS = [
  ...(["appState", "engageStop", "rearm", "copyText"] as const),
  ...([
    "listRuns",
    "runView",
    "controlsAt",
    "logIndex",
    "logEntries",
    "timeline",
    "search",
    "verify",
    "exportRun",
    "deleteRuns",
  ] as const),
  ...([
    "startRun",
    "startGuidedExample",
    "startQuickTask",
    "killRun",
    "steerRun",
    "reviewDraft",
    "settleCall",
  ] as const),
  ...(["decide", "revokeGrant", "listDecisions", "listRefusals", "refusalDetail", "screenCode"] as const),
  ...([
    "openPlan",
    "planOfRun",
    "savePlan",
    "previewPlan",
    "planLibrary",
    "planSchema",
    "copyTemplate",
    "setUnsaved",
  ] as const),
  ...([
    "readSettings",
    "saveSettings",
    "setApiKey",
    "listModels",
    "testConnection",
    "listMcpTools",
    "sandboxInfo",
  ] as const),
] satisfies CallName[];
