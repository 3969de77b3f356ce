import { request } from "node:http";
import { describe, expect, test } from "vitest";
import { until } from "../../../testing/harness.ts";
import { REAL_KEY } from "../../../testing/sdk-provider.ts";
import { openGateway } from "../../../testing/wrapped.ts";
import { deferred } from "../../core/deferred.ts";
import { ModelSettings } from "../../settings/schema.ts";

const messages = [{ role: "user", content: "Hello" }];
const WIRES = [
  ["/chat/completions", { model: "test-model", messages }, "max_tokens"],
  ["/responses", { model: "test-model", input: "Hello" }, "max_output_tokens"],
  ["/messages", { model: "test-model", messages, max_tokens: 3000 }, "max_tokens"],
];
const [[CHAT, HELLO]] = WIRES;
const PASS_ALL = { settings: { rules: [{ tool: "*", action: "pass" }] } };

describe.each(WIRES)("%s", (path, body, limit) => {
  test("relays what it does not know, the provider's errors, and no key of the run's", async () => {
    const error = { status: 429, body: '{"error": {"message": "slow down", "x": 1.0}}' };
    const gateway = await openGateway(["Hi", { error }, { error: { status: 401, body: `bad ${REAL_KEY}` } }]);
    const sent = `${JSON.stringify(body).slice(0, -1)},"seed":12345678901234567891,"novel":[1.0]}`;
    const reply = await gateway.post(`${path}?beta=true`, sent, { headers: { "anthropic-beta": "b" } });
    expect([reply.headers.get("x-request-id"), (await reply.json()).novel]).toEqual(["req-1", { kept: true }]);
    const [{ raw, url, headers }] = gateway.provider.requests;
    expect([raw, url, headers["anthropic-beta"]]).toEqual([sent, `/v1${path}?beta=true`, "b"]);
    expect(JSON.stringify(headers)).not.toContain(gateway.env.OPENAI_API_KEY);

    const failed = await gateway.post(path, { ...body, stream: true });
    expect([failed.status, failed.headers.get("retry-after-ms"), await failed.text()]).toEqual([429, "1", error.body]);
    expect(await (await gateway.post(path, body)).text()).toBe("bad [key]");
    expect((await gateway.end()).usage).toMatchObject({ tokens: 120, cost_usd: 0.003 });
  });

  test("streams text at once, and keeps a call back until it is decided", async () => {
    const rest = deferred();
    const gateway = await openGateway([
      { text: "Wait here", calls: [{ name: "pay", arguments: { to: "Bob" } }], pause: rest.promise },
    ]);
    let got = "";
    const reply = await gateway.post(path, { ...body, stream: true });
    const read = (async () => {
      for await (const text of reply.body.pipeThrough(new TextDecoderStream())) got += text;
    })();
    await until(() => got.includes("Wait"));
    rest.resolve();
    await gateway.request();
    const before = got.length;
    await until(() => got.slice(before).split(": waiting").length > 2);
    expect(got).not.toMatch(/pay|Bob/);
    await gateway.answer();
    await read;
    expect(got).toContain("Bob");
  });

  test("hands over no call from a stream that breaks off, or whose arguments are broken", async () => {
    const broken = { text: "So", calls: [{ name: "pay", arguments: '{"to": "Bo' }] };
    const inexact = { calls: [{ name: "pay", arguments: '{"to": "Bob", "n": 12345678901234567891}' }] };
    const whole = { text: "So", calls: [{ name: "pay", arguments: { to: "Bob" } }] };
    const gateway = await openGateway(
      [{ ...whole, breaks: true }, { ...broken, cutOff: true }, broken, inexact, "Sorry"],
      PASS_ALL,
    );
    const texts = [];
    for (let n = 0; n < 3; n++) texts.push(await (await gateway.post(path, { ...body, stream: true })).text());
    expect(texts.join()).not.toMatch(/pay|Bo/);
    expect(texts[0]).toContain("stopped short");
    expect(texts[1]).toMatch(/"length"|"max_tokens"|incomplete/);
    expect(JSON.stringify(gateway.provider.requests[4].conversation)).toMatch(/not a JSON object.*as a string/);
    expect((await gateway.recorded("model_failed"))[0].spend.basis).toBe("estimated");
  });

  test("caps a reply to what a ceiling leaves, and ends the program with a receipt at the ceiling", async () => {
    const gateway = await openGateway([{ text: "Hi", usage: { input: 100, output: 480 } }], { maxCost: 0.05 });
    await gateway.post(path, body);
    expect(gateway.provider.requests[0].body[limit]).toSatisfy((cap) => cap > 480 && cap < 500);
    await gateway.post(path, body).catch(() => {});
    const { receipt, ...end } = await gateway.finished;
    expect(end).toMatchObject({ status: "blocked", code: "G6_E_RESOURCE_LIMIT", exit_status: null });
    expect(receipt.children[0]).toMatchObject({ what: "the program", ended_by: "SIGKILL" });
    expect(gateway.provider.requests).toHaveLength(1);
  });
});

