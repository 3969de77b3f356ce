import { expect, test } from "vitest";
import { PERSON, until } from "../../../testing/harness.ts";
import { openGateway } from "../../../testing/wrapped.ts";
import { deferred } from "../../core/deferred.ts";

const CHAT = "/chat/completions";
const HELLO = { model: "test-model", messages: [{ role: "user", content: "Hello" }] };
const calling = (name, args = {}) => ({ calls: [{ name, arguments: args }] });
const callsIn = async (reply) =>
  (await (await reply).json()).choices[0].message.tool_calls?.map((call) => call.function.name);

test("a call that no rule covers is held, whatever it is called", async () => {
  const calls = [
    { name: "read_file", arguments: { path: "a" } },
    { name: "Bash", arguments: { command: "ls" } },
  ];
  const gateway = await openGateway([{ calls }]);
  const reply = gateway.post(CHAT, HELLO);
  await until(() => gateway.engine.desk.requests().length === 2);
  await gateway.answer();
  await gateway.answer();
  expect(await callsIn(reply)).toEqual(["read_file", "Bash"]);
});

test("a retry joins its card and is charged once, and a card that nobody waits for is withdrawn", async () => {
  const gateway = await openGateway([calling("pay"), calling("send")]);
  const impatient = async () => {
    const patience = new AbortController();
    const first = gateway.post(CHAT, HELLO, { signal: patience.signal }).catch(() => {});
    const card = await gateway.request();
    patience.abort();
    await first;
    // The gateway has seen the first connection close by the time that it answers a later one.
    await gateway.post("/files", {});
    return card;
  };
  const card = await impatient();
  const retry = await gateway.post(CHAT, HELLO);
  expect(gateway.engine.desk.requests()).toEqual([card]);
  await gateway.answer();
  expect(await callsIn(retry)).toEqual(["pay"]);
  expect(gateway.provider.requests).toHaveLength(1);

  await impatient();
  await until(() => gateway.engine.desk.requests().length === 0);
  expect((await gateway.recorded("request_closed")).at(-1).resolution.outcome).toBe("withdrawn");
});

test("the program's end withdraws its card, and a call that it never got counts as not made", async () => {
  const calls = ["look", "pay"].map((name) => ({ name, arguments: {} }));
  const gateway = await openGateway([{ calls }], { settings: { rules: [{ tool: "look", action: "pass" }] } });
  gateway.post(CHAT, HELLO).catch(() => {});
  await gateway.request();
  expect(await gateway.end()).toMatchObject({ status: "draft", exit_status: 0 });
  expect((await gateway.recorded("tool_finished")).map(({ status }) => status)).toEqual(["cancelled", "cancelled"]);
});

test("a model that keeps to refused calls is asked four times, and the program gets an error", async () => {
  const gateway = await openGateway(() => calling("pay"), { plan: { rules: [{ tool: "pay", action: "refuse" }] } });
  expect((await gateway.post(CHAT, HELLO)).status).toBe(403);
  expect((await gateway.end()).usage).toMatchObject({ steps: 4, tokens: 480 });
});

test("a paused run spends nothing, Step is one call, and a note stays in the conversation", async () => {
  const gateway = await openGateway(() => "Hi");
  gateway.run.steering.apply({ type: "pause" }, PERSON);
  gateway.run.steering.apply({ type: "note", text: "Use euros" }, PERSON);
  const first = gateway.post(CHAT, HELLO);
  await gateway.request();
  const second = gateway.post(CHAT, { ...HELLO, user: "other" });
  expect(gateway.provider.requests).toEqual([]);
  await gateway.answer();
  await first;
  await gateway.request();
  expect(gateway.provider.requests).toHaveLength(1);
  gateway.run.steering.apply({ type: "resume" }, PERSON);
  await second;
  await gateway.post(CHAT, {
    ...HELLO,
    messages: [...HELLO.messages, { role: "assistant", content: "Hi" }, HELLO.messages[0]],
  });
  const noted = gateway.provider.requests.map(({ raw }) => raw.includes("Use euros"));
  expect(noted).toEqual([true, false, true]);
});

test("a breakpoint holds the next call, and a rejection there ends the program", async () => {
  const gateway = await openGateway(["Hi"]);
  gateway.run.steering.apply({ type: "add_breakpoint", node_id: "root" }, PERSON);
  gateway.post(CHAT, HELLO).catch(() => {});
  await gateway.answer({ decision: "reject", reason: "Enough" });
  expect(await gateway.finished).toMatchObject({ status: "blocked", exit_status: null });
  expect(gateway.provider.requests).toEqual([]);
});

