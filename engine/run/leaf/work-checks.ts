import { statSync } from "node:fs";
import { type CallContext, performCall } from "../../agent/tool-call.ts";
import { messageOf } from "../../core/halt.ts";
import { plural } from "../../core/plural.ts";
import type { CheckResult } from "../../goal/checks.ts";
import { lastLineOf } from "../../ledger/folds/wording.ts";
import { SHELL } from "../../tools/shell.ts";
import type { DeclaredTool } from "../../tools/toolbox.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import type { WorkJudge } from "../conclusion.ts";

type Finding = Omit<CheckResult, "check">;

export const CHECK_TOOLS: ReadonlyMap<string, DeclaredTool> = new Map([
  [SHELL.name, { tool: SHELL, facts: { known: "shell", declared: "shell", online: false, confined: true } }],
]);

function judgeFile(file: string, workspace: Workspace | null): Finding {
  try {
    const stats = workspace && statSync(workspace.resolve(file), { throwIfNoEntry: false });
    if (stats?.isFile())
      return { passed: true, reason: stats.size ? `it has ${plural(stats.size, "byte")}` : "it is empty" };
    return { passed: false, reason: stats ? "it is not a file" : "there is no such file" };
  } catch (error) {
    return { passed: false, reason: messageOf(error).replace(/\.$/, "") };
  }
}

/** Judges a task's workspace. A command is a call of `shell`, which `context` takes through the gate. */
export function workJudge(context: CallContext, workspace: Workspace | null): WorkJudge {
  let calls = 0;
  return async (check) => {
    if ("file" in check) return judgeFile(check.file, workspace);
    const call = { call_id: `check-${++calls}`, tool: SHELL.name, arguments: { command: check.command } };
    const { status, told, exit_status } = await performCall(context, 0, call, SHELL);
    const said = status === "ok" ? lastLineOf(told) : (told.replace(/^\[G6_E_\w+\] /, "").split("\n", 1)[0] ?? "");
    const reason = [
      status === "ok" && `exit status ${exit_status}`,
      said.slice(0, 300).toWellFormed().replace(/\.$/, ""),
    ];
    return { passed: exit_status === 0, reason: reason.filter(Boolean).join(": ") };
  };
}