test("refuses a wrong key, a web page, another route and what it cannot oversee", async () => {
  const gateway = await openGateway([]);
  const otherHost = new Promise((resolve) => {
    const headers = { host: "pages.test", authorization: `Bearer ${gateway.env.OPENAI_API_KEY}` };
    request(`${gateway.env.OPENAI_BASE_URL}/models`, { headers }, ({ statusCode }) =>
      resolve({ status: statusCode }),
    ).end();
  });
  const refused = await Promise.all([
    gateway.post(CHAT, HELLO, { headers: { authorization: `Bearer ${REAL_KEY}` } }),
    gateway.post(CHAT, HELLO, { headers: { origin: "https://pages.test" } }),
    otherHost,
    gateway.post("/files", {}),
    gateway.post("/models/..%2Ffiles", undefined, { method: "GET" }),
    gateway.post(CHAT, "{"),
    gateway.post(CHAT, { ...HELLO, functions: [] }),
    gateway.post(CHAT, { ...HELLO, n: 2, tools: [{}] }),
    gateway.post("/responses", { input: "Hi", background: true }),
  ]);
  expect(refused.map(({ status }) => status)).toEqual([401, 403, 403, 404, 404, 400, 400, 400, 400]);
  expect((await refused[3].json()).error.message).toContain("POST /files cannot be overseen");
  expect(gateway.provider.requests).toEqual([]);
});

test("passes lists and counts, and meters embeddings", async () => {
  const gateway = await openGateway([]);
  expect((await (await gateway.post("/models", undefined, { method: "GET" })).json()).data).toEqual([
    { id: "test-model" },
  ]);
  expect(await (await gateway.post("/messages/count_tokens", HELLO)).json()).toEqual({ input_tokens: 7 });
  expect((await (await gateway.post("/embeddings", { model: "test-model", input: ["a"] })).json()).data).toHaveLength(
    1,
  );
  expect((await gateway.end()).usage).toMatchObject({ tokens: 1000, cost_usd: 0.01 });
});

test("a named model wins, the program's own is used without one, and no API is translated", async () => {
  const own = await openGateway(["Hi"]);
  await own.post(CHAT, { ...HELLO, model: "its-own" });
  expect(own.provider.requests[0].body).toEqual({ ...HELLO, model: "its-own" });
  expect((await own.end()).usage.cost_usd).toBeNull();

  const provider = (await openGateway(["Hi"])).provider;
  const named = await openGateway([], { model: ModelSettings.parse({ ...provider.models[0], model: "named" }) });
  await named.post(CHAT, HELLO);
  expect(provider.requests[0].body.model).toBe("named");
  const other = await named.post("/messages", WIRES[2][1]);
  expect([other.status, (await other.json()).error.message]).toEqual([
    400,
    expect.stringContaining("no provider is set up"),
  ]);
});

test("reads calls as other servers stream them", async () => {
  const piece = (call, more) => ({ id: "c", choices: [{ index: 0, delta: { tool_calls: [call] }, ...more }] });
  const events = [
    piece({ id: "a", function: { name: "look", arguments: '{"n":' }, extra_content: { sign: "s" } }),
    piece({ id: "a", function: { name: "look", arguments: "1}" } }),
    piece({ id: "b", index: 0, function: { name: "look", arguments: "" } }, { finish_reason: "stop" }),
  ];
  const gateway = await openGateway([{ events }], PASS_ALL);
  const text = await (await gateway.post(CHAT, { ...HELLO, stream: true })).text();
  const calls = [...text.matchAll(/^data: (\{.*)$/gm)].flatMap(
    ([, data]) => JSON.parse(data).choices[0].delta.tool_calls ?? [],
  );
  expect(calls).toEqual([
    {
      index: 0,
      id: "a",
      type: "function",
      function: { name: "look", arguments: '{"n":1}' },
      extra_content: { sign: "s" },
    },
    { index: 1, id: "b", type: "function", function: { name: "look", arguments: "{}" } },
  ]);
});

test("gates the calls of OpenAI's own tools that the program runs", async () => {
  const call = { type: "shell_call", id: "sh_1", call_id: "c1", action: { commands: ["rm -rf x"] } };
  const events = [{ type: "response.completed", response: { id: "r", output: [call] } }];
  const gateway = await openGateway([{ events }, "Left it"], {
    settings: { rules: [{ tool: "shell", action: "refuse" }] },
  });
  const text = await (
    await gateway.post("/responses", { input: "Hi", stream: true, tools: [{ type: "shell" }] })
  ).text();
  expect(text).not.toContain("rm -rf");
  expect(gateway.provider.requests[1].conversation.at(-1)).toMatchObject({ type: "shell_call_output", call_id: "c1" });
});
