// One driver for each way into the gate. Each takes the same abstract calls, and makes them with its own tools.
import { randomUUID } from "node:crypto";
import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { onTestFinished } from "vitest";
import { deferred } from "../engine/core/deferred.ts";
import { Halt, messageOf } from "../engine/core/halt.ts";
import { untilAborted } from "../engine/core/until-aborted.ts";
import { scriptedModel } from "../engine/models/scripted.ts";
import type { Model } from "../engine/models/types.ts";
import { oversee } from "../engine/outside/client.ts";
import { AppConnection } from "../engine/outside/socket/connection.ts";
import type { ApprovalRequest } from "../engine/policy/approvals/requests.ts";
import { APPROVE, FILE_AGENT, type openWithSocket, PERSON, toolCall, until } from "./harness.ts";
import { BIN, cli, FILESYSTEM_SERVER } from "./processes.ts";
import { SHOP_EFFECTS, serve } from "./shop-mcp-server.ts";

export const SHOP_SERVER = join(import.meta.dirname, "shop-mcp-server.ts");

/** `hook` sends the hook's messages to the socket, and `hook process` starts `holdpoint hook` for each. */
export const WAYS = ["own agent", "client", "hook", "proxy"] as const;
export type Way = (typeof WAYS)[number] | "hook process";

export interface Call {
  /** `raw` is a tool that only some ways have, named in `tool`. */
  does: "read" | "write" | "delete" | "pay" | "send" | "shell" | "hours" | "raw";
  args: Record<string, unknown>;
  tool?: string;
}

let invoices = 0;

export const read = (path: string): Call => ({ does: "read", args: { path } });
export const write = (path: string, content = "new\n"): Call => ({ does: "write", args: { path, content } });
export const remove = (path: string): Call => ({ does: "delete", args: { path } });
export const shell = (command: string): Call => ({ does: "shell", args: { command } });
export const send = (args: Call["args"]): Call => ({ does: "send", args });
export const raw = (tool: string, args: Call["args"]): Call => ({ does: "raw", tool, args });
/** Each has an invoice of its own unless it is given one. An amount of `undefined` is left out. */
export const pay = (amount: unknown, more: Call["args"] = {}): Call => ({
  does: "pay",
  args: { invoice: `INV-${++invoices}`, ...(amount !== undefined && { amount }), ...more },
});
export const HARMLESS: Call = { does: "hours", args: {} };

/** A proxy stands in front of one server, so a run through it has the tools of that one alone. */
export const serverOf = ({ does }: Call): "files" | "office" =>
  does === "read" || does === "write" || does === "raw" ? "files" : "office";

/** What the agent itself learns of a call. */
export interface Outcome {
  ran: boolean;
  told: string;
}

export interface Driver {
  make(call: Call): Promise<Outcome>;
  end(): Promise<unknown>;
}

export interface Setting {
  harness: Awaited<ReturnType<typeof openWithSocket>>;
  /** The workspace, the working folder, and by default the filesystem server's root. */
  project: string;
  /** Where the office writes down what it paid and sent. */
  book: string;
  server: "files" | "office";
  root?: string;
  /** More keys for the plan, of the two ways that have one. */
  plan?: object;
  continues?: string;
}

const FILE_TOOLS: Partial<Record<Call["does"], string>> = {
  read: "read_file",
  write: "write_file",
  delete: "delete_file",
};
const planTool = ({ does, tool }: Call): string => tool ?? FILE_TOOLS[does] ?? `office.${does}`;

export function claudeCodeCall({ does, args, tool }: Call): { tool: string; arguments: Call["args"] } {
  const { path, ...rest } = args;
  if (does === "read" || does === "write")
    return { tool: does === "read" ? "Read" : "Write", arguments: { file_path: path, ...rest } };
  if (does === "delete") return { tool: "Bash", arguments: { command: `rm ${path}` } };
  return { tool: tool ?? (does === "shell" ? "Bash" : `mcp__office__${does}`), arguments: args };
}

/** Behind the hook and the client, it is the agent that acts once it may. No shell line is ever run. */
function act({ does, args }: Call, { project, book }: Setting): ReturnType<typeof serve> {
  const path = resolve(project, String(args.path));
  if (does === "delete") rmSync(path);
  if (does === "write") {
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, String(args.content));
  }
  return serve(book, does, args);
}

export const OFFICE_AGENT = {
  max_steps: 50,
  max_tool_calls: 100,
  tools: [
    ...FILE_AGENT.tools,
    ...Object.entries(SHOP_EFFECTS).map(([name, effect]) => ({ name: `office.${name}`, effect })),
  ],
  permissions: { workspace: "shop", read_files: true, write_files: true, shell: true, network: true },
};

export const isModelStep = (request: ApprovalRequest): boolean =>
  request.kind === "step" && request.action.type === "model";

