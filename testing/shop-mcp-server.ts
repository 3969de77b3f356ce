// An MCP server that pays, sends and deletes, and writes down all that reaches it. Its shell runs nothing.
// It speaks the protocol by hand, because tests start it often and the SDK is slow to load.
import { appendFileSync, rmSync } from "node:fs";
import { createInterface } from "node:readline";

type Arguments = Record<string, unknown>;

const PARAMETERS: Record<string, string[]> = {
  hours: [],
  pay: ["invoice", "amount", "memo"],
  send: ["to", "text", "attachment_path"],
  shell: ["command"],
  delete_file: ["path"],
};

export const SHOP_EFFECTS = { hours: "none", pay: "pay", send: "send", shell: "shell", delete_file: "delete" };

/** A payment whose memo is `declined` fails. One whose memo is `lost` goes out, and nobody hears back. */
export function serve(book: string, name: string, args: Arguments): "ok" | "failed" | "unknown" {
  if (args.memo === "declined") return "failed";
  if (name === "delete_file") rmSync(String(args.path));
  if (name === "pay" || name === "send") appendFileSync(book, `${JSON.stringify(args)}\n`);
  return args.memo === "lost" ? "unknown" : "ok";
}

function replyTo(method: string, params: Arguments, book: string): object {
  if (method === "initialize") {
    const serverInfo = { name: "shop", version: "1" };
    return { result: { protocolVersion: params.protocolVersion, capabilities: { tools: {} }, serverInfo } };
  }
  if (method === "tools/list") {
    const tools = Object.entries(PARAMETERS).map(([name, keys]) => ({
      name,
      inputSchema: { type: "object", properties: Object.fromEntries(keys.map((key) => [key, {}])) },
    }));
    return { result: { tools } };
  }
  const status = serve(book, String(params.name), Object(params.arguments));
  if (status === "unknown") return { error: { code: -32001, message: "The bank did not answer in time." } };
  return { result: { content: [{ type: "text", text: status }], isError: status === "failed" } };
}

if (import.meta.main) {
  for await (const line of createInterface({ input: process.stdin })) {
    const { id, method, params = {} } = JSON.parse(line);
    if (id !== undefined)
      console.log(JSON.stringify({ jsonrpc: "2.0", id, ...replyTo(method, params, process.argv[2] ?? "") }));
  }
}
