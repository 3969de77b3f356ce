import { writeFileSync, writeSync } from "node:fs";
import { basename, resolve } from "node:path";
import { messageOf } from "../../engine/core/halt.ts";
import { parseExact } from "../../engine/core/json/exact.ts";
import { startOfJson } from "../../engine/core/json/start.ts";
import { PACKAGED_COMMAND } from "../../engine/core/own-command.ts";
import { SOCKET_LIMITS } from "../../engine/outside/socket/address.ts";
import { AppConnection } from "../../engine/outside/socket/connection.ts";
import { noteForAgent } from "../../engine/policy/approvals/note.ts";
import { readStopFile } from "../../engine/policy/stop/stop-file.ts";
import { dataFolder } from "../../engine/settings/data-folder.ts";

const HOST_TIMEOUT_S = 600;
/** Claude Code lets a call through when its hook times out, so ours must answer first. */
const DEADLINE_S = HOST_TIMEOUT_S - 30;
const REPORT_TIMEOUT_S = 10;
const MOST_PROMPT_CHARS = 20_000;
const MOST_REASON_CHARS = 9000;

interface Options {
  home: string;
  deadline: number;
  whenClosed: "deny" | "rules";
}

function respond(output: object, status = 0, more: object = {}): never {
  writeSync(1, `${JSON.stringify({ ...more, hookSpecificOutput: { hookEventName: "PreToolUse", ...output } })}\n`);
  process.exit(status);
}

function decision(permissionDecision: "allow" | "deny" | "ask", why: string): object {
  return { permissionDecision, permissionDecisionReason: `Holdpoint: ${why}`.slice(0, MOST_REASON_CHARS) };
}

function halt(why: string): never {
  respond(decision("deny", why), 0, {
    continue: false,
    stopReason: `Holdpoint has blocked further calls. ${why}`.slice(0, MOST_REASON_CHARS),
  });
}

/** Status 2 blocks the call on every version of Claude Code, whatever it makes of the JSON. */
function failClosed(error: unknown): never {
  const why = `${messageOf(error)} The call was not allowed.`;
  try {
    writeSync(2, `${JSON.stringify(`Holdpoint: ${why}`.slice(0, MOST_REASON_CHARS))}\n`);
    respond(decision("deny", why), 2);
  } finally {
    process.exit(2);
  }
}

function printConfig({ home, deadline, whenClosed }: Options, homeGiven: boolean): void {
  const flags = [
    ...(homeGiven ? ["--home", home] : []),
    ...(deadline < DEADLINE_S ? ["--deadline", String(deadline)] : []),
    ...(whenClosed === "rules" ? ["--when-closed", "rules"] : []),
  ];
  // With `args`, Claude Code starts the program itself, so no shell reads the paths. Windows cannot start a .cmd so.
  const [command, ...script] =
    PACKAGED_COMMAND && process.platform !== "win32" ? [PACKAGED_COMMAND] : [process.execPath, process.argv[1] ?? ""];
  const handler = { type: "command", command, args: [...script, "hook", ...flags] };
  const entry = (event: string, more: object): [string, object[]] => [
    event,
    [{ ...(event.includes("ToolUse") && { matcher: "*" }), hooks: [{ ...handler, ...more }] }],
  ];
  const hooks = Object.fromEntries([
    entry("PreToolUse", { timeout: HOST_TIMEOUT_S, onFailure: "block" }),
    ...[...REPORTS.keys()].map((event) => entry(event, { timeout: REPORT_TIMEOUT_S })),
  ]);
  writeFileSync(1, `${JSON.stringify({ hooks }, null, 2)}\n`);
}

async function readEvent(): Promise<Record<string, unknown>> {
  let input = "";
  for await (const chunk of process.stdin.setEncoding("utf8")) {
    input += chunk;
    if (input.length > SOCKET_LIMITS.message_chars * 8) throw new Error("The hook's input is too large.");
  }
  try {
    return Object(parseExact(input.trim()));
  } catch {
    throw new Error("The hook's input is not JSON.");
  }
}

function textField(event: Record<string, unknown>, name: string, otherwise?: string): string {
  const value = event[name] ?? otherwise;
  if (typeof value !== "string" || value === "") throw new Error(`The hook's input has no ${name}.`);
  return value;
}

function conversationOf(event: Record<string, unknown>): { source: "hook"; session: string } {
  return { source: "hook", session: textField(event, "session_id") };
}

function callOf(event: Record<string, unknown>): { source: "hook"; session: string; call_id: string } {
  return { ...conversationOf(event), call_id: textField(event, "tool_use_id", "unnamed") };
}

