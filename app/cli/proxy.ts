import { randomUUID } from "node:crypto";
import { basename } from "node:path";
import { z } from "zod";
import { messageOf } from "../../engine/core/halt.ts";
import { parseExact, writeExact } from "../../engine/core/json/exact.ts";
import { TOO_DEEP } from "../../engine/core/json/faults.ts";
import { LongNumber } from "../../engine/core/json/numbers.ts";
import { MAX_DEPTH, scanJson } from "../../engine/core/json/scan.ts";
import { startOfJson } from "../../engine/core/json/start.ts";
import { readLines } from "../../engine/core/lines.ts";
import { AppConnection } from "../../engine/outside/socket/connection.ts";
import type { CallVerdict, Received, Sent } from "../../engine/outside/socket/protocol.ts";
import { noteForAgent } from "../../engine/policy/approvals/note.ts";
import { type Spawned, spawnTracked } from "../../engine/sandbox/process.ts";
import { dataFolder } from "../../engine/settings/data-folder.ts";
import { isRefusal, raisedAfterStart } from "../../engine/tools/mcp/outcome.ts";
import { ServerRoots } from "./server-roots.ts";

const MAX_MESSAGE_CHARS = 64_000_000;
const MOST_REPORTED_CHARS = 20_000;
const MODERN_VERSION_KEY = "io.modelcontextprotocol/protocolVersion";

const Id = z.union([z.string(), z.number(), z.instanceof(LongNumber)]);
const ToolCall = z.looseObject({
  id: Id,
  params: z.looseObject({
    name: z.string(),
    arguments: z.record(z.string(), z.unknown()).optional(),
    _meta: z.record(z.string(), z.unknown()).optional(),
  }),
});
const ToolList = z.object({ tools: z.array(z.looseObject({ name: z.string() })) });
const RpcError = z.object({ code: z.number(), message: z.string().catch("") });

type Id = z.infer<typeof Id>;
type Message = {
  id?: Id;
  method?: unknown;
  params?: { requestId?: Id };
  result?: Record<string, unknown>;
  error?: unknown;
};

export interface ProxyOptions {
  name?: string;
  /** Seconds that a call is held before the client is told to try again. */
  hold: number;
}

function parse(line: string): unknown {
  try {
    return parseExact(line);
  } catch {
    return undefined;
  }
}

/** As for our own agents. A `resumed` call has started already, so no error shows that it did not happen. */
function statusOf({ result, error }: Message, resumed: boolean): Received<"result">["status"] {
  if (error) {
    const read = RpcError.safeParse(error).data;
    return read && !resumed && isRefusal(read) ? "failed" : "unknown";
  }
  if (!result?.isError) return result ? "ok" : "unknown";
  const parts: unknown[] = Array.isArray(result.content) ? result.content : [];
  const text: unknown = Object(parts.find((part) => Object(part).type === "text")).text;
  return typeof text === "string" && raisedAfterStart(text) ? "unknown" : "failed";
}

/** Two long ids that a double cannot tell apart are still two calls. */
const keyOf = (id: Id): string =>
  id instanceof LongNumber ? id.text : typeof id === "object" ? "" : JSON.stringify(id);
const isTooDeep = (line: string): boolean => scanJson(line).depth > MAX_DEPTH;

const toClient = (line: string): boolean => process.stdout.write(`${line}\n`);
const protocolError = (id: unknown, code: number, message: string): boolean =>
  toClient(
    writeExact({
      jsonrpc: "2.0",
      id: Id.safeParse(id).data ?? null,
      error: { code, message: `Holdpoint: ${message}` },
    }),
  );

/** Stands between an MCP client on stdio and one server. Only `tools/call` is looked at on its way in. */
class Relay {
  readonly #server: Spawned;
  readonly #about: Pick<Sent<"call">, "server" | "title" | "cwd" | "wait_ms">;
  readonly #roots: ServerRoots;
  readonly #session = { source: "proxy", session: randomUUID() } as const;
  readonly #calls = new Map<
    string,
    { call_id: string; key: string; resumed: boolean; forwarded: boolean; notes: object[] }
  >();
  /** Calls that the server answered with `input_required`. The client's retry is the same call. */
  readonly #awaitingInput = new Map<string, string>();
  readonly #definitions = new Map<string, Record<string, unknown>>();
  #socket: Promise<AppConnection | null> = Promise.resolve(null);

  constructor(server: Spawned, name: string, holdS: number, roots: ServerRoots) {
    this.#roots = roots;
    this.#server = server;
    this.#about = { server: name, title: `MCP server ${name}`, cwd: process.cwd(), wait_ms: Math.round(holdS * 1000) };
  }

  fromClient(line: string): void {
    if (line.trim() === "") return;
    const parsed = parse(line);
    this.#roots.hear(Object(parsed).result);
    // What we cannot read we cannot gate, and a more lenient server might find a call in it.
    if (parsed === undefined) protocolError(null, -32700, "that line is not JSON.");
    else if (Array.isArray(parsed) && parsed.some((part) => part?.method === "tools/call"))
      protocolError(null, -32600, "send tool calls one at a time.");
    else if (Object(parsed).method === "tools/call" && isTooDeep(line))
      protocolError(Object(parsed).id, -32602, TOO_DEEP);
    else if (Object(parsed).method === "tools/call") void this.#gate(parsed as Message);
    else if (!this.#swallowsCancellation(Object(parsed))) this.#toServer(line);
  }

  fromServer(line: string): void {
    const message: Message = Object(parse(line));
    const { id, method, result, error } = message;
    const call = id === undefined || method !== undefined ? undefined : this.#calls.get(keyOf(id));
    // A result is all of ours that the model reads, so a person's notes go at its end.
    const content = call?.notes.length && Array.isArray(result?.content) && [...result.content, ...call.notes];
    toClient(content && !isTooDeep(line) ? writeExact({ ...message, result: { ...result, content } }) : line);
    if (id === undefined || method !== undefined) return;
    if (!call?.forwarded) {
      for (const tool of ToolList.safeParse(result).data?.tools ?? []) this.#definitions.set(tool.name, tool);
      return;
    }
    this.#calls.delete(keyOf(id));
    if (result?.resultType === "input_required") this.#awaitingInput.set(call.key, call.call_id);
    else
      this.#report(
        call.call_id,
        statusOf(message, call.resumed),
        startOfJson(error ?? result?.content ?? result ?? null, MOST_REPORTED_CHARS),
      );
  }

