import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { APPROVE, FILE_AGENT, openHarness, openWithSocket, toolCall, until } from "../../testing/harness.ts";
import { cli, startCli } from "../../testing/processes.ts";
import { tempDir } from "../../testing/temp-dir.ts";
import { startWebhookServer } from "../../testing/webhook-server.ts";
import { runPlan } from "../exports/headless.ts";
import { NO_CALLS } from "../ledger/folds/calls.ts";
import { scriptedModel } from "../models/scripted.ts";
import { planFromValue } from "../plan/from-value.ts";
import { lastDelivery } from "./deliveries.ts";
import { endNews, TEST_NEWS } from "./news.ts";
import { post } from "./post.ts";
import { RunWatch } from "./run-watch.ts";

async function listen(answer) {
  const server = await startWebhookServer(answer);
  onTestFinished(server.close);
  return server;
}

const never = () => new Promise(() => {});
const homeWith = (settings) => tempDir({ "settings.json": JSON.stringify(settings) });
const RUN = { run_id: "0123456789", title: "Pay", source: "plan", scripted: false, calls: NO_CALLS };
const HELD = { goal: "Send it", breakpoints: [{ name: "look" }] };

function commandFor(plan) {
  const dir = tempDir({ "plan.json": JSON.stringify(plan), "replies.json": '["Done"]' });
  return ["run", join(dir, "plan.json"), "--live", "--replies", join(dir, "replies.json")];
}

test("a request and an end are told, with arguments and answers only where a person opted in", async () => {
  const [plain, full] = [await listen(), await listen()];
  const settings = { webhooks: [{ url: plain.url }, { url: full.url, details: true }] };
  const h = await openHarness({ settings, files: { "out/payroll.txt": "x" } });
  const script = [toolCall("delete_file", { path: "payroll.txt" }), "The total is 4711"];
  const { id, finished } = await h.start({ goal: "Tidy up", agent: FILE_AGENT }, script);
  await until(() => plain.posts.length && full.posts.length);
  const { request_id } = await h.answer(APPROVE);
  await finished;
  const record = JSON.stringify(await h.allEvents(id));
  await h.engine.webhooks.close();
  expect(plain.posts.map(({ body }) => body)).toMatchObject([
    { event: "needs_person", run_id: id, waiting: 1, message: expect.stringMatching(/Tidy up.*Call delete_file/s) },
    { event: "ended", run_id: id, status: "draft" },
  ]);
  expect(JSON.stringify(plain.posts)).not.toMatch(new RegExp(`payroll|is 4711|${request_id}`));
  expect(JSON.stringify(full.posts)).toMatch(/payroll.*is 4711/);
  expect(record).not.toContain("hush");
  expect(lastDelivery(h.home, plain.url)).toMatchObject({ failure: null });
});

test("a command-line run whose card is in the app is told of once", async () => {
  const hook = await listen();
  const h = await openWithSocket({ settings: { webhooks: [{ url: hook.url }] } });
  const { exited } = startCli(h.home, commandFor(HELD));
  await until(() => hook.posts.length);
  await h.answer();
  expect(await exited).toMatchObject({ status: 0 });
  await h.engine.webhooks.close();
  expect(hook.events()).toEqual(["needs_person", "ended"]);
});

test("the library tells of a live run, with what nobody answered, and of no dry run", async () => {
  const hook = await listen();
  const options = { home: homeWith({ webhooks: [{ url: hook.url }] }), model: scriptedModel(["Done"]) };
  await runPlan(planFromValue(HELD), options);
  await runPlan(planFromValue(HELD), { ...options, dryRun: false });
  expect(hook.posts).toMatchObject([
    { body: { code: "G6_E_GOAL_APPROVAL_REQUIRED", message: expect.stringContaining("• Breakpoint look") } },
  ]);
});

test("a silent address holds up no run and no other address, and the failure is kept without the address", async () => {
  const [silent, live] = [await listen(never), await listen()];
  const home = homeWith({ webhooks: [{ name: "Pager", url: silent.url }, { url: live.url }] });
  const { status, stderr } = await cli(home, commandFor({ goal: "Greet" }));
  expect([status, live.events(), silent.events()]).toEqual([0, ["ended"], ["ended"]]);
  expect(stderr).toContain("The webhook Pager was not told. Its server did not answer in time.");
  expect(stderr).not.toContain("hush");
  expect(lastDelivery(home, silent.url).failure).toContain("did not answer");
});

