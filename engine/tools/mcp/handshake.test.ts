import { pathToFileURL } from "node:url";
import { createMcpHandler } from "@modelcontextprotocol/server";
import { expect, onTestFinished, test } from "vitest";
import { modernServer } from "../../../testing/modern-mcp-server.ts";
import { MODERN_SERVER } from "../../../testing/processes.ts";
import { tempDir } from "../../../testing/temp-dir.ts";
import { serve } from "../../../testing/web-servers.ts";
import { McpServerSettings } from "../../settings/schema.ts";
import { OutcomeUnknown } from "../types.ts";
import { connectMcpServer } from "./connect.ts";

const { signal } = new AbortController();
async function connect(settings, options) {
  const effects = { era: "none", roots: "none", pay: "none", garble: "none" };
  const connection = await connectMcpServer("s", McpServerSettings.parse({ ...settings, effects }), options);
  onTestFinished(connection.close);
  const call = (tool, args = {}) =>
    connection.tools
      .find(({ name }) => name === `s.${tool}`)
      .run(args, { signal })
      .then(
        ({ text }) => text,
        (error) => (error instanceof OutcomeUnknown ? "unknown" : `failed: ${error.message}`),
      );
  return { ...connection, call };
}
async function web(ran, between = (request, pass) => pass(request), legacy = "reject") {
  const handler = createMcpHandler(({ era }) => modernServer(era, ran), { legacy });
  const server = await serve((request) => between(request, handler.fetch));
  onTestFinished(server.close);
  return { url: `${server.origin}/mcp` };
}

test.each([
  ["a program of the new revision only", "modern", () => ({ command: process.execPath, args: [MODERN_SERVER] })],
  ["a program of both", "legacy", () => ({ command: process.execPath, args: [MODERN_SERVER, "serve"] })],
  ["an address", "modern", () => web([])],
])("%s is called, and gets each workspace as its root", async (_what, era, settings) => {
  const [first, second] = [tempDir(), tempDir()];
  const { call, moveTo } = await connect(await settings(), { workspace: first });
  expect([await call("era"), await call("pay", { region: "Süd" })]).toEqual([era, "Paid in Süd."]);
  expect(await call("roots")).toBe(pathToFileURL(first).href);
  await moveTo(second, signal);
  expect([await call("roots"), await call("garble")]).toEqual([pathToFileURL(second).href, "unknown"]);
});

test("an address that breaks on the question about revisions is opened the older way", async () => {
  const breaks = async (request, pass) =>
    request.headers.has("mcp-method") ? new Response("Oops", { status: 500 }) : pass(request);
  expect(await (await connect(await web([], breaks, "stateless"))).call("era")).toBe("legacy");
});

test("a server that does not say that it has tools is still asked for them", async () => {
  const forgets = async (request, pass) => {
    const response = await pass(request);
    if (request.headers.get("mcp-method") !== "server/discover") return response;
    const answer = await response.json();
    return Response.json({ ...answer, result: { ...answer.result, capabilities: {} } });
  };
  expect(await (await connect(await web([], forgets))).call("era")).toBe("modern");
});

const rpcError = (id, code) => Response.json({ jsonrpc: "2.0", id, error: { code, message: "No." } });
test.each([
  ["a cut connection", () => Promise.reject(new Error("cut"))],
  ["a gateway's error", () => new Response("", { status: 502 })],
  ["a header mismatch, on which the SDK would try again", (id) => rpcError(id, -32020)],
])("a call that runs and ends in %s is of unknown outcome, and is sent once", async (_what, ending) => {
  const ran = [];
  const spoil = async (request, pass) => {
    const { id, method } = await request.clone().json();
    const response = await pass(request);
    return method === "tools/call" ? response.text().then(() => ending(id)) : response;
  };
  const { call } = await connect(await web(ran, spoil));
  expect([await call("pay", { region: "a" }), ran]).toEqual(["unknown", ["pay"]]);
});

test("a refusal counts as one only before the tool has asked for input", async () => {
  const refuse = async (request, pass) => {
    const { id, params } = await request.clone().json();
    return params.inputResponses || params.name === "era" ? rpcError(id, -32602) : pass(request);
  };
  const { call } = await connect(await web([], refuse), { workspace: tempDir() });
  expect([await call("era"), await call("roots")]).toEqual(["failed: No.", "unknown"]);
});

test("a kill does not wait for an address that never answers", async () => {
  const kill = new AbortController();
  const settings = await web([], () => new Promise(() => kill.abort()));
  await expect(connect({ ...settings, timeout_s: 3600 }, { signal: kill.signal })).rejects.toThrow("did not start");
});
