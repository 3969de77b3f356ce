import { expect, test } from "vitest";
import { FILE_AGENT, openHarness, PERSON, toolCall } from "../../testing/harness.ts";
import { scriptedModel } from "../models/scripted.ts";

const PLAN = {
  goal: "Read every page, and name the last one",
  constraints: ["Never write to Zoë"],
  agent: { ...FILE_AGENT, max_steps: 200, max_tool_calls: 200 },
};
const SETTINGS = { policy: { max_steps: 200, max_tool_calls: 200 } };
const TOO_LONG = { ok: false, cause: "too_long", message: "Too long.", suggested_action: "", text: "" };
const tokensIn = ({ system, messages }) => Math.ceil((system.length + JSON.stringify(messages).length) / 4);

/** A model that refuses what passes its window, as a provider does, and reads `pages` files in turn. */
function reader({ pages, window, known, say = "", onTurn = () => {} }) {
  const asked = [];
  const refused = [];
  let read = 0;
  return {
    ...scriptedModel([]),
    maxOutputTokens: 500,
    contextWindow: known ? window : null,
    asked,
    refused,
    async complete(request) {
      const input = tokensIn(request);
      if (input + request.maxOutputTokens > window) {
        refused.push(request);
        return { ...TOO_LONG, maybe_charged: false };
      }
      asked.push(request);
      const reply = { ok: true, cut_off: false, tool_calls: [], usage: { input, output: 20 + say.length / 4 } };
      if (request.tools.length === 0) return { ...reply, text: `I have read ${read} pages.` };
      onTurn(read);
      if (read === pages) return { ...reply, text: "Done" };
      const call = { id: `c${read}`, name: "read_file", arguments: { path: "page.txt" } };
      const carried = {
        blocks: [{ type: "thinking", thinking: "", signature: JSON.stringify(request.messages).length }],
      };
      read += 1;
      return { ...reply, text: say, tool_calls: [call], carried };
    },
  };
}

function expectSound({ messages }) {
  expect(messages[0].text).toMatch(/Never write to Zoë.*Task: Read every page, and name the last one/s);
  for (const [at, message] of messages.entries()) {
    if (message.role === "tool") expect(messages[at - 1].tool_calls[0].id).toBe(message.call_id);
    if (message.tool_calls?.length) expect(messages[at + 1].role).toBe("tool");
    // Claude's thinking is good only after the very messages that it was written after.
    const [thinking] = message.carried?.blocks ?? [];
    if (thinking) expect(thinking.signature).toBe(JSON.stringify(messages.slice(0, at)).length);
  }
}

const open = (words) => openHarness({ settings: SETTINGS, files: { "out/page.txt": `${"word ".repeat(words)}END` } });

test.each([true, false])("old results are cut, and the latest stays whole (window known: %s)", async (known) => {
  const app = await open(800);
  const model = reader({ pages: 12, window: 8000, known });
  const { id, status } = await app.run(PLAN, model);
  expect(status).toBe("draft");
  expect(model.refused.length).toBe(known ? 0 : 1);
  for (const request of model.asked) expectSound(request);
  for (const { messages } of model.asked.slice(1)) expect(messages.at(-1).text).not.toContain("characters cut");
  expect(model.asked.at(-1).messages[2].text).toMatch(/characters cut to fit.*END$/s);
  expect((await app.events(id, "notice")).map(({ message }) => message)).toContainEqual(
    expect.stringMatching(/Cut \d+ older results short/),
  );
  for (const { told } of await app.events(id, "tool_finished")) expect(told).toHaveLength(4003);
});

test.each([true, false])("a result that alone does not fit is cut too (window known: %s)", async (known) => {
  const app = await open(9000);
  const model = reader({ pages: 3, window: 4000, known });
  expect((await app.run(PLAN, model)).status).toBe("draft");
  expect(model.asked[1].messages.at(-1).text).toMatch(/^word .*characters cut to fit.*END$/s);
  expect(model.refused.length).toBeLessThanOrEqual(known ? 0 : 3);
});