  async close(): Promise<void> {
    (await this.#socket)?.close();
  }

  #toServer(line: string): void {
    this.#server.process.stdin.write(`${line}\n`);
  }

  #swallowsCancellation({ method, params }: Message): boolean {
    const id = method === "notifications/cancelled" ? params?.requestId : undefined;
    const call = id === undefined ? undefined : this.#calls.get(keyOf(id));
    if (id === undefined || !call) return false;
    this.#calls.delete(keyOf(id));
    if (call.forwarded) this.#report(call.call_id, "unknown", "The client cancelled the call after it had started.");
    else
      void this.#socket
        .then((socket) => socket?.request("withdraw", { ...this.#session, call_id: call.call_id }))
        .catch(() => {});
    return !call.forwarded;
  }

  async #gate(message: Message): Promise<void> {
    const request = ToolCall.safeParse(message).data;
    if (!request || this.#calls.has(keyOf(request.id)))
      return void protocolError(message.id, -32602, "a tool call needs a fresh id and a name.");
    const { id, params } = request;
    // Since 2026-07-28 a client gives its roots within the call.
    for (const response of Object.values(Object(params.inputResponses))) this.#roots.hear(response);
    const key = writeExact([params.name, params.arguments]);
    const resumed = "inputResponses" in params || "requestState" in params ? this.#awaitingInput.get(key) : undefined;
    const call = {
      call_id: resumed ?? randomUUID(),
      key,
      resumed: resumed !== undefined,
      forwarded: false,
      notes: [] as object[],
    };
    this.#awaitingInput.delete(key);
    this.#calls.set(keyOf(id), call);
    const { verdict, reason, notes = [] } = await this.#ask(call.call_id, params, call.resumed);
    call.notes = notes.map((note) => ({ type: "text", text: noteForAgent(note) }));
    const allowed = verdict === "pass" || verdict === "approved";
    if (this.#calls.get(keyOf(id)) !== call) {
      if (allowed) this.#report(call.call_id, "failed", "The client cancelled the call before it was forwarded.");
      return;
    }
    call.forwarded = allowed;
    // Written out again, so that the server reads exactly what was judged, also where a key was given twice.
    if (allowed) return this.#toServer(writeExact(message));
    this.#calls.delete(keyOf(id));
    const modern = params._meta?.[MODERN_VERSION_KEY] ? { resultType: "complete" } : {};
    toClient(
      writeExact({
        jsonrpc: "2.0",
        id,
        result: { ...modern, isError: true, content: [{ type: "text", text: `Holdpoint: ${reason}` }, ...call.notes] },
      }),
    );
  }

  async #ask(call_id: string, params: z.infer<typeof ToolCall>["params"], resumed: boolean): Promise<CallVerdict> {
    try {
      const opening = this.#socket.then((socket) => (socket?.alive ? socket : AppConnection.open(dataFolder())));
      this.#socket = opening.catch(() => null);
      const call = {
        tool: params.name,
        arguments: params.arguments ?? {},
        definition: this.#definitions.get(params.name),
        resumed,
        roots: this.#roots.all,
      };
      return await (await opening).request("call", { ...this.#session, ...this.#about, call_id, ...call });
    } catch (error) {
      return { verdict: "refused", reason: `${messageOf(error)} The call was not made.` };
    }
  }

  #report(call_id: string, status: Received<"result">["status"], text: string): void {
    void this.#socket
      .then((socket) => socket?.request("result", { ...this.#session, call_id, status, text }))
      .catch(() => {});
  }
}

/** Resolves with the exit status when either side has gone. */
export async function proxy([command = "", ...args]: string[], { name, hold }: ProxyOptions): Promise<number> {
  const server = spawnTracked(command, args, { env: process.env, tether: true });
  const named = [command, ...args].find((word) => /server|mcp/i.test(word)) ?? command;
  const relay = new Relay(
    server,
    (name ?? named.split(/[\\/]/).findLast((part) => /server|mcp/i.test(part)) ?? basename(named)).slice(0, 100),
    hold,
    new ServerRoots(args),
  );
  // Not a pipe, which would stop reading, and so block the server, if our stderr were closed.
  server.process.stderr.on("data", (chunk) => process.stderr.write(chunk));
  readLines(server.process.stdout, MAX_MESSAGE_CHARS, (line) => relay.fromServer(line), server.kill);
  readLines(process.stdin, MAX_MESSAGE_CHARS, (line) => relay.fromClient(line), server.kill);
  process.stdin.on("end", () => {
    server.process.stdin.end();
    setTimeout(server.kill, 1000).unref();
  });
  await new Promise((resolve) => server.process.once("close", resolve));
  const clientLeft = process.stdin.readableEnded;
  process.stdin.destroy();
  await relay.close();
  return clientLeft || server.process.exitCode === 0 ? 0 : 1;
}
