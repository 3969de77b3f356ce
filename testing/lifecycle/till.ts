// The server behind the proxy. Every call that reaches it is an effect.
import { createInterface } from "node:readline";
import { World } from "./world.ts";

const world = new World(process.argv[2] ?? "");
for await (const line of createInterface({ input: process.stdin })) {
  const { id, params } = JSON.parse(line);
  world.act({ did: "effect", ticket: params.arguments.ticket });
  console.log(JSON.stringify({ jsonrpc: "2.0", id, result: { content: [{ type: "text", text: "ok" }] } }));
}
