import { setImmediate } from "node:timers/promises";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { startModelServer } from "../../testing/model-server.ts";
import { READ, runOnWire } from "../../testing/provider-harness.ts";
import { HOST_KEY, HOST_LIMITS, HOSTS } from "../../testing/provider-hosts.ts";
import { signatureOf } from "../../testing/provider-memory.ts";
import { sample } from "../../testing/samples.ts";
import { ModelSettings } from "../settings/schema.ts";
import { listModels, testConnection } from "./endpoint.ts";
import { remoteModel } from "./remote.ts";

const thinking = "The total must be in a.txt.";
const ASKED = { role: "user", text: "Find the total" };
const TOOLS = [{ name: "read_file", description: "Reads.", parameters: { type: "object" } }];

// Each wire's own words. Every `usage` is 1,000 tokens in, 900 of them cached, and 520 out, 500 of them reasoning.
const RESPONSES = {
  cut: "max_output_tokens",
  filter: "content_filter",
  seal: signatureOf("rs_1"),
  picture: (data) => `"type":"input_image","image_url":"data:image/png;base64,${data}"`,
  effort: { reasoning: { effort: "high" }, store: false },
  usage: {
    input_tokens: 1000,
    input_tokens_details: { cached_tokens: 900 },
    output_tokens: 520,
    output_tokens_details: { reasoning_tokens: 500 },
  },
};
const WORDS = {
  "openai-compatible": {
    cut: "length",
    filter: "content_filter",
    seal: signatureOf(thinking),
    picture: (data) => `"type":"image_url","image_url":{"url":"data:image/png;base64,${data}"`,
    effort: { reasoning_effort: "high" },
    usage: {
      prompt_tokens: 1000,
      prompt_tokens_details: { cached_tokens: 900 },
      completion_tokens: 520,
      completion_tokens_details: { reasoning_tokens: 500 },
    },
  },
  "openai-responses": RESPONSES,
  azure: RESPONSES,
  anthropic: {
    cut: "max_tokens",
    filter: "refusal",
    seal: signatureOf(thinking),
    picture: (data) => `"type":"image","source":{"type":"base64","media_type":"image/png","data":"${data}"`,
    effort: { max_tokens: 4000, thinking: { type: "enabled", budget_tokens: 3000 } },
    usage: { input_tokens: 100, cache_read_input_tokens: 900 },
  },
  gemini: {
    cut: "MAX_TOKENS",
    filter: "SAFETY",
    seal: signatureOf("gemini"),
    picture: (data) => `"inlineData":{"mimeType":"image/png","data":"${data}"`,
    effort: { generationConfig: { maxOutputTokens: 4000, thinkingConfig: { thinkingLevel: "high" } } },
    usage: { promptTokenCount: 1000, cachedContentTokenCount: 900, candidatesTokenCount: 20, thoughtsTokenCount: 500 },
  },
};

