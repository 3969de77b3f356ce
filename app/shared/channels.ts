import type { CallName } from "./ipc.ts";

// Apart from ipc.ts, so that the preload script need not carry the schemas.

export const CALL_CHANNEL = "holdpoint:call";
export const PUSH_CHANNEL = "holdpoint:push";

export const PAGE_CALLS = [
  "appState",
  "engageStop",
  "rearm",
  "copyText",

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

  "startRun",
  "startGuidedExample",
  "startQuickTask",
  "killRun",
  "steerRun",
  "reviewDraft",
  "settleCall",
  "decide",
  "revokeGrant",
  "listDecisions",
  "listRefusals",
  "refusalDetail",
  "screenCode",

  "openPlan",
  "planOfRun",
  "savePlan",
  "previewPlan",
  "planLibrary",
  "planSchema",
  "copyTemplate",
  "setUnsaved",

  "readSettings",
  "saveSettings",
  "setApiKey",
  "listModels",
  "testConnection",
  "listMcpTools",
  "sandboxInfo",
] satisfies CallName[];
