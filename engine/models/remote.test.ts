import { once } from "node:events";
import { createServer } from "node:http";
import { describe, expect, onTestFinished, test } from "vitest";
import { nested } from "../../testing/fuzz.ts";
import { startModelServer } from "../../testing/model-server.ts";
import { ModelSettings } from "../settings/schema.ts";
import { listModels, testConnection } from "./endpoint.ts";
import { remoteModel } from "./remote.ts";

const KEY = "sk-test-1234";

async function endpoint(replies, more) {
  const server = await startModelServer(replies);
  onTestFinished(() => server.close());
  const settings = ModelSettings.parse({ id: "m", base_url: server.url, model: "test-model", ...more });
  const request = {
    system: "Be brief.",
    messages: [{ role: "user", text: "Hello" }],
    tools: [],
    maxOutputTokens: 77,
    signal: new AbortController().signal,
  };
  return { server, settings, ask: (changes) => remoteModel(settings, KEY).complete({ ...request, ...changes }) };
}

describe.each(["openai-compatible", "anthropic"])("%s", (provider) => {
  test("arguments that the SDK would change come back as they were sent, with why", async () => {
    const sent = ['{"id":1234567890123456789}', '{"a":1e999}', `{"a":${nested(20_000)}}`, '{"a":0.1}'];
    const { ask } = await endpoint([{ calls: sent.map((text) => ({ name: "t", arguments: text })) }], { provider });
    const { tool_calls } = await ask({ tools: [{ name: "t", description: "", parameters: { type: "object" } }] });
    expect(tool_calls.map((call) => [call.arguments, call.fault])).toEqual([
      [sent[0], expect.stringContaining("as a string")],
      [sent[1], expect.stringContaining("as a string")],
      [sent[2], expect.stringContaining("nested")],
      [{ a: 0.1 }, undefined],
    ]);
  });

  test("streams text, counts usage, and sends the key and the cap", async () => {
    const text = "é😀 ".repeat(30);
    const { server, ask } = await endpoint([{ text, usage: { input: 11, output: 7 } }], { provider });
    const pieces = [];
    expect(await ask({ onText: (piece) => pieces.push(piece) })).toEqual({
      ok: true,
      text,
      tool_calls: [],
      cut_off: false,
      usage: { input: 11, output: 7 },
    });
    expect(pieces.join("")).toBe(text);
    expect(server.requests[0].body).toMatchObject({ stream: true, max_tokens: 77 });
    expect(JSON.stringify(server.requests[0].headers)).toContain(KEY);
  });

  test("passes on native tool calls, undeclared ones too, and sends their results back", async () => {
    const calls = [
      { name: "look", arguments: { id: 1 } },
      { name: "undeclared", arguments: {} },
    ];
    const { server, ask } = await endpoint([{ calls }, "Done"], { provider });
    const tools = [{ name: "look", description: "Looks.", parameters: { type: "object" } }];
    const { tool_calls } = await ask({ tools });
    expect(tool_calls).toMatchObject(calls);
    const results = tool_calls.map(({ id, name }) => ({ role: "tool", call_id: id, name, text: `result of ${name}` }));
    expect(
      await ask({
        tools,
        messages: [{ role: "user", text: "Go" }, { role: "assistant", text: "", tool_calls }, ...results],
      }),
    ).toMatchObject({ text: "Done" });
    expect(JSON.stringify(server.requests[1].body.messages)).toContain("result of undeclared");
  });

  test("retries 429 and 5xx twice, and no more", async () => {
    const { server, ask } = await endpoint(
      [{ status: 429 }, { status: 503 }, "Fine", { status: 500 }, { status: 500 }, { status: 500 }],
      { provider },
    );
    const notices = [];
    expect(await ask({ onRetry: (notice) => notices.push(notice) })).toMatchObject({ ok: true });
    expect(notices).toEqual([expect.stringContaining("429"), expect.stringContaining("503")]);
    expect(await ask()).toMatchObject({
      ok: false,
      message: expect.stringContaining("kept failing"),
      maybe_charged: false,
    });
    expect(server.requests).toHaveLength(6);
  });

  test.each([
    [{ status: 401, text: `Incorrect key ${KEY}` }, /refused the API key.*\[key\]/, /valid key/, false],
    [{ status: 404 }, /does not know the model test-model/, /model's name/, false],
    [{ status: 400, text: "does not support tools" }, /refused the request/, /native tool calls/, false],
    [{ text: "Half", afterwards: "disconnect" }, /cut off/, /continue the run/, true],
    [{ text: "Half", afterwards: "end" }, /cut off/, /continue the run/, true],
  ])("says what to do about %j", async (reply, message, advice, maybe_charged) => {
    const { server, ask } = await endpoint([reply], { provider });
    expect(await ask()).toMatchObject({
      ok: false,
      message: expect.stringMatching(message),
      suggested_action: expect.stringMatching(advice),
      maybe_charged,
    });
    expect(server.requests).toHaveLength(1);
  });

  test("an abort closes the connection", async () => {
    const { server, ask } = await endpoint([{ text: "Thinking", afterwards: "hang" }], { provider });
    const stop = new AbortController();
    await expect(ask({ signal: stop.signal, onText: () => stop.abort(new Error("killed")) })).rejects.toThrow("killed");
    await server.requests[0].closed;
  });
});

test("a reply that reached its cap is marked, and missing or zero usage is unknown", async () => {
  const { ask } = await endpoint([
    { text: "a", finish: "length", usage: null },
    { text: "a", usage: { input: 0, output: 0 } },
  ]);
  expect(await ask()).toMatchObject({ cut_off: true, usage: null });
  expect(await ask()).toMatchObject({ ok: true, usage: null });
});

test("a silent server and an endless reply each end the call", async () => {
  expect((await (await endpoint([{ afterwards: "hang" }], { timeout_s: 0.2 })).ask()).message).toContain(
    "sent nothing",
  );
  expect(
    (await (await endpoint([{ calls: [{ name: "t", arguments: { a: "x".repeat(2_100_000) } }] }])).ask()).message,
  ).toContain("passed the limit");
});

test("a dead server says to start it", async () => {
  const { server, ask } = await endpoint([]);
  await server.close();
  expect(await ask()).toMatchObject({
    message: expect.stringContaining("Cannot reach"),
    suggested_action: expect.stringContaining("Start"),
    maybe_charged: false,
  });
});

test("the model list is read to its last page, and a connection can be tested", async () => {
  const { settings, server } = await endpoint(["ready", { text: "ready", usage: { input: 160, output: 1 } }]);
  expect(await listModels(settings, null)).toEqual(["other-model", "test-model"]);
  expect(await testConnection(settings, null)).toMatchObject({ usage_reported: true, tools_problem: null });
  expect(server.requests.map(({ body }) => body.tools?.length ?? 0)).toEqual([0, 1]);
});

test.each([
  ["refuses tools, as Ollama does", { status: 400, text: "smol:latest does not support tools" }, /not support/],
  ["leaves them out of the prompt, as llama.cpp's does", "ready", /seems not to show/],
])("a connection test names a server that %s", async (_what, second, said) => {
  const { settings } = await endpoint(["ready", second, "ready"]);
  const { tools_problem } = await testConnection(settings, null);
  expect(tools_problem).toMatch(said);
  expect(tools_problem).toContain("--text-tools");
  expect(await testConnection({ ...settings, native_tools: false }, null)).toMatchObject({ tools_problem: null });
});

test.each([undefined, 0, 0.7])("a temperature of %s is sent as it is", async (temperature) => {
  const { server, ask } = await endpoint(["ready"], { temperature });
  await ask();
  expect(server.requests[0].body.temperature).toBe(temperature);
});

test("a long number is also seen in arguments that come whole, in the start of an Anthropic block", async () => {
  const events = [
    '{"type":"message_start","message":{"id":"r","role":"assistant","usage":{"input_tokens":1}}}',
    '{"type":"content_block_start","index":0,"content_block":{"type":"tool_use","id":"a","name":"t","input":{"id":1234567890123456789}}}',
    '{"type":"content_block_stop","index":0}',
    '{"type":"message_delta","delta":{"stop_reason":"tool_use"},"usage":{"output_tokens":1}}',
    '{"type":"message_stop"}',
  ];
  const body = events.map((event) => `data: ${event}\n\n`).join("");
  const http = createServer((_request, response) =>
    response.writeHead(200, { "content-type": "text/event-stream" }).end(body),
  );
  await once(http.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => http.close().closeAllConnections());
  const { ask } = await endpoint([], { provider: "anthropic", base_url: `http://127.0.0.1:${http.address().port}/v1` });
  expect((await ask()).tool_calls).toMatchObject([{ fault: expect.stringContaining("1234567890123456789") }]);
});