async function ownAgent({ harness, server, plan, continues }: Setting): Promise<Driver> {
  let next = deferred<Call | null>();
  let heard = deferred<string>();
  let listening = false;
  // A model that waits for the test to say what its next call is.
  const model: Model = {
    ...scriptedModel([]),
    async complete(request) {
      const news = request.messages.slice(request.messages.findLastIndex(({ role }) => role === "assistant") + 1);
      if (listening) heard.resolve(news.map(({ text }) => text).join("\n"));
      listening = true;
      const call = await untilAborted(next.promise, request.signal);
      next = deferred();
      return scriptedModel([call ? toolCall(planTool(call), call.args) : "Done"]).complete(request);
    },
  };
  const agent = { ...OFFICE_AGENT, ...(server === "files" && { tools: FILE_AGENT.tools }) };
  const { engine, planOf } = harness;
  const prepared = await engine.prepare(planOf({ goal: "Keep shop", agent, ...plan }), { model });
  const { run, finished } = await engine.start(prepared, { continues, drop: ["breakpoints"] });
  // The other ways in have no model turns to hold, so the tests step through calls alone.
  const stepper = setInterval(() => {
    for (const { request_id } of run.approvals.pending().filter(isModelStep))
      engine.desk.decide(request_id, APPROVE, PERSON);
  }, 5);
  void finished.then(() => clearInterval(stepper));
  await until(() => listening || run.approvals.pending().length > 0 || run.signal.aborted);
  return {
    async make(call) {
      heard = deferred();
      next.resolve(call);
      const told = await Promise.race([heard.promise, finished.then(({ message }) => `] refused: ${message}`)]);
      return { ran: !told.includes("] refused: "), told };
    },
    end() {
      next.resolve(null);
      return finished;
    },
  };
}

async function client(setting: Setting): Promise<Driver> {
  const run = await oversee({ goal: "Keep shop", ...setting.plan }, { home: setting.harness.home });
  // A plan that declares an agent names its workspace from the folder above.
  const cwd = setting.plan && "agent" in setting.plan ? dirname(setting.project) : setting.project;
  return {
    async make(call) {
      const notes = await run
        .turn("root", "tool_call", { tool: planTool(call), arguments: call.args, cwd })
        .catch(messageOf);
      if (typeof notes === "string") return { ran: false, told: notes };
      await run.report("root", { result: { status: act(call, setting) } });
      return { ran: true, told: notes.join("\n") };
    },
    end: () => run.finish(),
  };
}

/** Claude Code does not say when a conversation ends, so its run is closed as if it had gone quiet. */
async function quietly(driver: Pick<Driver, "make">, { harness }: Setting, session: string): Promise<Driver> {
  await driver.make(HARMLESS);
  const run = [...harness.engine.runs.values()].find(({ start }) => start.plan_key === `hook:${session}`);
  return {
    ...driver,
    end: async () => {
      run?.halt(new Halt("G6_E_RUN_ENDED", "The agent has gone quiet."));
      await run?.ended;
    },
  };
}

async function hook(setting: Setting): Promise<Driver> {
  const socket = await AppConnection.open(setting.harness.home);
  onTestFinished(() => socket.close());
  const session = randomUUID();
  const make = async (call: Call): Promise<Outcome> => {
    const id = { source: "hook", session, call_id: randomUUID() } as const;
    const about = { title: "Claude Code", cwd: setting.project, ...claudeCodeCall(call) };
    const { verdict, reason, notes = [] } = await socket.request("call", { ...id, ...about });
    const ran = verdict === "pass" || verdict === "approved";
    if (ran) await socket.request("result", { ...id, status: act(call, setting), text: "" });
    return { ran, told: [reason, ...notes].join("\n") };
  };
  return quietly({ make }, setting, session);
}

function hookProcess(setting: Setting): Promise<Driver> {
  const session = randomUUID();
  const make = async (call: Call): Promise<Outcome> => {
    const { tool, arguments: tool_input } = claudeCodeCall(call);
    const about = { session_id: session, tool_use_id: randomUUID(), cwd: setting.project, tool_name: tool, tool_input };
    const fire = (event: object): ReturnType<typeof cli> =>
      cli(setting.harness.home, ["hook"], { input: JSON.stringify({ ...about, ...event }) });
    const { status, stdout } = await fire({ hook_event_name: "PreToolUse" });
    const said = JSON.parse(stdout || "{}").hookSpecificOutput ?? {};
    const ran = status === 0 && said.permissionDecision !== "deny";
    if (ran) {
      const result = act(call, setting);
      const failure = { hook_event_name: "PostToolUseFailure", error: result, is_interrupt: result === "unknown" };
      await fire(result === "ok" ? { hook_event_name: "PostToolUse", tool_response: result } : failure);
    }
    return { ran, told: [said.permissionDecisionReason, said.additionalContext].join("\n") };
  };
  return quietly({ make }, setting, session);
}

async function proxy({ harness, project, book, server, root = project }: Setting): Promise<Driver> {
  const command = server === "files" ? [FILESYSTEM_SERVER, root] : [SHOP_SERVER, book];
  const mcp = new Client({ name: "test", version: "1" });
  onTestFinished(() => mcp.close());
  await mcp.connect(
    new StdioClientTransport({
      command: process.execPath,
      args: [BIN, "proxy", "--name", server, "--", process.execPath, ...command],
      env: { HOLDPOINT_HOME: harness.home },
      cwd: project,
      stderr: "ignore",
    }),
  );
  const names: typeof FILE_TOOLS = { ...FILE_TOOLS, read: "read_text_file" };
  const ask = async (name: string, args: Call["args"]): Promise<Outcome> => {
    const told = await mcp
      .callTool({ name, arguments: args })
      .then(({ content }) => JSON.stringify(content), messageOf);
    return { ran: !told.includes('"text":"Holdpoint: '), told };
  };
  // A run opens with its first call.
  await ask(server === "files" ? "list_allowed_directories" : "hours", {});
  const run = [...harness.engine.runs.values()].at(-1);
  return {
    make: ({ does, args, tool }) => ask(tool ?? names[does] ?? does, args),
    end: () => mcp.close().then(() => run?.ended),
  };
}

/** Each resolves once its run is open. */
export const DRIVERS: Record<Way, (setting: Setting) => Promise<Driver>> = {
  "own agent": ownAgent,
  client,
  hook,
  "hook process": hookProcess,
  proxy,
};