test("a provider's own tool is asked about once, before anything is sent, without its secrets", async () => {
  const gateway = await openGateway(() => "Hi");
  const asking = (tool) => gateway.post("/responses", { model: "test-model", input: "Hi", tools: [tool] });
  const both = [asking({ type: "web_search" }), asking({ type: "web_search" })];
  expect((await gateway.request()).rule.reason).toContain("by itself");
  expect(gateway.provider.requests).toEqual([]);
  await gateway.answer();
  expect((await Promise.all([...both, asking({ type: "web_search" })])).map(({ status }) => status)).toEqual([
    200, 200, 200,
  ]);

  const refused = asking({ type: "mcp", server_url: "https://tools.test", authorization: "a-token" });
  expect((await gateway.answer({ decision: "reject", reason: "" })).call.arguments.authorization).toBe("[hidden]");
  expect((await refused).status).toBe(403);
  expect(gateway.provider.requests).toHaveLength(3);
});

test("calls at once share a ceiling, which is kept and used", async () => {
  const gateway = await openGateway(() => ({ text: "Hi", usage: { input: 10, output: 100 } }), { maxCost: 0.1 });
  await Promise.allSettled(Array.from({ length: 32 }, () => gateway.post(CHAT, { ...HELLO, max_tokens: 100 })));
  const { usage, code } = await gateway.finished;
  const asked = gateway.provider.requests.map(({ body }) => body.max_tokens);
  expect(code).toBe("G6_E_RESOURCE_LIMIT");
  expect(usage.steps).toBe(10);
  expect(asked.reduce((sum, cap) => sum + cap * 1e-4 + 1e-4, 0)).toBeLessThanOrEqual(0.1);
});

test("a leaf's default limits do not bind it, and those that the plan writes do", async () => {
  const rules = [{ tool: "look", action: "pass" }];
  const free = await openGateway(() => calling("look"), { settings: { rules }, plan: { agent: { tools: [] } } });
  for (let turn = 0; turn < 52; turn++) expect(await callsIn(free.post(CHAT, HELLO))).toEqual(["look"]);
  expect(free.provider.requests[0].body).toEqual(HELLO);

  const bound = await openGateway(() => "Hi", { plan: { agent: { max_steps: 1 } } });
  await bound.post(CHAT, HELLO);
  await bound.post(CHAT, HELLO).catch(() => {});
  expect((await bound.finished).code).toBe("G6_E_AGENT_STEP_LIMIT");
});

test("a payment that the plan declares is a repeat the second time", async () => {
  const plan = { agent: { tools: [{ name: "pay", effect: "pay" }] } };
  const gateway = await openGateway(() => calling("pay", { invoice: 7 }), {
    plan,
    settings: { rules: [{ tool: "pay", action: "pass" }] },
  });
  expect(await callsIn(gateway.post(CHAT, HELLO))).toEqual(["pay"]);
  gateway.post(CHAT, HELLO).catch(() => {});
  expect((await gateway.request()).rule.code).toBe("G6_E_AGENT_HELD_OUTCOME_UNKNOWN");
});

test("a kill ends the provider's call, charges it, and names it in the receipt", async () => {
  const gateway = await openGateway([{ text: "Half a reply", pause: deferred().promise }]);
  await gateway.post(CHAT, { ...HELLO, stream: true });
  gateway.run.kill("a test");
  const { status, receipt, usage } = await gateway.finished;
  expect([status, receipt.in_flight, usage.tokens_basis]).toEqual([
    "killed",
    [{ kind: "model", summary: "turn 1 of test-model" }],
    "estimated",
  ]);
  await gateway.provider.requests[0].closed;
});

test("the record grows with what is new in each turn", async () => {
  const gateway = await openGateway(() => "Go on");
  const messages = [{ role: "system", content: "Be brief" }];
  for (const content of ["one", "again", "again"]) {
    messages.push({ role: "user", content });
    await gateway.post(CHAT, { ...HELLO, messages });
    messages.push({ role: "assistant", content: "Go on" });
  }
  const turns = (await gateway.recorded("model_called")).map(({ system, messages }) => [
    system,
    ...messages.map(({ text }) => text),
  ]);
  expect(turns).toEqual([
    ["Be brief", "one"],
    [null, "again"],
    [null, "again"],
  ]);
});