describe.each(Object.entries(HOSTS))("%s", (_name, host) => {
  const words = WORDS[host.provider];
  const entry = { provider: host.provider, model: host.model, reasoning_effort: "high" };
  const run = (replies) => runOnWire(entry, replies, undefined, host);
  const thought = { thinking, thinkingAs: "reasoning_details" };

  async function endpoint(replies, { key = HOST_KEY, query = "", ...more } = {}) {
    const server = await startModelServer(replies, host);
    onTestFinished(() => server.close());
    const settings = ModelSettings.parse({ id: "m", base_url: server.url + query, ...entry, ...more });
    const request = { system: "Be brief.", messages: [ASKED], tools: TOOLS, maxOutputTokens: 4000 };
    const ask = (changes) =>
      remoteModel(settings, key).complete({ ...request, signal: new AbortController().signal, ...changes });
    return { server, settings, ask };
  }

  test("a task goes through several turns of parallel calls", async () => {
    const turn = (id) => ({
      ...thought,
      text: "Looking.",
      calls: [
        { ...READ, id },
        { ...READ, id: `${id}2` },
      ],
    });
    const done = await run([turn("a"), turn("b"), { ...thought, text: "42" }]);
    expect(done).toMatchObject({ status: "draft", output: "42", usage: { tool_calls: 4, tokens: 360 } });
    expect(JSON.stringify(done.server.requests[2].body).match(/forty-two/g)).toHaveLength(4);
    expect(JSON.stringify((await done.events("model_replied"))[0])).toContain(words.seal);
  });

  test.each([[[READ]], [[]]])("reasoning goes back after a JSON round trip, with the calls %j", async (calls) => {
    const { server, ask } = await endpoint([{ ...thought, text: "Looking.", calls }, "42"]);
    const { text, tool_calls, carried } = JSON.parse(JSON.stringify(await ask()));
    const results = tool_calls.map(({ id, name }) => ({ role: "tool", call_id: id, name, text: "forty-two" }));
    const messages = [ASKED, { role: "assistant", text, tool_calls, carried }, ...(calls.length ? results : [ASKED])];
    expect(await ask({ messages })).toMatchObject({ ok: true, text: "42" });
    expect(JSON.stringify(server.requests[1].body)).toContain(words.seal);
    expect(JSON.stringify(server.requests[1].body).match(/Looking\./g)).toHaveLength(1);
  });

  test("pictures of the task and of parallel results go as pictures, each once and in order", async () => {
    const { server, ask } = await endpoint([{ ...thought, calls: ["a", "b"].map((id) => ({ ...READ, id })) }, "42"]);
    const pictures = ["task", "first", "second"].map((mark) => {
      const base64 = Buffer.concat([sample("red.png"), Buffer.from(mark)]).toString("base64");
      return { mime_type: "image/png", base64, width: 40, height: 20 };
    });
    const task = { ...ASKED, pictures: [pictures[0]] };
    const { text, tool_calls, carried } = await ask({ messages: [task] });
    const results = tool_calls.map(({ id, name }, at) => ({
      role: "tool",
      call_id: id,
      name,
      text: "A picture",
      pictures: [pictures[at + 1]],
    }));
    const messages = [task, { role: "assistant", text, tool_calls, carried }, ...results];
    expect(await ask({ messages })).toMatchObject({ ok: true, text: "42" });
    const sent = JSON.stringify(server.requests[1].body);
    const places = pictures.map(({ base64 }) => sent.indexOf(words.picture(base64)));
    expect(places[0]).toBeGreaterThan(0);
    expect(places).toEqual(places.toSorted((a, b) => a - b));
    expect(sent.split(pictures[0].base64.slice(0, 40))).toHaveLength(4);
  });

  test("the effort is sent in the wire's own words, and nothing is printed", async () => {
    const printed = [vi.spyOn(console, "warn"), vi.spyOn(process, "emitWarning")];
    onTestFinished(() => void vi.restoreAllMocks());
    const { server, ask } = await endpoint(["42"], { temperature: 0.5 });
    expect(await ask()).toMatchObject({ ok: true });
    expect(server.requests[0].body).toMatchObject(words.effort);
    expect(printed.flatMap((spy) => spy.mock.calls)).toEqual([]);
  });

  test("with no effort set, none is sent", async () => {
    const { server, ask } = await endpoint(["42"], { reasoning_effort: undefined });
    expect(await ask()).toMatchObject({ ok: true });
    expect(JSON.stringify(server.requests[0].body)).not.toMatch(/effort|thinking|"store":true/);
  });

  test("reasoning and cached tokens are counted", async () => {
    const { ask } = await endpoint([{ text: "42", rawUsage: words.usage, usage: { input: 0, output: 520 } }]);
    expect((await ask()).usage).toEqual({ input: 1000, output: 520, cache_read: 900, cache_write: 0 });
  });

  test("a number that would be rounded is not passed on", async () => {
    const { ask } = await endpoint([{ calls: [{ ...READ, arguments: '{"id":1234567890123456789}' }] }]);
    expect((await ask()).tool_calls).toMatchObject([{ fault: expect.stringContaining("as a string") }]);
  });

  test.each([{ finish: words.filter }, { finish: words.filter, calls: [READ] }, { refusal: "No." }])(
    "%j blocks, and is charged",
    async (ending) => {
      const done = await run([{ text: "The total is", ...ending }]);
      expect(done).toMatchObject({ code: "G6_E_MODEL_NO_ANSWER", output: "", usage: { tokens: 120, tool_calls: 0 } });
      expect(done.message).toMatch(/filter|refused/);
    },
  );

  test.each([{ text: "The total is" }, thought, { calls: [READ] }])(
    "%j, cut off by its length, is marked and is no draft",
    async (reply) => {
      const done = await run([{ ...reply, finish: words.cut }, "42"]);
      expect(done.output).toBe("42");
      expect((await done.events("model_replied"))[0].cut_off).toBe(true);
    },
  );

  test.each(["end", "disconnect"])("a stream that stops short (%s) is no reply", async (afterwards) => {
    const { ask } = await endpoint([{ text: "The total is", afterwards }]);
    expect(await ask()).toMatchObject({ ok: false, message: expect.stringContaining("cut off"), maybe_charged: true });
  });

  const long = { messages: [{ role: "user", text: "a".repeat(HOST_LIMITS.promptChars) }] };
  test.each([
    ["a wrong key", { key: "sk-wrong" }, {}, /refused the API key/, undefined],
    ["an unknown model", { model: "other-model" }, {}, /does not know the model/, undefined],
    ["a long prompt", {}, long, /too long/, "too_long"],
    ["a long reply", {}, { maxOutputTokens: 40_000 }, /length limit/, "reply_too_long"],
  ])("%s is named, and neither retried nor charged", async (_what, more, request, said, cause) => {
    const { server, ask } = await endpoint(["42"], more);
    const failure = await ask(request);
    expect(failure).toMatchObject({ ok: false, message: expect.stringMatching(said), maybe_charged: false });
    expect([failure.cause, server.requests.length]).toEqual([cause, 1]);
  });

  test.each([
    ["credit", /too little credit/, undefined],
    ["rate", /limiting requests/, "rate_limited"],
    ["down", /kept failing/, undefined],
  ])("the error for %s is named", async (trouble, said, cause) => {
    const failure = await (await endpoint(Array(3).fill(host.errors[trouble]))).ask();
    expect([failure.message, failure.cause]).toEqual([expect.stringMatching(said), cause]);
  });

  test("a busy server is tried again", async () => {
    const { ask } = await endpoint([host.errors.rate, host.errors.down, "42"]);
    const onRetry = vi.fn();
    expect(await ask({ onRetry })).toMatchObject({ text: "42" });
    expect(onRetry).toHaveBeenCalledTimes(2);
  });

  test.each([
    [true, { text: "42" }],
    [false, { message: expect.stringContaining("sent nothing for 600 s") }],
  ])("over 2,000 s, with keep-alives %s, the call ends as %j", async (delivered, outcome) => {
    const { ask } = await endpoint([{ text: "42", keepAlives: 4 }], { timeout_s: 600 });
    const realFetch = fetch;
    onTestFinished(() => void vi.useRealTimers().unstubAllGlobals());
    vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"] });
    async function* slowly(body, signal) {
      for (const event of body.split(/(?<=\n\n)/)) {
        const keepAlive = /^:|"ping"/.test(event);
        await setImmediate();
        if (keepAlive) vi.advanceTimersByTime(500_000);
        signal.throwIfAborted();
        if (delivered || !keepAlive) yield Buffer.from(event);
      }
    }
    vi.stubGlobal("fetch", async (url, init) => {
      const response = await realFetch(url, init);
      return new Response(ReadableStream.from(slowly(await response.text(), init.signal)), response);
    });
    expect(await ask()).toMatchObject(outcome);
  });

  test("models are listed and the connection is tested, at an address with a query", async () => {
    const replies = ["ready", { text: "ready", usage: { input: 160, output: 1 } }];
    const { server, settings } = await endpoint(replies, { query: "?api-version=preview" });
    expect(await listModels(settings, HOST_KEY)).toEqual(["other-model", "test-model"]);
    await expect(listModels(settings, "sk-wrong")).rejects.toThrow("refused the API key");
    expect(await testConnection(settings, HOST_KEY)).toMatchObject({ usage_reported: true, tools_problem: null });
    for (const url of [...server.listings, ...server.requests.map((request) => request.url)])
      expect(new URL(url, server.url).searchParams.get("api-version")).toBe("preview");
  });

  test("with no key, none is taken from the SDK's own variable", async () => {
    for (const name of ["OPENAI", "AZURE", "ANTHROPIC", "GOOGLE_GENERATIVE_AI"])
      vi.stubEnv(`${name}_API_KEY`, HOST_KEY);
    vi.stubEnv("ANTHROPIC_AUTH_TOKEN", HOST_KEY);
    onTestFinished(() => void vi.unstubAllEnvs());
    const { server, ask } = await endpoint(["42"], { key: null });
    expect((await ask()).message).toContain("needs an API key");
    expect(JSON.stringify(server.requests[0].headers)).not.toContain(HOST_KEY);
  });
});
