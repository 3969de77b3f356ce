// testing/released-0.1.0 is the data folder and the plans of a made-up person, as commit d9bf7ea wrote them. Never edit it.
import { cpSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { python, startModelServer } from "../../testing/model-server.ts";
import { cli } from "../../testing/processes.ts";
import { tempDir } from "../../testing/temp-dir.ts";

async function upgraded(replies = []) {
  const server = await startModelServer(replies);
  onTestFinished(server.close);
  const folder = tempDir();
  cpSync(join(import.meta.dirname, "../../testing/released-0.1.0"), folder, { recursive: true });
  const [home, file] = [join(folder, "data"), join(folder, "data/settings.json")];
  // Only the model's port is new.
  const settings = readFileSync(file, "utf8").replace(/http:\/\/127\.0\.0\.1:\d+\/v1/, server.url);
  writeFileSync(file, settings);
  const json = async (...args) => JSON.parse((await cli(home, [...args, "--json"])).stdout);
  const runs = await json("runs");
  const idOf = (status) => runs.find((run) => run.source === "plan" && run.status === status).run_id;
  return { server, folder, home, json, runs, idOf, settingsKept: () => readFileSync(file, "utf8") === settings };
}

test("its runs are all there, and the interrupted one continues as it ran, on its own model", async () => {
  const { server, json, runs, idOf, settingsKept } = await upgraded(["I am well."]);
  expect(runs.map(({ source, status }) => `${source} ${status}`)).toEqual([
    "hook interrupted",
    "plan interrupted",
    "plan blocked",
    "plan draft",
  ]);
  expect(await json("runs", "--limit", "1")).toEqual([runs[0]]);
  expect(JSON.stringify(await json("show", idOf("draft")))).toContain("The mean is 6.");
  expect(await json("run", "--live", "--continue", idOf("interrupted"))).toMatchObject({
    status: "draft",
    output: "I am well.",
  });
  expect(server.requests.map(({ body }) => JSON.stringify(body))).toEqual([expect.stringContaining("Dear Bo,")]);
  expect([(await json("verify")).ok, settingsKept()]).toEqual([true, true]);
});

test("the blocked run continues on its plan's file, and keeps the answer that it had", async () => {
  const { server, folder, json, idOf } = await upgraded([python("final_answer('The mean is six.')")]);
  const result = await json("run", join(folder, "reports/plan.yaml"), "--live", "--continue", idOf("blocked"));
  expect([result.status, result.output, server.requests.length]).toEqual(["draft", "The mean is six.", 1]);
});

test("its outside.rules decide as they did, by the first that matches", async () => {
  const { folder, home } = await upgraded();
  const calls = [
    ["Bash", { command: "npm test" }, "run"],
    ["Bash", { command: "npm publish" }, "refused"],
    ["Read", { file_path: "orders.csv" }, "hold"],
    ["Read", { file_path: "plan.yaml" }, "run"],
    ["mcp__mail__send", {}, "refused"],
  ];
  const lines = calls.map(([tool, args]) => JSON.stringify({ tool, arguments: args, cwd: join(folder, "reports") }));
  writeFileSync(join(folder, "calls.jsonl"), lines.join("\n"));
  const { stdout } = await cli(home, ["gate", join(folder, "calls.jsonl"), "--json"]);
  const verdicts = stdout
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line).verdict);
  expect(verdicts).toEqual(calls.map(([, , verdict]) => verdict));
});
