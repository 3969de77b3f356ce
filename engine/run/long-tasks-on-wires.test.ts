import { describe, expect, onTestFinished, test } from "vitest";
import { FILE_AGENT, openHarness, PERSON } from "../../testing/harness.ts";
import { python, startModelServer } from "../../testing/model-server.ts";
import { HOST_KEY, HOST_LIMITS, HOSTS } from "../../testing/provider-hosts.ts";
import { remoteModel } from "../models/remote.ts";
import { ModelSettings } from "../settings/schema.ts";

const PAGES = 16;
const WINDOW = HOST_LIMITS.promptChars / 4;
const READ = { name: "read_file", arguments: { path: "page.txt" } };
const ALOUD = "Thinking aloud. ".repeat(250);
const AGENTS = {
  native: { read: (id) => ({ text: ALOUD, calls: [{ ...READ, id }] }), done: "Done" },
  text: { read: () => ({ text: `${ALOUD}\n<tool_call>${JSON.stringify(READ)}</tool_call>` }), done: "Done" },
  code: { read: () => ({ text: `${ALOUD}\n${python('print("word " * 800)')}` }), done: python('final_answer("Done")') },
};

/** A task that reads more than the stand-in takes, and says so much that cutting its results is not enough. */
async function longTask(host, kind, known, { onSummary = () => ({}) } = {}) {
  let read = 0;
  const reply = async (body) => {
    const sent = JSON.stringify(body);
    const usage = { input: Math.ceil(sent.length / 4), output: 1010 };
    const thinkingAs = host === HOSTS.OpenRouter ? "reasoning_details" : undefined;
    const always = { usage, thinking: `Page ${read} is next.`, thinkingAs };
    if (sent.includes("goes on from your summary"))
      return { ...always, text: `I have read ${read} pages.`, ...(await onSummary(started.run, body)) };
    const { read: next, done } = AGENTS[kind];
    return { ...always, ...(read++ < PAGES ? next(`call${read}`) : { text: done }) };
  };
  const server = await startModelServer(Array(99).fill(reply), host);
  onTestFinished(() => server.close());
  const h = await openHarness({
    settings: { policy: { max_steps: 99, max_tool_calls: 99 } },
    files: { "out/page.txt": "word ".repeat(800) },
  });
  const settings = ModelSettings.parse({
    id: "m",
    provider: host.provider,
    base_url: server.url,
    model: host.model,
    native_tools: kind !== "text",
    prompt_caching: host === HOSTS.OpenRouter || undefined,
    reasoning_effort: "high",
    max_output_tokens: 2000,
    context_window: known ? WINDOW : undefined,
  });
  const agent = { ...(kind === "code" ? { agent_type: "code" } : FILE_AGENT), max_steps: 99, max_tool_calls: 99 };
  const plan = { goal: "Read every page", constraints: ["Never write to Zoë"], agent };
  const started = await h.start(plan, remoteModel(settings, HOST_KEY));
  const sent = () => server.requests.map(({ body }) => JSON.stringify(body));
  return { ...h, ...started, sent, events: (kind) => h.events(started.id, kind) };
}

describe.each(Object.entries(HOSTS))("%s", (_name, host) => {
  const cases = Object.keys(AGENTS).flatMap((kind) => [true, false].map((known) => [kind, known]));
  test.each(cases)("a long task with %s calls goes on, with a note (window known: %s)", async (kind, known) => {
    let notes = 0;
    const onSummary = (run) => void run.steering.apply({ type: "note", text: `Mind note ${++notes}` }, PERSON);
    const task = await longTask(host, kind, known, { onSummary });
    const { status, output, message } = await task.finished;
    expect([status, output], message).toEqual(["draft", "Done"]);
    const failures = await task.events("model_failed");
    expect(failures.map(({ message }) => /too long/.test(message))).toEqual(known ? [] : [true]);
    const last = task.sent().at(-1);
    expect(last).toMatch(/Never write to Zoë.*I have read \d+ pages/);
    expect(last.match(/Mind note \d+/g)).toEqual(Array.from({ length: notes }, (_, at) => `Mind note ${at + 1}`));
  });
});

test("a pause during a summary holds the next turn, and a note sent then reaches it", async () => {
  let pauses = 0;
  const onSummary = (run) => void (pauses++ === 0 && run.steering.apply({ type: "pause" }, PERSON));
  const task = await longTask(HOSTS.Anthropic, "native", true, { onSummary });
  await task.request();
  const before = task.sent().length;
  expect(task.sent().at(-1)).toContain("goes on from your summary");
  task.run.steering.apply({ type: "note", text: "Mind the gap" }, PERSON);
  task.run.steering.apply({ type: "resume" }, PERSON);
  expect((await task.finished).output).toBe("Done");
  expect(task.sent()[before]).toMatch(/I have read \d+ pages.*Mind the gap/);
});

test("a summary that is lost to reasoning gets more room, as far as the provider takes it", async () => {
  const rooms = [];
  const onSummary = (_run, { max_output_tokens: room }) => {
    rooms.push(room);
    if (room > 4000) return HOSTS["OpenAI's Responses"].errors.reply;
    return room < 4000 ? { text: "", finish: "max_output_tokens" } : {};
  };
  const task = await longTask(HOSTS["OpenAI's Responses"], "native", false, { onSummary });
  expect((await task.finished).output).toBe("Done");
  expect(rooms.slice(0, 3)).toEqual([2000, 8000, 4000]);
  expect(task.sent().at(-1)).toMatch(/I have read \d+ pages/);
});

test("when the model writes no summary, the log claims none", async () => {
  const task = await longTask(HOSTS.Gemini, "native", true, { onSummary: () => ({ text: "" }) });
  expect((await task.finished).output).toBe("Done");
  const notices = (await task.events("notice")).map(({ message }) => message).join("\n");
  expect(notices).toContain("wrote no summary");
  expect(notices).not.toContain("with a summary");
});