test.each([true, false])("then older turns are summed up, metered, and notes stay (known: %s)", async (known) => {
  const app = await open(200);
  const onTurn = (read) =>
    read % 20 === 2 && started.run.steering.apply({ type: "note", text: `Mind page ${read}` }, PERSON);
  const model = reader({ pages: 60, window: 5000, known, say: "Thinking aloud. ".repeat(20), onTurn });
  const started = await app.start(PLAN, model);
  const { status, usage } = await started.finished;
  expect(status).toBe("draft");
  const turns = model.asked.filter(({ tools }) => tools.length > 0);
  for (const request of turns) expectSound(request);
  const last = turns.at(-1).messages;
  expect(last[1]).toMatchObject({ role: "assistant", text: expect.stringMatching(/I have read \d+ pages/) });
  const fromPerson = last.flatMap(({ role, text }) => (role === "user" ? (text.match(/Mind page \d+/g) ?? []) : []));
  expect(fromPerson).toEqual(["Mind page 2", "Mind page 22", "Mind page 42"]);
  const summaries = (await app.events(started.id, "model_called")).filter(({ purpose }) => purpose === "summary");
  expect(summaries.length).toBe(model.asked.length - turns.length);
  expect(summaries.length).toBeLessThan(10);
  expect(usage.tokens).toBe(model.asked.reduce((sum, request) => sum + tokensIn(request) + 100, 0));
});

test("no reservation is below what the call then reads, after a shortening either", async () => {
  const app = await open(800);
  const { id } = await app.run(PLAN, reader({ pages: 20, window: 6000, known: true }));
  const replied = await app.events(id, "model_replied");
  for (const [at, { reserved }] of (await app.events(id, "model_called")).entries())
    expect(reserved.input_tokens).toBeGreaterThanOrEqual(replied[at].spend.input_tokens);
});

test("a task that alone is too long blocks at once, with the provider's words", async () => {
  const app = await open(1);
  const model = reader({ pages: 1, window: 520, known: false });
  expect(await app.run(PLAN, model)).toMatchObject({ status: "blocked", message: "Too long." });
  expect(model.refused).toHaveLength(1);
});

const LONG = "word ".repeat(4000);

test.each([
  ["toolcalling", LONG],
  ["code", `\`\`\`python\nfinal_answer("${LONG.trim()}")\n\`\`\``],
])("a %s reply that was cut off gets more room", async (agent_type, reply) => {
  const app = await open(1);
  const { status, output, model } = await app.run({ goal: "Write", agent: { agent_type } }, [reply, reply]);
  expect([status, output]).toEqual(["draft", LONG.trim()]);
  expect(model.asked.map(({ maxOutputTokens }) => maxOutputTokens)).toEqual([4096, 16_384]);
});

test("room that the provider refuses is taken back, and endless cut replies block with the cause", async () => {
  const app = await open(1);
  const rooms = [];
  const script = scriptedModel(Array(9).fill(LONG.repeat(9)));
  const complete = async (request) => {
    rooms.push(request.maxOutputTokens);
    if (request.maxOutputTokens <= 8192) return script.complete(request);
    return { ...TOO_LONG, cause: "reply_too_long", maybe_charged: false };
  };
  const ended = await app.run({ goal: "Write", agent: { max_steps: 50 } }, { ...script, complete });
  expect(rooms).toEqual([4096, 16_384, 8192, 8192, 8192]);
  expect(ended).toMatchObject({ code: "G6_E_MODEL_NO_ANSWER", message: expect.stringContaining("cut off at 8192") });
});

test("every turn has the same system prompt, with the run's date", async () => {
  const app = await open(1);
  const { id, model } = await app.run(PLAN, [toolCall("list_files", {}), "Done"]);
  const [{ at }] = await app.events(id, "run_started");
  const day = new Date(at);
  expect(model.asked[0].system).toMatch(new RegExp(`date is \\w+day,? ${day.getDate()} \\w+ ${day.getFullYear()}\\.$`));
  expect(model.asked[1].system).toBe(model.asked[0].system);
});

test("an agent may ask for 1,000 turns, and the trusted policy still caps them", async () => {
  const app = await openHarness({ settings: { policy: { max_steps: 2 } } });
  const agent = { max_steps: 1000, max_tool_calls: 5000, code_timeout_s: 3600 };
  const { code, model } = await app.run({ goal: "Go", agent }, ["", "", ""]);
  expect([code, model.asked.length]).toEqual(["G6_E_AGENT_STEP_LIMIT", 2]);
});