test("a 429 is tried again, and a redirect is not followed", async () => {
  const statuses = [429, 200];
  const [busy, elsewhere] = [await listen(() => new Response(null, { status: statuses.shift() })), await listen()];
  const moved = await listen(() => Response.redirect(elsewhere.url, 307));
  const h = await openHarness({ settings: { webhooks: [{ url: busy.url }, { url: moved.url }] } });
  await h.run({ goal: "Greet" }, ["Hello"]);
  expect(await until(() => lastDelivery(h.home, busy.url))).toMatchObject({ failure: null });
  expect((await until(() => lastDelivery(h.home, moved.url))).failure).toContain("redirect");
  expect([busy.posts.length, moved.posts.length, elsewhere.posts.length]).toEqual([2, 1, 0]);
});

test("a missing plan file and broken settings are told too", async () => {
  const hook = await listen();
  const webhooks = [{ url: hook.url }];
  await cli(homeWith({ webhooks }), ["run", join(tempDir(), "gone.yaml"), "--live"]);
  await cli(homeWith({ webhooks, polcy: {} }), commandFor({ goal: "Greet" }));
  expect(hook.posts.map(({ body }) => body.message)).toEqual([
    expect.stringContaining("there is no such file"),
    expect.stringContaining("polcy"),
  ]);
});

test("a session's routine end is no news, and its kill is", async () => {
  const hook = await listen();
  const h = await openWithSocket({ settings: { webhooks: [{ url: hook.url }] } });
  const fire = (session_id, event) =>
    cli(h.home, ["hook"], { input: JSON.stringify({ session_id, cwd: h.dir, ...event }) });
  for (const session of ["a", "b"]) await fire(session, { hook_event_name: "UserPromptSubmit", prompt: session });
  await fire("a", { hook_event_name: "SessionEnd" });
  await h.lastRun("draft");
  for (const run of h.engine.runs.values()) run.kill("a test");
  await h.lastRun("killed");
  await h.engine.webhooks.close();
  expect(hook.posts).toMatchObject([{ body: { event: "killed", run_title: "b" } }]);
});

test("many ends at once are summed up, and all are counted", async () => {
  const slow = Promise.withResolvers();
  const hook = await listen(() => slow.promise.then(() => new Response("ok")));
  const h = await openHarness({ settings: { webhooks: [{ url: hook.url }] } });
  for (let index = 0; index < 30; index++) await h.run({ goal: "Greet" }, ["Hello"]);
  slow.resolve();
  await h.engine.webhooks.close();
  expect(hook.posts.reduce((sum, { body }) => sum + (body.count ?? 1), 0)).toBe(30);
  expect(hook.posts.length).toBeLessThan(10);
});

test("hundreds of requests make a few messages, and a parked run is one that needs a person", () => {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  const told = [];
  const watch = new RunWatch({ ...RUN }, (news) => told.push(news));
  for (let index = 0; index < 600; index++) {
    const request = { request_id: `${index}`, kind: "tool_call", call: { tool: "office.pay", arguments: {} } };
    watch.hear({ kind: "request_opened", request });
    vi.advanceTimersByTime(500);
  }
  vi.advanceTimersByTime(3_600_000);
  watch.hear({ kind: "run_finished", status: "blocked", code: "G6_E_PARKED" });
  expect(told.map(({ facts }) => facts.waiting)).toEqual([2, 122, 600, 600]);
  expect(told.at(-1)).toMatchObject({ event: "needs_person", facts: { code: "G6_E_PARKED" } });
  expect(told.at(-1).lines).toContain("• Call office.pay (600 times)");
});

test("text stays text, and fits, in Slack's form and in ntfy's", async () => {
  const hook = await listen();
  const title = "<!channel> <https://x.example|pay>\r\nActions: view";
  const ending = { status: "draft", code: "", message: "", suggested_action: "", output: "&字\u200b".repeat(5000) };
  const news = endNews({ ...RUN, title }, ending);
  await post({ url: hook.url, format: "slack", details: true }, news);
  await post({ url: `${hook.url}?auth=abc`, format: "ntfy", details: true }, news);
  const [slack, ntfy] = hook.posts;
  expect(slack.body.text).toContain("&lt;!channel&gt; &lt;https://x.example|pay&gt; Actions");
  expect(slack.body.blocks[0].text).toEqual({ type: "plain_text", text: slack.body.text, emoji: false });
  expect(slack.body.text.length).toBeLessThanOrEqual(3000);
  expect(ntfy).toMatchObject({
    path: "/?auth=abc",
    body: { topic: "hush-topic", title: "Holdpoint: a run has a draft" },
  });
  expect(Buffer.byteLength(JSON.stringify(ntfy.body))).toBeLessThanOrEqual(4096);
  hook.close();
  expect((await post({ url: hook.url }, TEST_NEWS)).why).toMatch(/^Its server could not be reached \(\w+\)\.$/);
});