/** `start`: whether to start the standby. A new one knows of no call or run to report on. */
async function connect({ home, whenClosed }: Options, { start }: { start: boolean }): Promise<AppConnection> {
  if (whenClosed === "deny") return AppConnection.open(home);
  const there = (await AppConnection.ifThere(home, "app")) ?? (await AppConnection.ifThere(home, "standby"));
  if (there) return there;
  return start ? (await import("./reach-standby.ts")).startStandby(home) : AppConnection.open(home);
}

async function reportResult(event: Record<string, unknown>, options: Options): Promise<void> {
  const failed = event.hook_event_name === "PostToolUseFailure";
  const said = failed ? event.error : event.tool_response;
  const text = typeof said === "string" ? said.slice(0, 100_000) : said === undefined ? "" : startOfJson(said, 100_000);
  await (await connect(options, { start: false })).request("result", {
    ...callOf(event),
    // A call that was interrupted may have had its effect, and a failed payment may be made again.
    status: failed ? (event.is_interrupt === true ? "unknown" : "failed") : "ok",
    text,
  });
}

async function reportPrompt(event: Record<string, unknown>, options: Options): Promise<void> {
  const text = textField(event, "prompt").trim().slice(0, MOST_PROMPT_CHARS).toWellFormed();
  await (await connect(options, { start: true })).request("prompt", { ...conversationOf(event), text });
}

async function reportEnd(event: Record<string, unknown>, options: Options): Promise<void> {
  await (await connect(options, { start: false })).request("end", conversationOf(event));
}

/** The events that only tell of something. They print nothing, which Claude Code would add to a prompt, and never block. */
const REPORTS = new Map([
  ["PostToolUse", reportResult],
  ["PostToolUseFailure", reportResult],
  ["UserPromptSubmit", reportPrompt],
  ["SessionEnd", reportEnd],
]);

async function gate(event: Record<string, unknown>, options: Options): Promise<void> {
  if (event.hook_event_name !== "PreToolUse") throw new Error("The hook's input is not a PreToolUse event.");
  const stop = process.env.G6_STOP?.trim() || readStopFile(options.home);
  if (stop) halt(`The kill switch is engaged: ${stop}`);
  const cwd = textField(event, "cwd", process.cwd());
  const call = {
    ...callOf(event),
    cwd,
    title: `Claude Code in ${basename(cwd)}`.slice(0, 200),
    tool: textField(event, "tool_name"),
  };
  // The app validates the arguments.
  const args = event.tool_input as Record<string, unknown>;
  const {
    verdict,
    reason,
    notes = [],
  } = await (await connect(options, { start: true })).request("call", { ...call, arguments: args });
  if (verdict === "halted") halt(reason);
  const told = notes.map(noteForAgent).join("\n");
  const context = told === "" ? {} : { additionalContext: told.slice(0, MOST_REASON_CHARS) };
  if (verdict === "approved") respond({ ...decision("allow", reason), ...context });
  if (verdict === "ask") respond(decision("ask", reason));
  if (verdict !== "pass") respond({ ...decision("deny", reason), ...context });
  // With no decision in it, Claude Code's own prompts still apply.
  if (told !== "") respond(context);
}

function readOptions(words: string[]): Options {
  const options: Options = { home: dataFolder(), deadline: DEADLINE_S, whenClosed: "deny" };
  for (let at = 0; at < words.length; at += 2) {
    const [word, value] = [words[at], words[at + 1]];
    if (word === "--home") options.home = resolve(value ?? options.home);
    else if (word === "--deadline") options.deadline = Number(value);
    else if (word !== "--when-closed") failClosed(`The hook has no option ${word}.`);
    else if (value === "deny" || value === "rules") options.whenClosed = value;
    else failClosed("--when-closed takes deny or rules.");
  }
  if (!(options.deadline > 0 && options.deadline < 86_400)) failClosed("--deadline takes a number of seconds.");
  return options;
}

export async function hook(words: string[]): Promise<void> {
  process.on("uncaughtException", failClosed);
  const options = readOptions(words.filter((word) => word !== "--print-config"));
  if (words.includes("--print-config"))
    return printConfig(options, Boolean(process.env.HOLDPOINT_HOME) || words.includes("--home"));
  const { deadline } = options;
  const timer = setTimeout(() => failClosed(`Nobody answered within ${deadline} s.`), deadline * 1000);
  const event = await readEvent().catch(failClosed);
  const report = REPORTS.get(String(event.hook_event_name));
  // A report that the app does not hear is lost: a result then stays unknown, and a run closes when it is idle.
  if (report) {
    clearTimeout(timer);
    setTimeout(() => process.exit(0), (REPORT_TIMEOUT_S - 1) * 1000);
    await report(event, options).catch(() => {});
  } else await gate(event, options).catch(failClosed);
  process.exit(0);
}
